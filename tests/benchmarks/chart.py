"""Groups of times as an SVG bar chart."""

import math

WIDTH, LEFT, ROW, DECADE = 720, 130, 22, 118


def bar_chart(groups):
    """`groups` maps a title to each tool's seconds. The scale is logarithmic, from 1 ms."""
    parts, y = [], 8
    for title, bars in groups.items():
        y += ROW + 4
        parts.append(f'<text x="10" y="{y}" font-weight="bold">{title.capitalize()}</text>')
        for tool, seconds in sorted(bars.items(), key=lambda bar: bar[1]):
            y += ROW
            length = max(2, DECADE * math.log10(seconds * 1e3))
            colour = "#1f6feb" if tool == "memd" else "#afb8c1"
            label = f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"
            parts += [
                f'<text x="{LEFT - 8}" y="{y}" text-anchor="end">{tool}</text>',
                f'<rect x="{LEFT}" y="{y - 13}" width="{length:.0f}" height="16" fill="{colour}"/>',
                f'<text x="{LEFT + length + 6:.0f}" y="{y}">{label}</text>',
            ]
    y += ROW + 8
    parts.append(f'<text x="{LEFT}" y="{y}">Shorter is better. The scale is logarithmic.</text>')
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 14}" '
            'font-family="sans-serif" font-size="13" fill="#1f2328">',
            '<rect width="100%" height="100%" fill="#ffffff"/>',
            *parts,
            "</svg>\n",
        ]
    )

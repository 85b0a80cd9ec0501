"""Breaks prose into lines. textwrap would count characters, not cells, and split a `command`."""

import re

# Unicode keeps these two for a program's own use. They never reach the output.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"

# The patterns are compiled on first use, since output to a pipe needs none.
_STYLE = r"\x1b\[\d+m"
# Latin, Greek and Cyrillic letters, dashes, quotes, the ellipsis and arrows
_NARROW = "[ -\u02ff\u0370-\u0482\u2010-\u2027\u2190-\u21ff]*"
_SPAN = rf"{_OPEN}[^{_OPEN}{_CLOSE}]*{_CLOSE}|(?<![\w`])`[^`\s][^`]*`"
_WORD = rf"(?<! ) *(?:{_SPAN}|[^ ])++"
_ID_OR_PATH = r" *[!-~]*[:/]"
_UNSPACED = "\u3041-\u30fa\u3400-\u9fff"  # Chinese and Japanese may break between letters
_GAP = rf"({_SPAN})|(?<=[{_UNSPACED}\u3001\u3002\uff0c])(?=[{_UNSPACED}])"


def whole(text: object) -> str:
    """Marks an id, a path or a command within prose, so that no line ends at a space in it."""
    lines = str(text).replace(_OPEN, "�").replace(_CLOSE, "�").split("\n")
    return "\n".join(f"{_OPEN}{line}{_CLOSE}" for line in lines)


def unmarked(text: str) -> str:
    return text.replace(_OPEN, "").replace(_CLOSE, "")


def width_of(text: str) -> int:
    """In a terminal's cells."""
    plain = re.sub(_STYLE, "", unmarked(text))
    if plain.isascii() or re.fullmatch(_NARROW, plain):
        return len(plain)
    import wcwidth  # takes as long as the rest of a search, and most searches do without it

    return wcwidth.width(plain, control_codes="ignore")


def pieces(line: str) -> list[str]:
    """The parts between which a line may end, each with the spaces before it."""
    found = []
    for word in re.findall(_WORD, line):
        start = 0
        if not word.isascii() and not re.match(_ID_OR_PATH, word):
            for gap in re.finditer(_GAP, word):
                if not gap[1]:
                    found.append(word[start : gap.start()])
                    start = gap.start()
        found.append(word[start:])
    return found


def wrap(line: str, width: int, hang: int = 0) -> list[str]:
    """Lines after the first start `hang` cells further in than the first does.

    A piece that is too wide for that starts at the margin. If it is wider than the terminal, it is
    left to the terminal, which can still copy it in one.
    """
    if width_of(line) <= width:
        return [unmarked(line)]
    indent = len(line) - len(line.lstrip(" ")) + hang
    lines: list[str] = []
    used = 0
    for piece in pieces(line):
        if lines and used + width_of(piece) <= width:
            lines[-1] += piece
        else:
            bare = piece.lstrip(" ")
            placed = " " * indent + bare if lines else piece
            lines.append(placed if width_of(placed) <= width else bare)
        used = width_of(lines[-1])
    return [unmarked(each) for each in lines]

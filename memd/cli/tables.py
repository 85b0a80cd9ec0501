"""Lays a table out for a terminal, without folding or cutting a cell that lacks room."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import zip_longest

from memd.cli.wrapping import pieces, unmarked, whole, width_of, wrap

Row = dict[str, str]
Style = Callable[[str, str], str]

_GAP = "  "
_INDENT = "    "
_NARROWEST_PROSE = 30


def lines_of(
    rows: Sequence[Row], prose: Collection[str], heading: str, width: int, styled: Style
) -> Iterator[str]:
    """Columns side by side if they fit; else a block for each row."""
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    widths = _widths(columns, rows, prose, width)
    if widths is None:
        for row in rows:
            yield from _stacked(row, prose, heading, width, styled)
        return
    yield styled(_joined(columns, widths), "bold")
    for row in rows:
        cells = [wrap(row[column], room) for column, room in zip(columns, widths, strict=True)]
        for line in zip_longest(*cells, fillvalue=""):
            yield _joined(line, widths)


def _widths(
    columns: list[str], rows: Sequence[Row], prose: Collection[str], width: int
) -> list[int] | None:
    wanted, widths = [], []
    for column in columns:
        cells = [column, *(row[column] for row in rows)]
        least = most = max(map(width_of, cells))
        if column in prose:
            longest = max(width_of(piece.lstrip()) for cell in cells for piece in pieces(cell))
            least = min(most, max(longest, _NARROWEST_PROSE))
        wanted.append(most)
        widths.append(least)
    spare = width - sum(widths) - len(_GAP) * (len(columns) - 1)
    if spare < 0:
        return None
    for position in reversed(range(len(columns))):
        more = min(spare, wanted[position] - widths[position])
        widths[position] += more
        spare -= more
    return widths


def _joined(cells: Sequence[str], widths: list[int]) -> str:
    padded = (
        cell + " " * (room - width_of(cell)) for cell, room in zip(cells, widths, strict=True)
    )
    return _GAP.join(padded).rstrip()


def _stacked(
    row: Row, prose: Collection[str], heading: str, width: int, styled: Style
) -> Iterator[str]:
    """The heading, then the cells with their labels, then the last column's prose without one."""
    cells = dict(row)
    yield from wrap(styled(whole(unmarked(cells.pop(heading))), "bold"), width)
    last = list(row)[-1]
    text = cells.pop(last, "") if last in prose else ""
    facts = []
    for column, cell in cells.items():
        if not cell:
            continue
        label = styled(f"{column}:", "dim")
        if width_of(f"{_INDENT}{label} {cell}") <= width:
            facts.append(whole(f"{label} {unmarked(cell)}"))
        else:
            facts.append(f"{label} {cell if column in prose else whole(unmarked(cell))}")
    for line in filter(None, (_GAP.join(facts), text)):
        yield from wrap(_INDENT + line, width)

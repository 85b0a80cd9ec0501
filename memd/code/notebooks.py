"""What people wrote in a Jupyter notebook: its cells, without their outputs and attachments."""

import re

import msgspec

SUFFIX = ".ipynb"
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"')


class _Notebook(msgspec.Struct):
    cells: list[msgspec.Raw]


class _Cell(msgspec.Struct):
    source: msgspec.Raw


def cells_of(text: str) -> str | None:
    """Each line of a cell, on the line of the file that holds it. `None` if it is no notebook."""
    data = text.encode()
    kept, position = [], 0
    try:
        for cell in map(bytes, msgspec.json.decode(data, type=_Notebook).cells):
            source = bytes(msgspec.json.decode(cell, type=_Cell).source)
            start = data.index(cell, position) + cell.rindex(source)
            for string in _STRING.finditer(data, start, start + len(source)):
                kept.append("\n" * data.count(b"\n", position, string.start()) or " ")
                kept.append(msgspec.json.decode(string[0]).rstrip().replace("\n", " "))
                position = string.end()
    except (ValueError, RecursionError):
        return None
    return "".join(kept)

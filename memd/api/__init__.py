"""The socket's methods, each declared once in the module of its topic.

The daemon checks requests against these declarations, and `calls.py` and `docs/protocol.md` are
made from them. Only the standard library's lightest modules are imported, since clients do so too.
"""

VERSION = "0.7.0"
PROTOCOL = 1
MAX_REQUEST_BYTES = 8 * 2**20

TYPE_CHECKING = False  # importing typing would add a tenth to a shell search
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]
else:
    Json = dict[str, object]


def is_newer(version: str, than: str) -> bool:
    def numbers(text: str) -> list[int]:
        return [int(part) for part in text.split(".") if part.isdecimal() and len(part) < 10]

    return numbers(version) > numbers(than)

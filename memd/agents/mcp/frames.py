"""What a relay and its host say to each other: one JSON object a line, with a `kind`.

| Kind      | From  | Keys                                                    |
|-----------|-------|---------------------------------------------------------|
| `hello`   | relay | `version`, `instructions`, `tools`, `follow_roots`      |
| `welcome` | host  |                                                         |
| `message` | both  | `text`: one line of MCP                                 |
| `run`     | host  | `id` of a `tools/call` that is in order, and `roots`    |
| `outcome` | relay | `id`, `text`, `failed`                                  |
| `stop`    | user  | none; `memd stop` sends it in place of `hello`          |

A relay outlives an upgrade and then meets a newer host, so keys may only be added.
"""

import json

from memd.api import Json


def encode(kind: str, **keys: object) -> bytes:
    return json.dumps({"kind": kind, **keys}).encode() + b"\n"


def decode(line: bytes) -> Json | None:
    """Gives `None` at the end of the connection, which may come in the middle of a line."""
    return json.loads(line) if line.endswith(b"\n") else None

"""Reading a hook's payload, in which any field may be missing or of another type."""

import json
from typing import Any

from memd.api import Json

MAX_TEXT = 16_000


def first(mapping: Json, *keys: str) -> str:
    return next((value for key in keys if isinstance(value := mapping.get(key), str) and value), "")


def as_object(value: Any) -> Json:
    """Cursor sends objects as JSON inside a string."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def clipped(text: str, most: int = MAX_TEXT) -> str:
    """Keeps both ends: a compiler's first error is at one, a traceback's cause at the other."""
    if len(text) <= most:
        return text
    half = most // 2 - 2
    return f"{text[:half]}\n…\n{text[-half:]}"

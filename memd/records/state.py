"""Small JSON files under the state folder. Each carries the version of its format."""

from pathlib import Path
from typing import TypeVar

import msgspec
import structlog

from memd.errors import StorageError
from memd.records.files import write_atomic

T = TypeVar("T")


class _Envelope(msgspec.Struct):
    version: int
    data: msgspec.Raw


def load(path: Path, version: int, shape: type[T]) -> T | None:
    """`None` if there is no such file. A damaged one is moved aside, not lost."""
    try:
        envelope = msgspec.json.decode(path.read_bytes(), type=_Envelope)
        if envelope.version > version:
            raise StorageError(f"{path} was written by a newer memd. Upgrade memd.")
        return msgspec.json.decode(envelope.data, type=shape)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeDecodeError):
        structlog.get_logger().warning("damaged state file", path=str(path))
        path.replace(f"{path}.damaged")
        return None


def save(path: Path, version: int, data: object) -> None:
    write_atomic(path, msgspec.json.encode({"version": version, "data": data}), new_mode=0o600)

"""One finding of `memd doctor`."""

from typing import Literal, NamedTuple


class Check(NamedTuple):
    name: str
    status: Literal["ok", "warning", "failure"]
    detail: str
    remedy: str | None = None

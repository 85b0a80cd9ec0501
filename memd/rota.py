"""Polling at a flat cost."""

from collections.abc import Collection
from typing import TypeVar

T = TypeVar("T")


class Rota:
    """Gives a few of many things each time, so that all have their turn."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._position = 0

    def next_of(self, things: Collection[T]) -> list[T]:
        listed = list(things)
        start = self._position if self._position < len(listed) else 0
        self._position = start + self._size
        return listed[start : self._position]

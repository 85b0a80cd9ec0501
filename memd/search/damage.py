"""What counts as a damaged cache."""

import functools
import sqlite3
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")


class CacheDamaged(Exception):
    """`part` is the keyword index, the tables or the collection that failed."""

    def __init__(self, part: object, cause: str) -> None:
        super().__init__(cause)
        self.part = part


def reports_damage(method: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], T]:
    """For a method that does no more than call tantivy or SQLite."""

    @functools.wraps(method)
    def guarded(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return method(self, *args, **kwargs)
        except BaseException as error:
            # tantivy raises ValueError, or a panic, which is no Exception and cannot be imported.
            is_panic = type(error).__name__ == "PanicException"
            if is_panic or isinstance(error, OSError | ValueError | sqlite3.Error):
                raise CacheDamaged(self, f"{type(error).__name__}: {error}") from error
            raise

    return guarded

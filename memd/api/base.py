"""What the declarations are made of."""

from collections.abc import Sequence
from typing import Annotated, Any, Generic, TypeVar, dataclass_transform


class Bounds:
    """Limits on a parameter: `ge`, `le` for a number; `min_length`, `max_length` for a text."""

    def __init__(self, **limits: Any) -> None:
        self.limits = limits


Count = Annotated[int, Bounds(ge=0)]
Names = list[str] | str
AbsolutePath = Annotated[str, "The Python client makes it absolute"]


@dataclass_transform(kw_only_default=True)
class Params:
    """A method's parameters. It is no real dataclass, whose import would slow every command."""

    def __init__(self, **values: object) -> None:
        self.__dict__.update(values)


class NoParams(Params):
    pass


class PlaceParams(Params):
    """Where the caller stands."""

    cwd: AbsolutePath | None = None
    store_dir: str | None = None  # the client's MEMD_STORE_DIR


class ScopeParams(PlaceParams):
    """Which stores a call covers."""

    stores: Names | None = None
    all: bool = False


class StoreParams(Params):
    store: str | None = None  # without one, all stores


class IdParams(Params):
    id: str


class EditParams(Params):
    by_person: bool = False  # someone typed it at a terminal, so it needs no review


P = TypeVar("P", bound=Params)
R = TypeVar("R")


class Method(Generic[P, R]):
    """The Python client takes `positional` by position; by default, the required parameters."""

    def __init__(
        self,
        name: str,
        params: type[P],
        result: type[R],
        summary: str,
        positional: Sequence[str] = (),
    ) -> None:
        self.name = name
        self.params = params
        self.result = result
        self.summary = summary
        self.positional = positional

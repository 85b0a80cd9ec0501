"""The API's plain declarations, as types that msgspec checks strictly."""

import functools
import operator
import typing
from types import UnionType
from typing import Annotated, Any, NotRequired, Union

import msgspec

from memd.api.base import Bounds, Params


@functools.cache
def schema_of(declared: Any) -> Any:
    """A type that takes the JSON of `declared`, within its bounds and with no key beyond it."""
    if typing.is_typeddict(declared):
        return _struct(declared, optional=declared.__optional_keys__)
    origin, arguments = typing.get_origin(declared), typing.get_args(declared)
    if origin is None and issubclass(declared, Params):
        return _struct(declared, optional=dir(declared))
    if origin is Annotated and isinstance(arguments[1], Bounds):
        return Annotated[arguments[0], msgspec.Meta(**arguments[1].limits)]
    if origin in (Annotated, NotRequired):
        return schema_of(arguments[0])
    if origin in (Union, UnionType):
        return functools.reduce(operator.or_, map(schema_of, arguments))
    if origin in (list, dict):
        return origin[*map(schema_of, arguments)]
    return declared


def _struct(declared: type, optional: typing.Container[str]) -> type:
    fields: list[Any] = []
    for name, hint in typing.get_type_hints(declared, include_extras=True).items():
        if name in optional:
            fields.append((name, schema_of(hint), None))
        else:
            fields.append((name, schema_of(hint)))
    return msgspec.defstruct(declared.__name__, fields, kw_only=True, forbid_unknown_fields=True)

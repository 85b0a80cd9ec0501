"""Writes `Client`'s methods and the protocol's list of them from the declarations in `memd.api`.

Run `python -m tests.api.generate` after changing one of them.
"""

import importlib
import json
import keyword
import subprocess
import sys
import textwrap
import typing
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Literal, NamedTuple, NotRequired, Union

from memd.api import records
from memd.api.base import AbsolutePath, EditParams, Method, PlaceParams, ScopeParams

PROJECT = Path(__file__).parents[2]
TOPICS = (
    "records search checkout stores sync activity fixes conversations policy rubrics transfer "
    "code daemon"
)
REQUIRED = object()

_CALLS = '''\
"""A typed call for each method. `python -m tests.api.generate` writes this file."""

# mypy: warn-return-any=False

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence

from memd.environment import full_path

TYPE_CHECKING = False  # a client loads no declaration that it does not use, nor typing
if TYPE_CHECKING:
    from typing import Any, Literal

{imports}

Folder = str | os.PathLike[str]


class Calls:
    """`None` leaves a parameter out."""

    def call(self, method: str, /, **params: object) -> Any:
        raise NotImplementedError

    def _stream(self, method: str, /, **params: object) -> Iterator[Any]:
        raise NotImplementedError

{methods}

def _given(arguments: dict[str, Any], *paths: str) -> dict[str, Any]:
    given = {{name: value for name, value in arguments.items() if name != "self"}}
    return given | {{name: full_path(given[name]) for name in paths if given[name] is not None}}
'''

PROTOCOL = "docs/protocol.md"
_MARK = "<!-- python -m tests.api.generate writes the rest -->\n"


class Parameter(NamedTuple):
    name: str
    hint: object
    default: object


def topics():
    """Each topic's module, with its methods."""
    for name in TOPICS.split():
        module = importlib.import_module(f"memd.api.{name}")
        yield module, [value for value in vars(module).values() if isinstance(value, Method)]


def methods():
    return {method.name: method for _, own in topics() for method in own}


def python_name(method):
    name = method.name.replace(".", "_")
    return f"{name}_" if keyword.iskeyword(name) else name


def parameters(method):
    """The required ones first, and those that many methods share last."""
    shared = {*PlaceParams.__annotations__, *EditParams.__annotations__}
    hints = typing.get_type_hints(method.params, include_extras=True)
    found = [Parameter(n, hint, getattr(method.params, n, REQUIRED)) for n, hint in hints.items()]
    return sorted(found, key=lambda each: (each.default is not REQUIRED, each.name in shared))


def alternatives(hint):
    """The members of a union, without what only annotates them."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (Union, UnionType):
        return [member for argument in arguments for member in alternatives(argument)]
    if origin in (Annotated, NotRequired) and hint != AbsolutePath:
        return alternatives(arguments[0])
    return [hint]


def shapes_in(hint):
    if typing.is_typeddict(hint):
        return [hint]
    return [shape for argument in typing.get_args(hint) for shape in shapes_in(argument)]


def python_type(hint):
    texts = []
    for member in alternatives(hint):
        origin, arguments = typing.get_origin(member), typing.get_args(member)
        if member == AbsolutePath:
            texts.append("Folder")
        elif origin is Literal:
            texts.append(f"Literal{list(arguments)}")
        elif origin is list:
            texts.append(f"Sequence[{python_type(arguments[0])}]")
        elif origin is dict:
            texts.append("Mapping[str, str]" if arguments[1] is str else "Mapping[str, object]")
        else:
            texts.append("None" if member is NoneType else member.__name__)
    return " | ".join(texts)


def python_method(method):
    known = {each.name: each for each in parameters(method)}
    first = method.positional or [n for n, each in known.items() if each.default is REQUIRED]
    required = [place for place, name in enumerate(first) if known[name].default is REQUIRED]
    before_a_required_one = first[: max(required, default=0)]

    def declared(name):
        _, hint, default = known[name]
        if default is REQUIRED or name in before_a_required_one:
            return f"{name}: {python_type(hint)}"
        return f"{name}: {python_type(hint | None)} = {default!r}"

    named = [declared(name) for name in known if name not in first]
    signature = ", ".join(["self", *map(declared, first), *(["*", *named] if named else [])])
    paths = [n for n, each in known.items() if AbsolutePath in alternatives(each.hint)]
    given = ", ".join(["locals()", *(repr(name) for name in paths if name != "cwd")])
    arguments = f"{method.name!r}, **_given({given})" if known else repr(method.name)
    result = python_type(method.result)
    if method is records.SUBSCRIBE:
        result, body = f"Iterator[{result}]", f"return self._stream({arguments})"
    elif method.result is NoneType:
        body = f"self.call({arguments})"
    else:
        body = f"return self.call({arguments})"
    summary = "\n        ".join(textwrap.wrap(method.summary, 86, break_on_hyphens=False))
    head = f"    def {python_name(method)}({signature}) -> {result}:"
    return f'{head}\n        """{summary}"""\n        {body}\n'


def calls_module():
    hints = [h for m in methods().values() for h in (m.result, *(p.hint for p in parameters(m)))]
    shapes = {shape for hint in hints for shape in shapes_in(hint)}
    imports = sorted(f"    from {shape.__module__} import {shape.__name__}" for shape in shapes)
    bodies = [python_method(method) for method in methods().values()]
    source = _CALLS.format(imports="\n".join(imports), methods="\n".join(bodies))
    for step in (["check", "--select", "I", "--fix"], ["format"]):
        command = [sys.executable, "-m", "ruff", *step, "--stdin-filename", "memd/api/calls.py"]
        done = subprocess.run(command, input=source, cwd=PROJECT, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        source = done.stdout
    return source


def json_type(hint):
    plain = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
    texts = []
    for member in alternatives(hint):
        origin, arguments = typing.get_origin(member), typing.get_args(member)
        if origin is Literal:
            texts += map(json.dumps, arguments)
        elif origin is list:
            texts.append(f"[{json_type(arguments[0])}]")
        elif origin is dict:
            texts.append("object")
        else:
            texts.append(plain.get(member) or member.__name__)
    return "|".join(texts)


def described_parameter(name, hint, default):
    """Only a choice or a shape gets its type: the name and the default tell the others'."""
    is_choice = any(typing.get_origin(member) is Literal for member in alternatives(hint))
    is_unset = default in (None, "") or default is False
    text = f"{name}?" if is_unset else name
    if is_choice or shapes_in(hint):
        text += f": {json_type(hint).removesuffix('|null')}"
    if is_unset or default is REQUIRED:
        return text
    return f"{text}={json.dumps(default)}"


def described_key(name, hint):
    """A single number, boolean or string needs no type."""
    is_plain = alternatives(hint) in ([str], [int], [float], [bool])
    return name if is_plain else f"{name}: {json_type(hint)}"


def described_parameters(method):
    groups = {"SCOPE": ScopeParams, "PLACE": PlaceParams}
    group = next((name for name, base in groups.items() if issubclass(method.params, base)), None)
    grouped = typing.get_type_hints(groups[group]) if group else {}
    texts = [described_parameter(*each) for each in parameters(method) if each.name not in grouped]
    return ", ".join([*texts, *filter(None, [group])])


def shape_lines(hint, listed):
    """A line for each shape in a type that has none yet."""
    for shape in shapes_in(hint):
        if shape in listed:
            continue
        listed.add(shape)
        fields = typing.get_type_hints(shape, include_extras=True)
        has_entry = shape is not records.Entry and records.Entry.__required_keys__ <= fields.keys()
        keys = [
            described_key(f"{name}?" if name in shape.__optional_keys__ else name, field)
            for name, field in fields.items()
            if not (has_entry and name in records.Entry.__required_keys__)
        ]
        yield f"- {shape.__name__}: {'an Entry with ' if has_entry else ''}`{', '.join(keys)}`"
        for field in fields.values():
            yield from shape_lines(field, listed)


def protocol_page():
    introduction = (PROJECT / PROTOCOL).read_text().partition(_MARK)[0]
    lines, shapes, listed = [introduction + _MARK], [], set()
    for module, own in topics():
        lines.append(f"### {module.__doc__}\n")
        for method in own:
            result = "" if method.result is NoneType else f" → {method.result.__name__}"
            call = f"{method.name}({described_parameters(method)})"
            lines.append(f"- `{call}`{result}. {method.summary}")
            for hint in (*(each.hint for each in parameters(method)), method.result):
                shapes += shape_lines(hint, listed)
        lines.append("")
    return "\n".join([*lines, "## Results\n", *sorted(shapes), ""])


GENERATED = {"memd/api/calls.py": calls_module, PROTOCOL: protocol_page}

if __name__ == "__main__":
    for file, make in GENERATED.items():
        (PROJECT / file).write_text(make())

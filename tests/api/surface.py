"""All that programs can rely on, as words. `python -m tests.api.surface` prints it as TOML."""

import argparse
import inspect
import typing

import msgspec
import tomlkit

from memd import Client, config, errors, protocol
from memd.agents.tools import TOOLS
from memd.cli.main import whole_parser
from tests.api.generate import REQUIRED, methods, parameters, shapes_in


def surface():
    calls = dict(inspect.getmembers(Client, inspect.isfunction))
    calls = {name: call for name, call in calls.items() if name[0] != "_" or name == "__init__"}
    return {
        "parameters": {name: list(_parameters(method)) for name, method in methods().items()},
        "results": {name: list(_keys(method.result)) for name, method in methods().items()},
        "client": {name: list(_arguments(call)) for name, call in calls.items()},
        "commands": dict(_commands("memd", whole_parser())),
        "tools": {name: list(tool.__struct_fields__) for name, tool in TOOLS.items()},
        "other": {
            "config": list(_settings(msgspec.inspect.type_info(config.Config))),
            "errors": [f"{k.__name__}:{k.code}" for k in errors.MemdError.__subclasses__()],
            "protocol": protocol.__all__,
        },
    }


def _parameters(method):
    for name, _, default in parameters(method):
        yield name if default is REQUIRED else f"{name}?"


def _keys(hint, prefix=""):
    for shape in shapes_in(hint):
        for name, field in typing.get_type_hints(shape).items():
            yield prefix + name
            yield from _keys(field, f"{prefix}{name}.")


def _arguments(call):
    for place, argument in enumerate(list(inspect.signature(call).parameters.values())[1:]):
        is_positional = argument.kind is argument.POSITIONAL_OR_KEYWORD
        yield f"{place}:{argument.name}" if is_positional else argument.name


def _commands(name, parser):
    words = []
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command, inner in action.choices.items():
                yield from _commands(f"{name} {command}", inner)
        elif action.dest != "help":
            words += action.option_strings
            words += [f"={choice}" for choice in action.choices or ()]
    yield name, list(dict.fromkeys(words))


def _settings(info, prefix=""):
    info = getattr(info, "value_type", info)
    for field in getattr(info, "fields", ()):
        yield prefix + field.name
        yield from _settings(field.type, f"{prefix}{field.name}.")


if __name__ == "__main__":
    tables = {
        kind: {name: " ".join(words) for name, words in rows.items()}
        for kind, rows in surface().items()
    }
    print(tomlkit.dumps(tables), end="")

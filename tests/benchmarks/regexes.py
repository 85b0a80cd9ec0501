"""Every regular expression in memd, how it is used, and the texts that could make it slow."""

import ast
import importlib
import pkgutil
import re
import string
import sys
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from re import _parser as parser
from unittest import mock

import memd

ROOT = Path(memd.__file__).parent
ANCHORED = {"match", "fullmatch"}
SEARCHING = {"search", "sub", "subn", "findall", "finditer", "split"}
CHARACTERS = "aA1 \n\té" + string.punctuation
RUNS = [*CHARACTERS, "aA", "a1", "./", "a\n", " \n", "\r\n", *(f"a{mark}" for mark in " .-_/:,=")]
CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


@dataclass(frozen=True)
class Use:
    place: str
    pattern: re.Pattern
    method: str

    def run(self, text):
        if isinstance(self.pattern.pattern, bytes):
            text = text.encode()
        found = getattr(self.pattern, self.method)(text)
        if self.method == "finditer":
            for _ in found:
                pass


@contextmanager
def noted():
    """The module and line of each pattern that memd compiles meanwhile, as it is imported too."""
    compiled, compile_ = {}, re._compile

    def noting(source, flags):
        pattern, caller = compile_(source, flags), sys._getframe(2)
        if (module := caller.f_globals["__name__"]).startswith("memd."):
            compiled.setdefault(pattern, (sys.modules[module], caller.f_lineno))
        return pattern

    with mock.patch("re._compile", noting):
        for each in pkgutil.walk_packages([str(ROOT)], "memd."):
            if each.name != "memd.__main__":
                importlib.import_module(each.name)
        yield compiled


def uses(compiled):
    methods = defaultdict(set)
    for module in [module for name, module in sys.modules.items() if name.startswith("memd.")]:
        for line, pattern, method in _calls(module):
            compiled.setdefault(pattern, (module, line))
            methods[pattern].add(method)
    for pattern, (module, line) in compiled.items():
        name = next((name for name, value in vars(module).items() if value is pattern), None)
        place = f"{Path(module.__file__).relative_to(ROOT)} {name or f'line {line}'}"
        # One that is only handed around, or kept in a table, is taken to be searched for.
        for method in sorted(methods[pattern] - {"compile"} or {"finditer"}):
            yield Use(place, pattern, method)


def _calls(module):
    """The line, pattern and method of each `PATTERN.method` and `re.method(...)`."""
    for node in ast.walk(ast.parse(Path(module.__file__).read_text())):
        called = getattr(node, "func", None)
        if isinstance(node, ast.Attribute) and node.attr in ANCHORED | SEARCHING:
            method, pattern = node.attr, _value(node.value, module)
        elif isinstance(called, ast.Attribute) and ast.unparse(called.value) == "re":
            if called.attr not in {"compile", *ANCHORED, *SEARCHING}:
                continue
            given = [*node.args, *(keyword.value for keyword in node.keywords)]
            values = [_value(each, module) for each in given]
            flags = sum(value for value in values if isinstance(value, re.RegexFlag))
            method, pattern = called.attr, values[0]
            if isinstance(pattern, str | bytes):
                pattern = re.compile(pattern, flags)
        else:
            continue
        if isinstance(pattern, re.Pattern):
            yield node.lineno, pattern, "finditer" if method in SEARCHING else method


def _value(node, module):
    """What an expression comes to, with a word for each local variable of an f-string."""
    if isinstance(node, ast.JoinedStr):
        parts = (_value(getattr(part, "value", part), module) for part in node.values)
        return "".join(part if isinstance(part, str) else "word" for part in parts)
    if not isinstance(node, ast.AST):
        return node
    if any(isinstance(each, ast.Call) for each in ast.walk(node)):
        return None
    try:
        return eval(ast.unparse(node), vars(module))
    except (NameError, AttributeError, SyntaxError):
        return None


def shapes(pattern):
    """Texts as (start, what repeats, end): runs of anything, and of what its own repeats take."""
    signs = re.findall(r"[^\w\0-\x7f]", str(pattern.pattern))
    found = {("", run) for run in (*RUNS, *signs)}
    for before, run in _repeats(parser.parse(pattern.pattern, pattern.flags), ""):
        found |= {(before, run), ("", before + run)}
        found |= {("", before + run + gap) for gap in " \n"} | {(before, before[-1:] + run)}
        if before:
            found |= {("", before), (before, before[len(before) // 2 :])}
    return [(start, run, end) for start, run in sorted(found) if run for end in ("", "\0\n\0a")]


def _repeats(items, before):
    """For each repeat, a text that leads up to it and a text that it takes."""
    for after, (operator, value) in enumerate(items, 1):
        if operator.name.endswith("_REPEAT") and value[1] > 1:
            # A repeat that can take what follows it has many places to stop.
            sequels = [_examples(items[after : after + count])[0] for count in (1, 12)]
            yield from ((before, run) for run in (*_examples(value[2]), *sequels))
        for part in _parts(operator, value):
            yield from _repeats(part, before)
        before += _examples([(operator, value)])[0]


def _parts(operator, value):
    if operator.name == "BRANCH":
        return value[1]
    values = value if isinstance(value, tuple) else [value]
    return [each for each in values if isinstance(each, parser.SubPattern)]


def _examples(items):
    """A few short texts that a part of a pattern matches."""
    texts = [""]
    for operator, value in items:
        name, choices = operator.name, [""]
        if name == "LITERAL":
            choices = [chr(value)]
        elif name in ("IN", "ANY", "NOT_LITERAL"):
            choices = _members(value) if name == "IN" else ["a", " ", "1", ".", "/"]
        elif name.endswith("_REPEAT"):
            taken = _examples(value[2])
            choices = [taken[0] * value[0], *(each * max(1, value[0]) for each in taken)]
        elif not name.startswith("ASSERT"):
            parts = [_examples(part) for part in _parts(operator, value)]
            choices = [*(part[0] for part in parts), *(t for part in parts for t in part[1:])]
        first, *others = choices or [""]
        texts = [text + first for text in texts] + [texts[0] + other for other in others]
    return list(dict.fromkeys(texts))[:10]


def _members(items):
    negated, listed, source = items[0][0].name == "NEGATE", [], ""
    for operator, value in items[negated:]:
        if operator.name == "CATEGORY":
            escape = CATEGORIES[value.name.rpartition("_")[2]]
            source += escape.upper() if "NOT" in value.name else escape
        else:
            low, high = value if operator.name == "RANGE" else (value, value)
            source += f"{re.escape(chr(low))}-{re.escape(chr(high))}"
            listed.append(chr(low))
    member = re.compile(f"[{'^' * negated}{source}]")
    return [each for each in dict.fromkeys([*"a 1A\n", *listed, *"./-"]) if member.match(each)]

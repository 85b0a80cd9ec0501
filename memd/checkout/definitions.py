"""Which symbols a patch takes away, and which a file's code holds. Pure functions."""

import re
from collections.abc import Iterator, Set

from memd.records.anchors import definitions_in

_SOURCE = re.compile(
    r"\.(?:pyi?|pyx|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|groovy|cs|fs|swift|mm?|dart"
    r"|[ch](?:c|h|pp|xx)?|cu|rb|rake|php|p[lm]|lua|exs?|jl|zig|nim|sol|proto|sh|bash|zsh)$"
)
_LIBRARY = re.compile(r"(?:^|/)(?:_?vendor(?:ed)?|node_modules|third[_-]?party|site-packages)/")
_PROSE = re.compile(
    r"\.(?:md|mdc|mdx|markdown|rst|txt|adoc|org|log|patch|diff)$"
    r"|(?:^|/)(?:README|CHANGE(?:S|LOG)|NEWS|HISTORY|TODO)$",
    re.IGNORECASE,
)
_SECTION = re.compile(rb"^(?:([0-9a-f]{40,64})|--- \"?a/(.*?)\"?\t?)$", re.MULTILINE)
_REMOVED_LINE = re.compile(rb"\n-(.{1,400})$", re.MULTILINE)
# These look like definitions, but only bring in or use what is defined elsewhere.
_BORROWED = re.compile(
    r"\s*(?:import|use|using|extern|from|if|else|for|while|match|switch|case|return|await|throw"
    r"|new|go|defer)\b|.*\b(?:require|import)\s*\("
    r"|\s*(?:(?:const|static) )*(?:struct|enum|class) \w+(?:[ *&]+\w+(?:\[\w*\])? ?[;,=)]|;)"
)
_C_TYPE = re.compile(r"\b(?:struct|enum) (?=\w+[ *]+\w+[(,)])")  # of a result or a parameter
# Forms that matter here, and not when records are looked up for a file.
_OTHER_DEFINITION = re.compile(
    r"""^(?:[ \t]*(?:
        (?:(?:public|pub|export)\ )?
          (?:defp|defmacro|defmodule|protocol|typealias|macro_rules!|sub|def(?=\ self\.))
          \ (?:\w+\.)*(\w+)
      | (?:[\w()]+\ ){0,3}?(?:const|static\ final|static\ readonly|pub\ static)
          \ (?:[\w<>\[\]]+\ )?([A-Z][A-Za-z_\d]+)\ ?[:=]
      | (?:(?:const|let|var)\ |(?:\w+\.)+)?(\w+)\ ?[=:]\ (?:async\ )?
          (?:function\b|\([^()\n]*\)[^=\n]*=>\ ?\{?$)
      | [\w<>\[\],.]+\ (\w+)\([^;=\n]*\)(?:\ throws\ [\w, ]+)?\ ?\{$
      | (?:(?:private|protected|public|static|async)\ )+(\w+)(?:<[^()\n]*>)?\(
      | (?:module\.)?exports\.(\w+)\ =
      )
    | (?:[\w:<>]+[ *&]+){0,3}\w+::(\w+)\([^;\n]*$
    | (\w+)\((?:void|(?:\w+[ *]+)+\w+[,)])[^;\n]*$
    )""",
    re.VERBOSE | re.MULTILINE,
)
_COMMENT = re.compile(rb"^\s*(?:#(?![a-z\[])|//|/\*|\*(?: |$)|--\s|<!--)|\s(?:#|//|/\*)\s")
_WORD_BYTES = bytes(b if chr(b).isalnum() or b == ord("_") or b > 127 else 32 for b in range(256))


def removed_definitions(patch: bytes) -> Iterator[tuple[str, set[str]]]:
    """The symbols whose defining line went or changed, after each commit's id if it has one."""
    sections = _SECTION.split(patch)[1:]
    commit = ""
    lines: list[bytes] = []
    for id, path, text in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
        if id:
            if commit:
                yield commit, _defined_by(lines)
            commit, lines = id.decode(), []
        elif _is_own_source(path.decode(errors="replace")):
            lines += _REMOVED_LINE.findall(text)
    if sections:
        yield commit, _defined_by(lines)


def may_hold_code(path: str) -> bool:
    return path.endswith("CMakeLists.txt") or not _PROSE.search(path)


def used_in(source: bytes, symbols: Set[bytes]) -> frozenset[bytes]:
    """Those of the symbols that stand anywhere but in a comment."""
    if b"\0" in source[:8000]:
        return frozenset()
    found = frozenset(symbols).intersection(_words(source))
    return frozenset(symbol for symbol in found if _is_in_code(symbol, source))


def _is_own_source(path: str) -> bool:
    return bool(_SOURCE.search(path)) and not _LIBRARY.search(path)


def _defined_by(lines: list[bytes]) -> set[str]:
    if not lines:
        return set()
    text = b"\n".join(lines).decode(errors="replace").replace("\ufeff", "")
    source = "\n".join(line.rstrip() for line in text.split("\n") if not _BORROWED.match(line))
    source = _C_TYPE.sub("", source)
    return {*definitions_in(source), *map("".join, _OTHER_DEFINITION.findall(source))}


def _words(source: bytes) -> list[bytes]:
    return source.translate(_WORD_BYTES).split()


def _is_in_code(symbol: bytes, source: bytes) -> bool:
    lines = (line for line in source.split(b"\n") if symbol in line)
    return any(symbol in _words(_COMMENT.split(line, maxsplit=1)[0]) for line in lines)

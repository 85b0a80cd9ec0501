"""Which symbols a patch takes away, and which a file's code holds. Pure functions."""

import io
import re
from collections.abc import Iterator, Set

from memd.records.anchors import definitions_in

_SOURCE = re.compile(
    r"\.(?:pyi?|pyx|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|groovy|cs|fs|swift|mm?|dart"
    r"|[ch](?:c|h|pp|xx)?|cu|rb|rake|php|p[lm]|lua|exs?|jl|zig|nim|sol|proto|sh|bash|zsh)$"
)
_LIBRARY = re.compile(r"(?:^|/)(?:_?vendor(?:ed)?|node_modules|third[_-]?party|site-packages)/")
_TESTS = re.compile(
    r"(?:^|/)(?:test_|tests?\.)[^/]*$|(?:[._](?:test|spec)|[a-z]Tests?)\.\w+$|__mocks__/"
)
_NAMES_A_TEST = re.compile(rb"\b[Tt]est")
_PYTHON = (".py", ".pyi", ".pyx")
# What a function defines is its own. A hunk's header names the one that the hunk lies in.
_PYTHON_FUNCTION = re.compile(
    rb"(\n(?:-|@@ [^@\n]*@@ )([ \t]*)(?:async )?def .*)(?:\n-(?:\2[ \t)].*|\r?$))+", re.MULTILINE
)
# `sleep = time.sleep` only borrows.
_PYTHON_VARIABLE = re.compile(rb"\n-(\w+)(?:: [^=\n]+)? = (?![\w.]+\.\1\b)")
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
# What would hide a definition, or be taken for its name: `@objc func`, `enum class`, `class A::B`.
_BEFORE_NAME = re.compile(
    r"^[ \t]*(?:@\w+(?:\([^()\n]*\))? )+"
    r"|\b(?:enum|fun|record|class) (?=(?:class|interface|struct|func|var) \w)"
    r"|(?:(?<=\bclass )|(?<=\bmodule ))(?:\w*::)+"
    r"|(?<=\bfun )(?:<[^()\n]*?> )?\w+<[^()\n]*>\??\.",
    re.MULTILINE,
)
_SHELL = (".sh", ".bash", ".zsh")
_SHELL_FUNCTION = re.compile(rb"\n-[ \t]*(\w+) ?\(\)")
# Forms that matter here, and not when records are looked up for a file.
_OTHER_DEFINITION = re.compile(
    r"""^(?:[ \t]*(?:
        (?:(?:public|private|internal|pub|export)\ )?
          (?:defp|defmacro|defmodule|protocol|actor|typealias|macro_rules!|sub|def(?=\ self\.))
          \ (?:\w+\.)*(\w+)
      | (?:public|protected|internal)\ (?:[\w<>\[\],.?]+\ ){1,6}(\w+)\ \{\ (?:get|set|init)\b
      | (?:[\w()]+\ ){0,3}?(?:const|static\ final|static\ readonly|pub\ static)
          \ (?:[\w<>\[\]]+\ )?([A-Z][A-Za-z_\d]+)\ ?[:=]
      | module\.exports\ =\ (?:async\ )?(?:function\*?|class)\ (\w+)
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
# Each family's comment is code in the other: `a // b`, `# define`.
_C_FAMILY = re.compile(
    r"\.(?:[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|groovy|gradle|cs|fs|swift|mm?|dart"
    r"|[ch](?:c|h|pp|xx)?|cu|php|zig|sol|proto|s?css|jsonc)$"
)
_CLOSED_COMMENT = re.compile(rb"(?<![^\s({,])/\*.{0,500}?\*/|^\s*\*(?: .*?\*)?/")
_C_COMMENT = re.compile(rb"^\s*(?://|/\*|\*(?: |$)|<!--)|\s(?://|/\*)\s")
_OTHER_COMMENT = re.compile(rb"^\s*(?:#(?![a-z\[])|--\s|<!--)|\s#\s")
_PIECE_BYTES = 2**20  # a list of words takes many times the room of their text
_WORD_BYTES = bytes(b if chr(b).isalnum() or b == ord("_") or b > 127 else 32 for b in range(256))


def removed_definitions(patch: bytes) -> Iterator[tuple[str, set[str]]]:
    """The symbols whose defining line went or changed, after each commit's id if it has one."""
    sections = _SECTION.split(patch)[1:]
    commit = ""
    lines: list[bytes] = []
    names: list[bytes] = []
    for id, path, text in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
        if id:
            if commit:
                yield commit, _defined_by(lines).union(map(bytes.decode, names))
            commit, lines, names = id.decode(), [], []
        elif not is_source(file := path.decode(errors="replace")) or _LIBRARY.search(file):
            continue
        elif _TESTS.search(file):  # besides its tests, it holds stubs of what others define
            lines += filter(_NAMES_A_TEST.search, _REMOVED_LINE.findall(text))
        elif file.endswith(_PYTHON):
            lines += _REMOVED_LINE.findall(_PYTHON_FUNCTION.sub(rb"\1", text))
            names += _PYTHON_VARIABLE.findall(text)
        else:
            lines += _REMOVED_LINE.findall(text)
            if file.endswith(_SHELL):  # elsewhere, that is a call
                names += _SHELL_FUNCTION.findall(text)
    if sections:
        yield commit, _defined_by(lines).union(map(bytes.decode, names))


def is_source(path: str) -> bool:
    return bool(_SOURCE.search(path))


def may_hold_code(path: str) -> bool:
    return path.endswith("CMakeLists.txt") or not _PROSE.search(path)


def used_in(path: str, source: bytes, symbols: Set[bytes]) -> frozenset[bytes]:
    """Those of the symbols that stand anywhere but in a comment."""
    if b"\0" in source[:8000]:
        return frozenset()
    stream, used = io.BytesIO(source), set[bytes]()
    while piece := stream.read(_PIECE_BYTES) + stream.readline():
        found = frozenset(symbols).intersection(_words(piece))
        used.update(symbol for symbol in found if _is_in_code(symbol, path, piece))
    return frozenset(used)


def code_in(path: str, line: bytes) -> bytes:
    """The line without its comments."""
    if _C_FAMILY.search(path):
        return _C_COMMENT.split(_CLOSED_COMMENT.sub(b" ", line), maxsplit=1)[0]
    return _OTHER_COMMENT.split(line, maxsplit=1)[0]


def _defined_by(lines: list[bytes]) -> set[str]:
    if not lines:
        return set()
    text = b"\n".join(lines).decode(errors="replace").replace("\ufeff", "")
    source = "\n".join(line.rstrip() for line in text.split("\n") if not _BORROWED.match(line))
    source = _BEFORE_NAME.sub("", _C_TYPE.sub("", source))
    return {*definitions_in(source), *map("".join, _OTHER_DEFINITION.findall(source))}


def _words(source: bytes) -> list[bytes]:
    return source.translate(_WORD_BYTES).split()


def _is_in_code(symbol: bytes, path: str, source: bytes) -> bool:
    lines = (line for line in source.split(b"\n") if symbol in line)
    return any(symbol in _words(code_in(path, line)) for line in lines)

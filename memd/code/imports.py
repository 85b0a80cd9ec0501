"""What a file imports, as path-like names that `graph` matches with the tree's files.

A name that starts with `/` is a path from the root. Any other is the end of a path. Neither has a
suffix, except in C. Alternatives stand in one name, joined by `|`: the first that exists counts.
"""

import posixpath
import re
from collections.abc import Callable, Iterator

_PYTHON = re.compile(  # `\n` is found much faster than `^`
    r"\n[ \t]*+(?:from[ \t]++(\.{0,30}+)([\w.]{0,300}+)[ \t]++)?"
    r"import[ \t]+(\([^)]*|(?:[^\n\\#;]|\\\n)*)"
)
_JAVASCRIPT = re.compile(r"""(?:from|import|require)\s*+\(?\s*+["']([.@~][^"'\n]*)["']""")
_GO = re.compile(r"^import\s*(\([^)]*|.*)", re.M)
_RUST = re.compile(
    r"^[ \t]*(?:pub(?:\([^)\n]*\))? +)?(?:mod +(\w+) *;|use ++([^;]{1,2000}+);)", re.M
)
_JAVA = re.compile(r"^import +(?:static +)?([\w.]+)", re.M)
_TYPE = re.compile(r"(?<![\w.\\$])[A-Z]\w*[a-z]\w*")
_NO_CODE = re.compile(r"^[ \t]*+(?:/?\*|//|#(?!\[)|(?:import|namespace) ).*|\"[^\"\n]*\"", re.M)
_RUBY = re.compile(r"""^[ \t]*+require(_relative)?[ (]+["']([^"'\n#]+)["']""", re.M)
_RUBY_CONSTANT = re.compile(r"(?<![\w.])[A-Z]\w*(?:::[A-Z]\w*)*")
_WORD_START = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_PHP_USE = re.compile(r"^use ++(?!function |const )([^;]{1,2000}+);", re.M)
_PHP_FILE = re.compile(r"""\b(?:require|include)(?:_once)?\b[^;\n"']{0,80}["']([^"'\n]+)["']""")
_SHELL = re.compile(r"(?:^|&&|\bthen\b)[ \t]*+(?:source|\.) +([^\n;&|#]{1,300})", re.M)
_C = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)', re.M)
_SCRIPT_SUFFIX = re.compile(r"\.[cm]?[jt]sx?$")
_MAX_IMPORTS = 500
_MAX_DEPTH = 30


def imports_of(file: str, text: str, family: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_READERS[family](file, text)))[:_MAX_IMPORTS]


def _beside(file: str, path: str) -> str:
    """A path relative to the file's folder, as one from the root."""
    joined = posixpath.normpath(posixpath.join(posixpath.dirname(file), path))
    return "/" if joined == "." else f"/{joined}"


def _python(file: str, text: str) -> Iterator[str]:
    for dots, module, listed in _PYTHON.findall(f"\n{text}"):
        items = re.sub(r"#.*|[(\\]", " ", listed).split(",")
        names = [words[0].replace(".", "/") for words in map(str.split, items) if words]
        base = module.replace(".", "/")
        base = _beside(file, "../" * (len(dots) - 1) + base) if dots else base
        for name in names:
            if not base:
                yield name
            elif name[0].islower() or name[0] == "_":  # it may be a module of that package
                yield f"{posixpath.join(base, name)}|{base}"
            else:
                yield base


def _javascript(file: str, text: str) -> Iterator[str]:
    for target in _JAVASCRIPT.findall(text):
        path = _SCRIPT_SUFFIX.sub("", target)
        if path.startswith("."):
            yield _beside(file, path)
        elif path.startswith(("@/", "~/")):  # the usual aliases of the source folder
            yield path[2:]


def _go(file: str, text: str) -> Iterator[str]:
    for block in _GO.findall(text):
        for package in re.findall(r'"([^"\n]+)"', block):
            parts = package.split("/")  # it starts with its module's path, of unknown length
            if 1 < len(parts) <= _MAX_DEPTH:
                yield "|".join("/".join(parts[start:]) for start in range(1, len(parts)))


def _rust(file: str, text: str) -> Iterator[str]:
    folder, _, name = file.removesuffix(".rs").rpartition("/")
    own = "." if name in ("mod", "lib", "main") else name
    source, found, _ = f"/{folder}/".rpartition("/src/")
    crate = f"{source}/src" if found else "/"
    for module, tree in _RUST.findall(text):
        for first, *rest in [["self", module]] if module else _use_paths(tree):
            steps = [{"super": "..", "self": "."}.get(step, step) for step in (first, *rest)]
            base, steps = (crate, steps[1:]) if first == "crate" else (_beside(file, own), steps)
            least = 0 if first == "crate" else 1
            ends = range(len(steps), least + bool(module) - 1, -1)
            yield "|".join(posixpath.normpath(posixpath.join(base, *steps[:end])) for end in ends)


def _use_paths(tree: str) -> Iterator[list[str]]:
    """`a::{b, c::d}` gives `a::b` and `a::c::d`."""
    prefixes: list[list[str]] = [[]]
    path: list[str] = []
    for token in re.findall(r"\w+|[{},]", re.sub(r"\bas\s+\w+|//.*", "", tree) + ","):
        if token == "{":
            prefixes.append(prefixes[-1] + path)
        elif token not in ",}":
            path.append(token)
            continue
        elif path:
            yield prefixes[-1] + path
        if token == "}" and len(prefixes) > 1:
            prefixes.pop()
        path = []


def _java(file: str, text: str) -> Iterator[str]:
    for name in _JAVA.findall(text):
        path = name.strip(".").replace(".", "/")
        yield f"{path}|{posixpath.dirname(path)}"  # the second, for a member or an inner class
    # The classes of its own package need no import.
    yield from (_beside(file, name) for name in _types_named(file, text))


def _types_named(file: str, text: str) -> Iterator[str]:
    """C# and Swift import whole modules, but a file is named after its type."""
    return iter(dict.fromkeys(_TYPE.findall(_NO_CODE.sub("", text))))


def _ruby(file: str, text: str) -> Iterator[str]:
    for relative, target in _RUBY.findall(text):
        path = target.removesuffix(".rb")
        if relative:
            yield _beside(file, path)
        elif "/" in path:
            yield path
        else:  # `require "json"` does not mean just any `json.rb`
            yield f"lib/{path}|spec/{path}|test/{path}"
    # Rails loads `Billing::TaxRate` from `billing/tax_rate.rb`, unasked.
    for constant in dict.fromkeys(_RUBY_CONSTANT.findall(_NO_CODE.sub("", text))):
        if not constant.isupper():
            path = _WORD_START.sub("_", constant).lower().replace("::", "/")
            yield f"{path}|{posixpath.dirname(path)}".rstrip("|")


def _php(file: str, text: str) -> Iterator[str]:
    for tree in _PHP_USE.findall(text):
        for parts in _use_paths(tree):  # a namespace's first parts stand for some folder
            ends = ["/".join(parts[start:]) for start in range(len(parts) - 1)]
            yield "|".join([*ends, f"src/{parts[-1]}", f"app/{parts[-1]}"])
    for target in _PHP_FILE.findall(text):
        yield _beside_or_anywhere(file, target.removesuffix(".php"))
    yield from (_beside(file, name) for name in _types_named(file, text))


def _shell(file: str, text: str) -> Iterator[str]:
    for target in _SHELL.findall(text):
        # Of `"$(dirname "$0")/lib.sh"`, only the end is known.
        known = re.sub(r"^.*(?:[)}`]|\$\w+)|[\"']", "", target).split()
        if known:
            yield _beside_or_anywhere(file, posixpath.splitext(known[0])[0])


def _beside_or_anywhere(file: str, path: str) -> str:
    return f"{_beside(file, path.lstrip('/'))}|{path.lstrip('./')}"


def _c(file: str, text: str) -> Iterator[str]:
    return (f"{_beside(file, header)}|{header}" for header in _C.findall(text))


_READERS: dict[str, Callable[[str, str], Iterator[str]]] = {
    "python": _python,
    "javascript": _javascript,
    "go": _go,
    "rust": _rust,
    "java": _java,
    "c": _c,
    "csharp": _types_named,
    "swift": _types_named,
    "ruby": _ruby,
    "php": _php,
    "shell": _shell,
}

"""The files and symbols that a record names, and the symbols that a source file defines."""

import functools
import re

_URL = re.compile(r"://\S+")
_CODE_SPAN = re.compile(r"`([^`\n]{1,200})`")
# ASCII only, since Chinese and Korean put their words right up against a name.
_TOKEN = re.compile(r"(?:[\w.@$/\\+*-]|\[[\w.]+\](?=[/.])|(?<=/)\([\w-]+\)(?=/))+(?:\(\))?", re.A)
_FILE = re.compile(
    r"[^*]*\.[A-Za-z][A-Za-z0-9]*|[^*]*[^*/]/[^*/]+|(?:[A-Z][a-z]+|just|make)file|[A-Z]{6,}"
)
_FILE_IN_ANY_SCRIPT = re.compile(r"[^\W\u2e80-\ud7ff][\w./-]*?\.[a-z]{1,5}(?![A-Za-z\d/]|\.\w)")
_SYMBOL = re.compile(r"(?=.*(?:[^\W_]_[^\W_]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}))[A-Za-z_]\w+")
_CODE_WORD = re.compile(r"[A-Z][a-z]{2,}(?![^(.])|[A-Za-z_]\w{2,}(?=\()")
_MAX_CHARACTERS = 200
_DEFINITION = re.compile(
    r"""\n(?:
      [ \t]*(?:[a-z]+(?:\(\w+\))?\ ){0,4}?
        (?:def|class|function\*?|func|fn|fun|interface|struct|enum|trait|object|record|module)
        \ (?:\([^()\n]*\)\ |<[^()\n]*?>\ )?(?:[\w<>?]+\.(?=\w+[(\s]))?(\w+)
    | (?:export\ |pub\ )?(?:const|let|var|val|type|\#define)\ (\w+)
    | ([A-Z][A-Z_\d]+)\ ?[:=]
    | [ \t]*(?:public|protected|private|internal)\ (?:[\w<>\[\],.?]+\ ){0,6}(\w+)\(
    | (?:[a-z_][\w:<>]*[ *&]+){1,4}(?:\w+::)*(\w+)\([^;\n]*$
    | [ \t]*(?:(?:async|static|get|set)\ ){0,2}(\w+)\ ?\([^()"'\n]*\)(?::[^;=\n]+?)?\ ?\{$
    )""",
    re.VERBOSE | re.MULTILINE,
)
# Every other file has one of these.
_EVERYDAY = re.compile(
    r"(?:set|tear)_?(?:Up|Down|up|down)\w*|to_?(?i:string|json|dict|s)|(?:on|handle)[A-Z][a-z]+|hashCode"
    r"|(?:get|set|is)_?(?i:id|name|type|value|empty|valid)|__\w+|ServeHTTP|(?:before|after)[A-Z]\w+"
    r"|(?i:main|init|run|setup|index|app|test|base|client|server|service|handler|config|model|error)"
)


def anchors_in(text: str) -> list[str]:
    """Each as often as it occurs.

    Some are only words, such as `Node.js` or `GitHub`. No file answers to those.
    """
    text = _URL.sub("", text)
    words = [word for word in text.split() if not (word.islower() and word.isalpha())]
    anchors = [anchor for word in words for anchor in _in_word(word[:_MAX_CHARACTERS])]
    for span in _CODE_SPAN.findall(text):
        if word := _CODE_WORD.match(span):
            anchors.append(word[0])
        if (" " in span or not span.isascii()) and _FILE.fullmatch(span):
            anchors.append(span)
    return anchors


def symbols_defined_in(source: str, file_stem: str) -> list[str]:
    """Only telling ones: a name of several words, or the one that the file is named for."""
    return [
        name
        for name in definitions_in(source)
        if name.lower() == file_stem.lower() or _SYMBOL.fullmatch(name)
        if not is_everyday(name)
    ]


def definitions_in(source: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map("".join, _DEFINITION.findall("\n" + source)))))


def is_telling(name: str) -> bool:
    """Whether it has several words, and is not one that every project has."""
    return bool(_SYMBOL.fullmatch(name)) and not is_everyday(name)


def is_everyday(name: str) -> bool:
    return bool(_EVERYDAY.fullmatch(name))


@functools.lru_cache(maxsize=20_000)
def _in_word(word: str) -> tuple[str, ...]:
    anchors = [] if word.isascii() else _FILE_IN_ANY_SCRIPT.findall(word)
    for token in _TOKEN.findall(word):
        path = token.removesuffix("()").replace("\\", "/").rstrip(".-").lstrip("@")
        path = _relative(path.strip("*")) if path.startswith("**") else _relative(path)
        if _FILE.fullmatch(path):
            anchors.append(path)
        if "/" not in path:
            names = path.split(".")
            if path in anchors and names[-1].islower() and len(names[-1]) <= 4:
                continue  # the stem of `load_config.py` is no symbol
            anchors += filter(_SYMBOL.fullmatch, names)
            if token.endswith("()") and len(names[-1]) > 2:
                anchors.append(names[-1])
    return tuple(dict.fromkeys(anchors))


def _relative(path: str) -> str:
    return re.sub(r"^(?:\.*/)+", "", path)

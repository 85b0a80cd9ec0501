"""The paths and symbols of a record that can be held against a checkout."""

import re
from itertools import takewhile
from typing import NamedTuple

from memd.records.anchors import anchors_in, is_everyday, is_telling
from memd.records.record import Header

_MAX_CHARACTERS = 200_000
_MAX_NAMES = 1000
# In the home folder, on the web or outside the project.
_ELSEWHERE = re.compile(r"(?:://|~/|\$HOME/|(?<![\w.])/(?:etc|usr|dev|proc)/)[^\s`]*")
_FOLDER = re.compile(r"(?<![\w./*@-])(?:\.?/)?((?:[\w.@-]+/)+)(?=\*|\.?(?:[\s`'\"),;:]|$))")
_QUOTED_FILE = re.compile(r"[`\"“](?:\./)?(\w[\w./ ,'-]{0,200}\.[A-Za-z]\w{0,7})(?::\d+)*[`\"”]")
_FILE_IN_ANY_SCRIPT = re.compile(r"(?<![\w./-])(?:\./)?(\w[\w./-]{0,200}\.[a-z]{1,5})(?![\w/])")
_WILDCARD = re.compile(r"[*?\[{!]")
# Spelled like a symbol or a file, and many repositories have had one of that name.
_PRODUCT = re.compile(
    r"Git(?:Hub|Lab)|(?:Java|Type|Power|Apple)(?:Script|Shell)|(?:Postgre|My|No)SQL|SQLite|OAuth2?"
    r"|(?:Mongo|Dynamo|Maria|Duck)DB|Open(?:AI|API|SSL|SSH|ID)|GraphQL|WebSockets?|FastAPI|PayPal"
    r"|(?:mac|i)OS|iPhone|YouTube|LinkedIn|WhatsApp|RabbitMQ|BigQuery|ClickHouse|PyPI|NumPy|gRPC"
    r"|(?:Node|Next|Nuxt|Vue|React|Express|Three|Chart|D3)\.js"
)


class Name(NamedTuple):
    text: str
    is_path: bool

    @property
    def is_distinctive(self) -> bool:
        """Whether another project is unlikely to have one of this name too."""
        stem = self.text.rstrip("/").rpartition("/")[2].partition(".")[0]
        if not self.is_path or "/" not in self.text.rstrip("/"):
            return is_telling(stem)
        return bool(stem) and not is_everyday(stem)


def names_in(header: Header, body: str) -> tuple[Name, ...]:
    text = _ELSEWHERE.sub("", f"{header.description}\n{body[:_MAX_CHARACTERS]}")
    names, in_backticks = [], set(text.split("`")[1:-1])
    for anchor in dict.fromkeys(anchors_in(text)):
        if _PRODUCT.fullmatch(anchor) and f"`{anchor}" not in text:
            continue
        if not anchor.isidentifier() or re.fullmatch(r"(?:[A-Z][a-z]+|just|make)file", anchor):
            names.append(Name(anchor, is_path=True))
        elif anchor.isupper() and "_" not in anchor:  # a file such as VERSION, or a loud word
            if anchor in in_backticks:
                names.append(Name(anchor, is_path=True))
        elif not is_everyday(anchor):
            names.append(Name(anchor, is_path=False))
    paths = [*_QUOTED_FILE.findall(text), *map(_fixed_part, header.paths)]
    if "/" in text:
        paths += _FOLDER.findall(text)
    if not text.isascii():
        paths += [path for path in _FILE_IN_ANY_SCRIPT.findall(text) if not path.isascii()]
    names += [Name(path, is_path=True) for path in paths if path.strip("./")]
    unique = dict.fromkeys(names[:_MAX_NAMES])
    return tuple(name for name in unique if not _is_only_a_part(name, text))


def _is_only_a_part(name: Name, text: str) -> bool:
    """As `page.tsx` is of `app/[id]/page.tsx`, and `Dockerfile` of `Dockerfile.dev`."""
    parts = text.count(f"]/{name.text}") + text.count(f")/{name.text}")
    if name.is_path:
        parts += sum(rest[:1].isalpha() for rest in text.split(f"{name.text}.")[1:])
    return parts > 0 and parts == text.count(name.text)


def _fixed_part(glob: str) -> str:
    """The file or folder that a glob of `paths` cannot do without."""
    parts = glob.removeprefix("./").lstrip("/").split("/")
    return "/".join(takewhile(lambda part: not _WILDCARD.search(part), parts))

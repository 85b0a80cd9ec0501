"""What a record's bytes mean. Parsing never fails: what is wrong becomes a problem."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, get_args

import msgspec

from memd.api.fixes import PatternKind
from memd.api.records import Writer
from memd.records import header, loose_yaml
from memd.records.decisions import is_superseded
from memd.records.encoding import decode, with_newlines
from memd.records.links import links_in
from memd.records.loose_yaml import Value
from memd.records.names import digest
from memd.records.scopes import Globs, covers_everything, has_too_many_stars, parse_globs
from memd.records.tags import implied_tags
from memd.records.times import parse_expiry

DEFAULT_PRIORITY = 3
CONVERSATION_TAG = "conversation"
PATTERNS_FOLDER = "patterns/"
WRITER_KEY = "written_by"
BRANCH_KEY = "unmerged_work"
_WRITERS: dict[str, Writer] = {"person": "person", "agent": "agent"}
_TYPES = {
    "user": ("personal", 3),
    "feedback": ("guidance", 5),
    "project": ("project", 3),
    "reference": ("external", 2),
}
_PRIORITY_WORDS = {"critical": 5, "must": 5, "high": 4, "medium": 3, "normal": 3, "low": 2}
_PRIORITY_NUMBER = re.compile(r"\+?0*([1-5])(?:[.,]0+)?(?: ?/ ?5)?")
_NOTHING = {"", "~", "null"}
_NO = _NOTHING | {"false", "no", "n", "f", "off", "0", "none"}
_GLOB_KEYS = ("paths", "globs", "applyto")
_SUCCESSOR_KEYS = ("superseded_by", "superseded-by", "superseded by", "supersededby")
_NO_SUCCESSOR = _NO | {"n/a", "-", "—", "tbd"}
_QUOTES = "\"'“”‘’"
_TAG_SEPARATOR = re.compile(r"[,;，、]|\s(?=#)")
# A header under a title or a comment, in TOML or JSON, or with rules that an editor has curled.
_UNREAD_HEADER = re.compile(
    r"""(?:(?!```|~~~| {4}).*\n){0,3}\ufeff?\u200b?(?:---\w*|\+\+\+|[—–]-?) *\n(?:\{\s*)?"""
    r""""?(?:name|title|description|tags|type|priority|expires|private)"? *[:=]"""
)
_PRIVATE_LINE = re.compile(
    r"""(?:^|(?<=[{,])(?= ?")|^[^\n{]*+\{(?![^\n]*\})(?:.*,)?)"""  # the last: a map left open
    r"""[ \t"']*+private["' \t]*[:=：](.*)""",
    re.I | re.M,
)
_PERSONAL_LINE = re.compile(
    r"""(?:(?:^|[{,])[ \t"']*+(?:type["' \t]*+:[ \t"'\[]*+user|-[ \t"'#]++personal)"""
    r"""|^(?>(?:.*?[{,])??[ \t"']*+tags?["' \t]*+:).*(?<![\w-])personal)(?![\w-])""",
    re.I | re.M,
)


class Header(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """All that memd keeps in memory of a record."""

    name: str
    description: str = ""
    tags: tuple[str, ...] = ()
    priority: int = DEFAULT_PRIORITY
    expires: float | None = None
    private: bool = False
    personal: bool = False
    problems: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    titled: bool = False  # the name is the header's, not the file's
    extra: dict[str, Any] | None = None  # every key but name, description, tags and the writer
    paths: Globs = ()  # it applies only there
    always: bool = False  # it is given at every start
    written_by: Writer | None = None
    superseded: bool = False  # by its own status, as that of an ADR
    implied_tags: tuple[str, ...] = ()  # they count for filters, and decide nothing

    def get(self, key: str) -> "Value | None":
        """Any header key's value. Dots reach into nested maps, as in `metadata.type`."""
        key = key.lower()
        if key in ("name", "description", "priority"):
            return str(getattr(self, key))
        if key == WRITER_KEY and self.written_by:
            return self.written_by
        if key == "tags":
            return list(self.tags)
        return _lookup(self.extra or {}, key)

    @property
    def filter_tags(self) -> tuple[str, ...]:
        return self.tags + self.implied_tags

    @property
    def is_conversation(self) -> bool:
        """Whether it is a saved digest, which quotes what was said and done."""
        return CONVERSATION_TAG in self.tags

    @property
    def is_rule(self) -> bool:
        """Whether it says how to work, rather than what is so."""
        is_marked = self.always or self.paths or self.personal or "guidance" in self.tags
        return bool(is_marked) or self.priority > DEFAULT_PRIORITY

    @property
    def is_draft(self) -> bool:
        """Whether it stays private until a review lets it go to another store."""
        return self.private and self.get("destination") is not None

    def is_expired(self, now: float) -> bool:
        return self.expires is not None and self.expires <= now


class Record(NamedTuple):
    header: Header
    body: str  # with "\n" line endings
    body_line: int  # the line of the file on which the body starts


def parse(file: str, data: bytes) -> Record:
    decoded = decode(data)
    text = with_newlines(decoded.text)
    parts = header.split(text)
    values, problems = loose_yaml.load(parts.header)
    unread = parts.problem
    if not (parts.opening or unread) and _UNREAD_HEADER.match(text):
        unread = "The header is read as text. Make it YAML between `---` lines, at the very top."
    if unread:
        problems.append(unread)
    if decoded.damaged:
        problems.append(
            "The file holds bytes that are not text, as in another code page or in UTF-16 without "
            "a byte-order mark. Save it again as UTF-8."
        )

    kinds = [_text(value).lower() for value in _here_or_in_metadata(values, "type")]
    type_tag, type_priority = next((_TYPES[k] for k in kinds if k in _TYPES), ("", None))
    tags = parse_tags(values.pop("tags", "") or values.pop("tag", ""))
    priority = _priority(values.get("priority"), problems)
    if not tags and type_tag:
        tags, priority = (type_tag,), priority or type_priority

    # Fail closed: where the header is broken, a marker anywhere in it counts.
    suspect = text if unread else parts.header
    private = [*_PRIVATE_LINE.findall(suspect), *_here_or_in_metadata(values, "private")]
    personal = "personal" in tags or "user" in kinds
    globs = [value for key in _GLOB_KEYS for value in _here_or_in_metadata(values, key)]
    paths = parse_globs(strings_in(globs)) if globs else ()
    if wild := next(filter(has_too_many_stars, paths), None):
        problems.append(f"The path {wild[:60]!r} has more than six *, and matches nothing.")
    always = _word(values.get("alwaysapply")) not in _NO or covers_everything(paths)
    title = _text(values.pop("name", "")) or _text(values.get("title"))
    description = _text(values.pop("description", ""))
    label, _, seal = _word(values.get(WRITER_KEY)).partition(" ")
    if writer := _WRITERS.get(label):
        del values[WRITER_KEY]  # or a search for "agent" would find every record
    if writer and seal and seal != seal_of(description, parts.body):
        writer = None  # the words have changed since, and nobody knows by whose hand
    status = _text(_here_or_in_metadata(values, "status"))
    has_successor = any(_word(values.get(key)) not in _NO_SUCCESSOR for key in _SUCCESSOR_KEYS)
    return Record(
        Header(
            name=title or stem_of(file),
            description=description,
            tags=tags,
            priority=priority or DEFAULT_PRIORITY,
            expires=_expiry(values.get("expires") or values.get("expires_at"), problems),
            private=any(_word(value) not in _NO for value in private),
            personal=personal or bool(problems and _PERSONAL_LINE.search(suspect)),
            problems=tuple(problems),
            links=links_in(text),
            titled=bool(title),
            extra=values or None,
            paths=() if always else paths,
            always=always,
            written_by=writer,
            superseded=has_successor or is_superseded(status, parts.body),
            implied_tags=implied_tags(tags, parts.body),
        ),
        parts.body,
        text.count("\n", 0, len(text) - len(parts.body)) + 1,
    )


def seal_of(description: str, body: str) -> str:
    """Ties `written_by: person` to the words that the person wrote, however they are spaced."""
    return digest(" ".join(f"{description} {body}".split()), 8)


def body_of(data: bytes) -> str:
    """As in `parse`, without the cost of reading the header."""
    return header.split(with_newlines(decode(data).text)).body


def pattern_kind(file: str, meta: Header) -> PatternKind | None:
    """`None` for a record that is no fix pattern."""
    kind = meta.get("kind") if file.startswith(PATTERNS_FOLDER) else None
    return next((known for known in get_args(PatternKind) if known == kind), None) if kind else None


def stem_of(file: str) -> str:
    return file.rpartition("/")[2].rpartition(".")[0]


def parse_priority(text: str) -> int | None:
    number = _PRIORITY_NUMBER.fullmatch(text.strip())
    return int(number[1]) if number else _PRIORITY_WORDS.get(text.strip().lower())


def parse_tags(value: "Value | Iterable[str]") -> tuple[str, ...]:
    """Tags from a list, or from one string that holds a list in any usual spelling."""
    if isinstance(value, str):
        if value.strip().lower() in _NOTHING:
            return ()
        items = _json_list(value) or (
            [value] if re.search("[,;，、]", value) else value.replace("[", " ").split()
        )
    else:
        items = list(strings_in(value if isinstance(value, dict) else list(value)))
        if isinstance(value, dict) and not any(items):  # {db, ops}
            items = list(value)
    words = _TAG_SEPARATOR.split(",".join(items))
    tags = (word.strip().strip(f"[] {_QUOTES}").lstrip("#").strip().lower() for word in words)
    return tuple(dict.fromkeys(filter(None, tags)))


def strings_in(value: "Value | None") -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif value:
        for child in value.values() if isinstance(value, dict) else value:
            yield from strings_in(child)


def _json_list(text: str) -> list[str]:
    try:
        items = msgspec.json.decode(text) if text.lstrip().startswith("[") else []
    except (ValueError, RecursionError):
        return []
    return [str(item) for item in items if item is not None]


def _lookup(values: dict[str, Value], key: str) -> "Value | None":
    if key in values:
        return values[key]
    outer, dot, inner = key.partition(".")
    nested = values.get(outer)
    return _lookup(nested, inner) if dot and isinstance(nested, dict) else None


def _here_or_in_metadata(values: dict[str, Value], key: str) -> list[Value]:
    return [value for value in (values.get(key), _lookup(values, f"metadata.{key}")) if value]


def _text(value: "Value | None") -> str:
    text = (value if isinstance(value, str) else ", ".join(strings_in(value))).strip()
    return "" if text == "~" else text


def _word(value: "Value | None") -> str:
    """A short value without its quotes, its case and a remark after it."""
    return _text(value).partition(" #")[0].strip().strip(_QUOTES).lower() if value else ""


def _priority(value: "Value | None", problems: list[str]) -> int | None:
    if value is None:
        return None
    word = _word(value)
    priority = parse_priority(word)
    if priority is None and word not in _NOTHING:
        problems.append(f"The priority {word[:40]!r} is not 1 to 5 or a word such as `high`.")
    return priority


def _expiry(value: "Value | None", problems: list[str]) -> float | None:
    try:
        return parse_expiry(_word(value).upper()) if value else None
    except ValueError as error:
        problems.append(f"`expires` is ignored: {error}.")
        return None

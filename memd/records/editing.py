"""The bytes of a record after a write or an append, and the checks on what goes in."""

import re
import unicodedata

from memd.errors import InvalidInput, TooLarge
from memd.records import header
from memd.records.encoding import Decoded, decode, ended, lines_of, newline_of, with_newlines
from memd.records.files import is_markdown
from memd.records.names import hyphenated, signs_as_letters, words_in
from memd.records.privacy import marked_like
from memd.records.record import WRITER_KEY, parse, parse_priority, parse_tags, seal_of
from memd.records.scopes import parse_globs
from memd.records.summaries import description_of
from memd.records.times import format_time, parse_expiry

MAX_NAME_BYTES = 200
_NAME = re.compile(r"[\w-][\w .-]*")
_SIGNED = re.compile(rf"""^{WRITER_KEY}: *["']?person""", re.MULTILINE)


def valid_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name.strip())
    name = name.rpartition(".")[0] if is_markdown(name) else name
    if not _NAME.fullmatch(signs_as_letters(name)):
        raise InvalidInput(
            f"{name[:80]!r} cannot be a name. Use letters, digits, spaces and - _ . and no "
            "leading dot."
        )
    if (size := len(name.encode())) > MAX_NAME_BYTES:
        raise InvalidInput(
            f"{name[:80]!r} is too long for a name: it takes {size} bytes of {MAX_NAME_BYTES}."
        )
    if name.upper() in ("INDEX", "MEMORY"):  # on macOS, in any case
        raise InvalidInput(f"{name!r} is the name of a catalog. Choose another.")
    return name


def name_for(title: str) -> str:
    """A title such as `CI/CD: rules` cannot be a file's name as it is."""
    if _NAME.fullmatch(signs_as_letters(title)) and len(title.encode()) <= MAX_NAME_BYTES:
        return title
    words = words_in(title, keeps_underscores=True)
    fitting = "-".join(words).encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    return hyphenated(words, len(fitting))


def valid_fields(
    description: str | None,
    tags: list[str] | str | None = None,
    priority: int | str | None = None,
    expires: str | None = None,
    private: bool | None = None,
    personal: bool | None = None,
    paths: list[str] | str | None = None,
) -> dict[str, object]:
    """Header values for `written`. What is `None` is left out, and so stays as it was."""
    fields: dict[str, object] = {}
    if description is not None:
        fields["description"] = description.strip()
        if not fields["description"]:
            raise InvalidInput("The description is empty. Say in a line what the record is about.")
    if tags is not None:
        fields["tags"] = parse_tags(tags) or None
    if priority is not None:
        fields["priority"] = parse_priority(str(priority))
        if fields["priority"] is None:
            raise InvalidInput(f"The priority is {priority!r}. It must be from 1 to 5.")
    if expires is not None:
        try:
            moment = parse_expiry(expires)
        except ValueError as error:
            raise InvalidInput(f"Bad `expires`: {error}.") from None
        fields["expires"] = None if moment is None else format_time(moment)
    if private is not None:
        fields["private"] = private
    if personal is not None:
        fields["personal"] = personal
    if paths is not None:
        globs = parse_globs([paths] if isinstance(paths, str) else paths)
        for glob in globs:
            if glob.startswith(("/", "~", "../")):
                raise InvalidInput(f"Give the path {glob!r} from the project's root, as `src/**`.")
        fields["paths"] = globs or None
    return fields


def implied_description(old: bytes | None, body: str) -> str | None:
    """For a body that comes without a description. `None` if the old one stays.

    One that was taken from the old body would go on saying what the new one has replaced.
    One that repeats the heading is the record's subject, and is often given in just that way.
    """
    was = parse("", old or b"")
    taken = "" if was.body.lstrip().startswith("#") else description_of(was.body)
    return description_of(body) if was.header.description in ("", taken) else None


def redescribed(old: bytes, new: bytes) -> bytes:
    """An edited record, whose description does not go on repeating a first line that has gone."""
    was, now = parse("", old).header.description, parse("", new)
    if was != now.header.description or was.removesuffix("…") in " ".join(now.body.split()):
        return new
    implied = implied_description(old, now.body)
    return with_fields(new, {"description": implied}) if implied else new


def signature(by_person: bool) -> dict[str, object]:
    """The field that says who wrote a record."""
    return {WRITER_KEY: "person" if by_person else "agent"}


def written(old: bytes | None, name: str, fields: dict[str, object], body: str) -> bytes:
    """A new record, or an old one with these fields and this body and all else as it was.

    It stays private or personal, unless a field says otherwise.
    """
    source = _intact(old or b"")
    if old is None:
        fields = {"name": name} | fields
    newline = newline_of(source.text)
    if newline != "\n":
        body = with_newlines(body, newline)
    text = header.patch(source.text, _keys(fields), ended(body, newline))
    if header.split(text).problem:
        raise TooLarge("The header would be over the limit of 64 KiB. Move text to the body.")
    copied = body.encode() if body.lstrip().startswith("---") else None  # a record, as the body
    return _marked(source.encode(text), fields, old, copied)


def adopted(old: bytes | None, text: str, fields: dict[str, object]) -> bytes:
    """A record from a text that brings its own header, which gets these fields.

    Of the old header, it keeps the marks of privacy, and the description if it has none.
    """
    own, earlier = parse("", text.encode()), parse("", old or b"").header.description
    if earlier and not own.header.description:
        fields = {"description": implied_description(old, own.body) or earlier} | fields
    marked = marked_like(text.encode(), old)
    return _marked(header.patch(marked.decode(), _keys(fields)).encode(), fields, marked)


def appended(old: bytes, addition: str) -> bytes:
    source = _intact(old)
    newline = newline_of(source.text)
    text = ended(source.text, newline) + with_newlines(addition, newline)
    return source.encode(ended(text, newline))


def retyped(old: bytes | None, text: str) -> bytes:
    """The text in the old file's encoding. Each line that is still there keeps its ending."""
    source = _intact(old or b"")
    endings: dict[str, list[str]] = {}  # of the lines with these words, the first one last
    for line in reversed(lines_of(source.text)):
        words = line.rstrip("\r\n")
        if words != line:
            endings.setdefault(words, []).append(line[len(words) :])
    newline = newline_of(source.text)
    *lines, last = with_newlines(text).split("\n")
    whole = [line + (endings.get(line) or [newline]).pop() for line in lines]
    return source.encode("".join(whole) + last)


def sealed(data: bytes) -> bytes:
    """As a person's, for as long as its words stay these."""
    record = parse("", data)
    seal = seal_of(record.header.description, record.body)
    return with_fields(data, {WRITER_KEY: f"person {seal}"})


def is_signed(data: bytes) -> bool:
    """Whether its header, as it stands, claims to be a person's. The seal may be broken."""
    return bool(_SIGNED.search(header.split(with_newlines(decode(data).text)).header))


def with_fields(data: bytes, fields: dict[str, object]) -> bytes:
    source = decode(data)
    return source.encode(header.patch(source.text, fields))


def _keys(fields: dict[str, object]) -> dict[str, object]:
    """`personal` is no key of a header, and a record that is not private needs none to say so."""
    keys = {key: value for key, value in fields.items() if key != "personal"}
    if "private" in keys:
        keys["private"] = keys["private"] or None
    return keys


def _marked(new: bytes, fields: dict[str, object], *sources: bytes | None) -> bytes:
    given = {mark: bool(fields[mark]) for mark in ("private", "personal") if mark in fields}
    if given.get("personal") is False and (was := parse("", new).header).personal:
        lifted: dict[str, object] = {"tags": [t for t in was.tags if t != "personal"] or None}
        if str(was.get("type")).lower() == "user":
            lifted["type"] = None
        new = with_fields(new, lifted)
        if parse("", new).header.personal:
            raise InvalidInput("The record is personal by its `metadata.type`. Edit that by hand.")
    return marked_like(new, *sources, **given)


def _intact(data: bytes) -> Decoded:
    source = decode(data)
    if source.damaged:
        raise InvalidInput("The file holds bytes that are not text. Save it again as UTF-8 first.")
    return source

"""The bytes of a record after a write or an append, and the checks on what goes in."""

import re
import unicodedata

from memd.errors import InvalidInput, TooLarge
from memd.records import header
from memd.records.encoding import Decoded, decode, newline_of, with_newlines
from memd.records.files import is_markdown
from memd.records.record import parse, parse_priority, parse_tags
from memd.records.times import format_time, parse_expiry

MAX_NAME_BYTES = 200
_NAME = re.compile(r"[\w-][\w .-]*")


def valid_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name.strip())
    name = name.rpartition(".")[0] if is_markdown(name) else name
    if not _NAME.fullmatch(name) or len(name.encode()) > MAX_NAME_BYTES:
        raise InvalidInput(
            f"{name[:80]!r} cannot be a name. Use up to {MAX_NAME_BYTES} letters, digits, spaces "
            "and - _ . and no leading dot."
        )
    if name.upper() in ("INDEX", "MEMORY"):  # on macOS, in any case
        raise InvalidInput(f"{name!r} is the name of a catalog. Choose another.")
    return name


def name_for(title: str) -> str:
    """A title such as `CI/CD: rules` cannot be a file's name as it is."""
    return title if _NAME.fullmatch(title) else "-".join(re.findall(r"\w+", title.lower()))


def valid_fields(
    description: str | None,
    tags: list[str] | str | None = None,
    priority: int | str | None = None,
    expires: str | None = None,
    private: bool | None = None,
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
        fields["private"] = private or None
    return fields


def written(old: bytes | None, name: str, fields: dict[str, object], body: str) -> bytes:
    """A new record, or an old one with these fields and this body and all else as it was."""
    source = _intact(old) if old is not None else Decoded("")
    if old is None:
        fields = {"name": name} | fields
    elif not header.split(source.text).opening and _is_private(old):
        fields = {"private": True} | fields  # the marker is in a broken header, which goes
    if body.lstrip().startswith("---") and _is_private(body.encode()):
        fields = {"private": True} | fields  # a private record, copied whole into the body
    newline = newline_of(source.text)
    body = with_newlines(body, newline) if newline != "\n" else body
    ending = newline if body and not body.endswith(("\n", "\r")) else ""
    text = header.patch(source.text, fields, body + ending)
    if header.split(text).problem:
        raise TooLarge("The header would be over the limit of 64 KiB. Move text to the body.")
    return source.encode(text)


def adopted(old: bytes | None, text: str, fields: dict[str, object]) -> bytes:
    """A record from a text that brings its own header, which gets these fields."""
    if old is not None and _is_private(old) and not _is_private(text.encode()):
        fields = {"private": True} | fields
    return header.patch(text, fields).encode()


def appended(old: bytes, addition: str) -> bytes:
    source = _intact(old)
    newline = newline_of(source.text)
    text = source.text
    for part in ("", with_newlines(addition, newline)):
        text += part
        text += newline if text and not text.endswith(("\n", "\r")) else ""
    return source.encode(text)


def _is_private(data: bytes) -> bool:
    return parse("", data).header.private


def _intact(data: bytes) -> Decoded:
    source = decode(data)
    if source.damaged:
        raise InvalidInput("The file holds bytes that are not text. Save it again as UTF-8 first.")
    return source

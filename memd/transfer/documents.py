"""The record that an ingested document becomes."""

import hashlib
import re
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from memd.records import editing, record
from memd.records.names import words_in
from memd.records.record import Header

TAG = "external"
_MAX_DESCRIPTION = 200
_MAX_SLUG = 48


def names_for(source: str) -> Iterator[str]:
    """Readable, with a hash: teammates who ingest different sources must not pick one name."""
    if source.startswith(("http://", "https://")):
        address = urlsplit(source)
        words = (address.hostname or "").removeprefix("www.") + unquote(address.path)
    else:
        words = source.rpartition("/")[2]
    words = re.sub(r"\.(?:x?html?|md|markdown|txt)$", "", words.lower())
    ending = "-".join(words_in(words))[-_MAX_SLUG:]
    slug = "-".join(words_in(ending)) or "document"  # the cut may have left a bare vowel sign
    digest = hashlib.sha256(source.encode()).hexdigest()
    return (f"{slug}-{digest[:length]}" for length in (6, 12, 24))


def ingested(old: bytes | None, name: str, source: str, title: str, text: str, date: str) -> bytes:
    """The record with this text. What a person added to its header, or changed there, stays."""
    own, body, _ = record.parse(f"{name}.md", text.encode())  # it may have a header of its own
    title = title.strip() or (own.name if own.titled else own.description) or _opening(body)
    title = " ".join(title.split())[:_MAX_DESCRIPTION].strip() or name
    was = Header(name) if old is None else record.parse(f"{name}.md", old).header
    fields: dict[str, object] = {}
    if was.description in ("", was.get("source_title")):
        fields["description"] = title
    if TAG not in was.tags:
        fields["tags"] = (*was.tags, TAG)
    if own.private or own.personal:
        fields["private"] = True
    fields |= {"source": source, "source_title": title, "ingested": date}
    return editing.written(old, name, fields, body if body.strip() else text)


def _opening(body: str) -> str:
    """Its first heading, if that comes early, else its first words."""
    found = re.search(r"^#{1,2} +(.+)", body[:1000], re.MULTILINE) or re.search(r"(\w.*)", body)
    return found[1] if found else ""

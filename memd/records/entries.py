"""A catalog's text as entries, and the records that each one speaks of."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple
from urllib.parse import unquote

from memd.records.files import is_markdown

_QUOTING = re.compile(r"[\s>\ufeff]*+")
_ITEM = re.compile(r"(?:[-*+•]|\d++[.)])\s++(?:\[[ xX]\]\s++)?|\||<(?:li|tr)\b[^>]*+>")
_HEADING = re.compile(r"#{1,6}\s")
_FENCE = re.compile(r"```|~~~")
_LINK_START = re.compile(r"[\s*_`!]*+(?:\[|<a\s)")
_DEFINITION = re.compile(r"\[([^\[\]]{1,300}+)\]:\s*+(?:<([^<>]++)>|(\S++))")
_LINK = re.compile(
    r"\[\[(?P<wiki>[^\[\]]{1,300}+)\]\]"
    r"|\]\(\s*+(?:<(?P<angled>[^<>]{1,1000}+)>|(?P<plain>(?:[^()]|\([^()]{0,100}+\)){1,1000}+)\))"
    r"""|\b(?i:href|src)\s*+=\s*+(?:["'](?P<quoted>[^"']{1,1000}+)|(?P<bare>[^\s>]{1,1000}+))"""
)
_BRACKETED = re.compile(r"\[([^\[\]]{1,300}+)\]")
_REFERENCE_LINK = re.compile(r"\[([^\[\]]{1,300}+)\]\[([^\[\]]{0,300}+)\]")
_CODE = re.compile(r"`[^`]++`")
_WEB = re.compile(r"(?:https?:|mailto:|//)\S*+", re.IGNORECASE)
_WORD_BREAK = re.compile(r"""[\s`"'<>\[\]|=,;“”‘’—–：，]|\*\*""")
_FILE_NAME = re.compile(r"[(_*]*+([^*]+?\.(?:md|markdown|mdc))(?![^\W_])", re.IGNORECASE)
_ATTACHMENT = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|pdf|mp[34]|mov|canvas|base)\Z", re.I)
_SET_OFF = re.compile(r"`([^`]{1,200}+)`|\*\*([^*]{1,200}+)\*\*|(?<![\w./-])[\w.-]++:(\w[\w/-]*+)")
_LABEL_END = re.compile(r" - |[—–:：|(]")


@dataclass
class Entry:
    """A list item, table row, paragraph, heading or code block, with all the lines it wraps to."""

    kind: Literal["item", "links", "text", "heading", "code"]
    margin: int
    lines: list[int]
    text: str  # on one line, without the item's marker

    @property
    def starts_with_link(self) -> bool:
        return self.kind in ("item", "links") and bool(_LINK_START.match(self.text))


class Reference(NamedTuple):
    target: str
    # path: a link's address; name: of a wikilink; mention: a file's name among words
    # label: whatever else would be a record's name, if there were such a record
    kind: Literal["path", "name", "mention", "label"]


def entries_in(lines: Sequence[str]) -> list[Entry]:
    entries: list[Entry] = []
    words: list[list[str]] = []
    is_open = in_fence = False
    for number, line in enumerate(lines):
        margin = _margin(line)
        text = line[margin:].strip()
        if not text:
            is_open = in_fence
            continue
        new = None if in_fence else _entry_at(text, margin, entries[-1] if is_open else None)
        if new:
            entries.append(new)
            words.append([])
        entries[-1].lines.append(number)
        words[-1].append(new.text if new else text)
        in_fence ^= bool(_FENCE.match(text))
        is_open = in_fence or entries[-1].kind not in ("heading", "code")
    for entry, parts in zip(entries, words, strict=True):
        entry.text = " ".join(parts)
    return entries


def definitions_in(entries: Sequence[Entry]) -> dict[str, str]:
    """The address of each label, as in `[label]: address`."""
    found = (_DEFINITION.match(entry.text) for entry in entries)
    return {each[1].lower(): each[2] or each[3] for each in found if each}


def references_in(entry: Entry, definitions: Mapping[str, str]) -> Iterator[Reference]:
    text = entry.text
    outside_code = "" if entry.kind == "code" else _CODE.sub("", text)
    for link in _LINK.finditer(text):
        if link["wiki"]:
            name = re.split(r"\\?\||[#^]", link["wiki"])[0].strip()
            # In code, as in `[[ -f x ]]`, it is likely no record.
            is_sure = link[0] in outside_code and not _ATTACHMENT.search(name)
            yield Reference(name, "name" if is_sure and name else "label")
        else:
            yield _addressed(link["angled"] or link["plain"] or link["quoted"] or link["bare"])
    rest = _LINK.sub("] ", text)
    for label in _BRACKETED.findall(rest):
        if label.lower() in definitions:
            yield _addressed(definitions[label.lower()])
    first = _REFERENCE_LINK.search(text) if entry.starts_with_link else None
    if first and (first[2] or first[1]).lower() not in definitions:
        yield Reference(first[2] or first[1], "name")
    # After a link, a file's name is part of what is said about it, and mostly one of the project's.
    is_described = entry.starts_with_link and bool(_LINK.search(text[:1000]))
    for word in _WORD_BREAK.split(_WEB.sub(" ", rest.replace("file://", ""))):
        if found := _FILE_NAME.match(word):
            yield Reference(unquote(found[1]), "label" if is_described else "mention")
    if entry.kind != "code" and not _LINK.search(text[:1000]):
        yield from (Reference(label, "label") for label in _labels_in(entry))


def _labels_in(entry: Entry) -> Iterator[str]:
    """What stands out as a name: its first words, a table's cells, code, bold text and ids."""
    for cell in entry.text.split("|"):
        yield _LABEL_END.split(cell, 1)[0].strip(" #*_`\"'[]")
    for found in _SET_OFF.finditer(entry.text):
        yield found[1] or found[2] or found[3]


def _margin(line: str) -> int:
    quoting = _QUOTING.match(line)
    return quoting.end() if quoting else 0


def _entry_at(text: str, margin: int, above: Entry | None) -> Entry | None:
    """The entry that starts with this line. `None` if the one right above goes on."""
    if _FENCE.match(text):
        return Entry("code", margin, [], text)
    if _HEADING.match(text):
        return Entry("heading", margin, [], text)
    if marker := _ITEM.match(text):
        return Entry("item", margin, [], text[marker.end() :])
    if _LINK_START.match(text) and (above is None or above.kind == "links"):
        return Entry("links", margin, [], text)
    if _DEFINITION.match(text):
        return Entry("links", margin, [], text)
    return None if above else Entry("text", margin, [], text)


def _addressed(address: str) -> Reference:
    address = re.split(r"""\s["']""", html.unescape(address))[0].strip()
    if _WEB.match(address):
        return Reference("", "label")
    if re.match(r"(?!file:)[a-zA-Z][\w+.-]++:", address):  # such as an editor's own scheme
        return Reference(unquote(re.split("[=/]", address)[-1]), "label")
    path = unquote(re.split("[#?]", re.sub("^file:(?://)?", "", address))[0])
    path = re.sub(r"\\(?=\W|_)", "", path).replace("\\", "/")
    if not path or path.endswith("/") or _is_other_file(path):
        return Reference(path, "label")
    return Reference(path, "path")


def _is_other_file(name: str) -> bool:
    return bool(re.search(r"\.\w{1,8}(?::\d+)?\Z", name)) and not is_markdown(name)

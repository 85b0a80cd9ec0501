"""The links that a record makes to others."""

import re
from urllib.parse import unquote

from memd.records.files import is_markdown
from memd.records.prose import prose_of

# A letter of an address takes up to twelve characters, as in `%E0%A4%95`.
_LINK = re.compile(
    r"\[\[(?P<wiki>[^\[\]\n]{1,300})\]\]"
    r"|\]\((?:<(?P<angled>[^<>\n]{1,1000}+)>|(?P<plain>(?:[^()\n]|\([^()\n]*+\)){1,1000}+))\)"
)
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
_ATTACHMENT = re.compile(r"\.(png|jpe?g|gif|svg|webp|pdf|mp[34]|base|canvas)$", re.I)


def links_in(text: str) -> tuple[str, ...]:
    """The targets of `[[wikilinks]]` and of relative links to markdown files, outside code."""
    if "[[" not in text and "](" not in text:
        return ()
    targets = map(_target, _LINK.finditer(prose_of(text)))
    return tuple(dict.fromkeys(filter(None, targets)))


def wiki_target(inside: str) -> str:
    """What stands between the brackets, without a heading or a label."""
    return re.split(r"\\?\||#", inside)[0].strip()


def _target(link: re.Match[str]) -> str:
    if link["wiki"]:
        name = wiki_target(link["wiki"])
        return "" if _ATTACHMENT.search(name) else name
    address = link["angled"] or re.sub(r"""\s["'].*""", "", link["plain"])
    file = unquote(address.partition("#")[0].strip())
    return file if is_markdown(file) and not _SCHEME.match(file) else ""

"""The links that a record makes to others."""

import re
from urllib.parse import unquote

from memd.records.files import is_markdown

_CODE = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|`[^`\n]+`", re.M | re.S)
_LINK = re.compile(
    r"\[\[(?P<wiki>[^\[\]\n]{1,300})\]\]"
    r"|\]\((?:<(?P<angled>[^<>\n]{1,300})>|(?P<plain>(?:[^()\n]|\([^()\n]*\)){1,300}))\)"
)
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
_ATTACHMENT = re.compile(r"\.(png|jpe?g|gif|svg|webp|pdf|mp[34]|base|canvas)$", re.I)


def links_in(text: str) -> tuple[str, ...]:
    """The targets of `[[wikilinks]]` and of relative links to markdown files, outside code."""
    if "[[" not in text and "](" not in text:
        return ()
    targets = map(_target, _LINK.finditer(_CODE.sub("", text)))
    return tuple(dict.fromkeys(filter(None, targets)))


def wiki_target(inside: str) -> str:
    """What stands between the brackets, without a heading or a label."""
    return re.split(r"\\?\||#", inside)[0].strip()


def _target(link: re.Match[str]) -> str:
    if link["wiki"]:
        name = wiki_target(link["wiki"])
        return "" if _ATTACHMENT.search(name) else name
    address = link["angled"] or re.sub(r"""\s+["'].*""", "", link["plain"])
    file = unquote(address.partition("#")[0].strip())
    return file if is_markdown(file) and not _SCHEME.match(file) else ""

"""A record's text as HTML. A teammate wrote it, so it brings no HTML, script or image along."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from memd.api.records import Link
from memd.invisible import revealed
from memd.records.links import wiki_target
from memd.ui.templating import address

_MAX_CHARACTERS = 200_000  # a longer text would take seconds
_WIKILINK = re.compile(r"!?\[\[([^\[\]\n]{1,300})\]\]")
_ELSEWHERE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_CHECKBOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


def rendered(body: str, links: Sequence[Link]) -> Markup:
    """`links` says which record each link's target is."""
    if len(body) > _MAX_CHARACTERS:
        return Markup('<pre class="plain">{}</pre>').format(revealed(body))
    html = _PARSER.render(body, {"ids": {link["target"]: link["id"] for link in links}})
    return Markup(revealed(html, "&lt;U+{:04X}&gt;"))  # last, since `&#x202E;` makes one too


def _wikilink(state: StateInline, silent: bool) -> bool:
    found = _WIKILINK.match(state.src, state.pos, state.posMax)
    if found and not silent:
        state.push("link_open", "a", 1).meta["target"] = wiki_target(found[1])
        state.push("text", "", 0).content = found[1].rpartition("|")[2]
        state.push("link_close", "a", -1)
    if found:
        state.pos = found.end()
    return bool(found)


def _adjust(state: StateCore) -> None:
    for place, token in enumerate(state.tokens):
        if token.type in ("heading_open", "heading_close"):  # the record's name is the first level
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
        elif style := token.attrs.pop("style", None):  # of a cell; the page's policy forbids it
            token.attrs["class"] = str(style).rpartition(":")[2]
        elif token.children:
            first = token.children[0]
            if place >= 2 and state.tokens[place - 2].type == "list_item_open":
                box = _CHECKBOXES.get(first.content[:4]) if first.type == "text" else None
                first.content = box + first.content[4:] if box else first.content
            _keep_labelled_lines(token.children)
            token.children = _with_safe_links(token.children, state.env["ids"])


def _keep_labelled_lines(tokens: list[Token]) -> None:
    """Agents write `**Why:** …` on a line of its own, with no empty line before it."""
    written = [token for token in tokens if token.type != "text" or token.content]
    for end, opening, label in zip(written, written[1:], written[2:], strict=False):
        if end.type == "softbreak" and opening.type == "strong_open" and label.content[-1:] == ":":
            end.type = "hardbreak"


def _with_safe_links(tokens: list[Token], ids: dict[str, str | None]) -> list[Token]:
    safe: list[Token] = []
    open_tags: list[str] = []
    for token in tokens:
        if token.type == "link_open":
            safe.append(_opening(str(token.attrs.get("href", "")), token.meta.get("target"), ids))
            open_tags.append(safe[-1].tag)
        elif token.type == "link_close":
            safe.append(Token("link_close", open_tags.pop(), -1))
        elif token.type == "image":
            label = Token("text", "", 0, content=f"[Image: {token.content or 'not loaded'}]")
            if open_tags:
                safe.append(label)
            else:
                link = _opening(str(token.attrs["src"]), None, ids)
                safe += [link, label, Token("link_close", link.tag, -1)]
        else:
            safe.append(token)
    return safe


def _opening(href: str, name: str | None, ids: dict[str, str | None]) -> Token:
    """No address of a record's own may lead into the page, where it would bring the secret."""
    target = unquote(href.partition("#")[0]).strip() if name is None else name
    attributes: dict[str, Any]
    if _ELSEWHERE.match(href):
        attributes = {"href": href, "title": href, "rel": "noreferrer", "target": "_blank"}
    elif id := ids.get(target):
        attributes = {"href": address("record", id=id)}
    else:
        title = f"This leads to no record: {target or href}"
        return Token("link_open", "span", 1, attrs={"class": "dead", "title": title})
    return Token("link_open", "a", 1, attrs=attributes)


_PARSER = MarkdownIt("js-default", {"html": False})
_PARSER.inline.ruler.before("link", "wikilink", _wikilink)
_PARSER.core.ruler.push("adjust", _adjust)

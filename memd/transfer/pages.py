"""HTML as markdown, at a cost that grows no faster than the page."""

import re
import sys
from collections import Counter
from collections.abc import Callable
from urllib.parse import urljoin, urlsplit

from bs4 import Tag
from markdownify import MarkdownConverter

from memd.errors import TooLarge
from memd.records.files import MAX_RECORD_BYTES
from memd.transfer import exponents, listings
from memd.transfer.markup import MAX_DEPTH, discard, tree_of

_MAX_COLUMNS = 1000  # of one cell, as in markdownify
_CALLS_A_LEVEL = 3  # markdownify recurses
_NO_CONTENT = {
    "script", "style", "noscript", "template", "svg", "iframe", "nav", "button", "select", "title",
}  # fmt: skip


def from_html(text: str, url: str) -> tuple[str, str]:
    """Its title and its text. `url` is what its links are relative to."""
    page = tree_of(text)
    exponents.spell_out(page)
    heading = page.title or page.h1
    title = heading.get_text() if heading else ""
    for clutter in reversed(page.find_all(_is_clutter)):
        discard(clutter)
    listings.remove_gutters(page)
    main = page.find(lambda tag: tag.name == "main" or tag.get("role") == "main")
    content = main if main and main.get_text().strip() else page
    calls = sys.getrecursionlimit()
    sys.setrecursionlimit(calls + _CALLS_A_LEVEL * MAX_DEPTH)
    try:
        return title, _Converter(url).convert_soup(content).strip()
    finally:
        sys.setrecursionlimit(calls)


def _is_clutter(tag: Tag) -> bool:
    return (
        tag.name in _NO_CONTENT
        or tag.get("role") == "navigation"
        or tag.get("hidden") not in (None, "until-found")
        or (tag.name == "a" and "headerlink" in tag.get_attribute_list("class"))
        or "katex-html" in tag.get_attribute_list("class")  # a drawing of the formula beside it
        or (tag.name == "img" and str(tag.get("src")).startswith("data:"))
    )


class _Converter(MarkdownConverter):
    """markdownify's own methods look through a whole list or table for each item or row."""

    def __init__(self, url: str) -> None:
        super().__init__(
            heading_style="ATX",
            bullets="-",
            escape_underscores=False,  # `load_config` must stay one word to be found
        )
        self._url = url
        self._seen: Counter[int] = Counter()  # items and rows, by their list's or table's id
        self._added = 0  # characters of markup

    def get_conv_fn(self, tag_name: str) -> Callable[..., str] | None:
        convert = super().get_conv_fn(tag_name)  # type: ignore[misc]  # its stubs lack this

        def counted(tag: Tag, text: str, parent_tags: set[str]) -> str:
            """A few bytes can ask for a thousand columns, or for a long address again."""
            if key := {"a": "href", "img": "src"}.get(tag_name):
                self._make_absolute(tag, key)
            markdown: str = convert(tag, text, parent_tags=parent_tags)
            self._added += len(markdown) - len(text)
            if self._added > MAX_RECORD_BYTES:
                raise TooLarge(f"is over the limit of {MAX_RECORD_BYTES >> 20} MiB as markdown")
            return markdown

        return counted if convert else None

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        bullet = "- "
        if el.parent and el.parent.name == "ol":
            bullet = f"{_number(el.parent, 'start') + self._seen[id(el.parent)]}. "
            self._seen[id(el.parent)] += 1
        indented = re.sub(r"\n(?!\n)", "\n" + " " * len(bullet), text.strip())
        return f"{bullet}{indented}\n" if indented else "\n"

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "pre" in parent_tags:
            return ""  # the outer one reads it
        code = listings.code_in(el).rstrip()
        code = code[code.rfind("\n", 0, len(code) - len(code.lstrip())) + 1 :]
        fence = "`" * max((len(run) + 1 for run in re.findall("```+", code)), default=3)
        return f"\n\n{fence}{_language_of(el)}\n{code}\n{fence}\n\n" if code else ""

    def convert_tr(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        table = next((parent for parent in el.parents if parent.name == "table"), None)
        self._seen[id(table)] += 1
        if self._seen[id(table)] > 1:
            return f"|{text}\n"
        cells = el.find_all(["td", "th"])
        columns = sum(min(_number(cell, "colspan"), _MAX_COLUMNS) or 1 for cell in cells)
        rule = "|" + " --- |" * columns
        if "thead" in parent_tags or all(cell.name == "th" for cell in cells):
            return f"|{text}\n{rule}\n"
        return f"|{'  |' * columns}\n{rule}\n|{text}\n"  # markdown has no table without a head

    def _make_absolute(self, tag: Tag, key: str) -> None:
        if tag.has_attr(key):
            tag[key] = _target(self._url, str(tag[key]))


def _number(tag: Tag, key: str) -> int:
    value = str(tag.get(key))
    return int(value) if re.fullmatch(r"[0-9]{1,9}", value) else 1


def _target(base: str, link: str) -> str:
    try:
        target = urljoin(base, link.strip())
        return "" if urlsplit(target).scheme in ("javascript", "data") else target
    except ValueError:
        return ""


def _language_of(block: Tag) -> str:
    classes = (
        name for tag in (block, block.code) if tag for name in tag.get_attribute_list("class")
    )
    return next((name[9:] for name in classes if re.fullmatch(r"language-[\w+#-]+", name)), "")

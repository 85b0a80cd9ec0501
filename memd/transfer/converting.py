"""Turns a document into markdown."""

import re
import warnings
from urllib.parse import urljoin, urlsplit

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector

from memd.errors import InvalidInput
from memd.records.encoding import decode, with_newlines
from memd.transfer.fetching import Document

_HTML_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(?:!doctype html|html|head|body)", re.I | re.S
)
_NO_TEXT_TYPES = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip")
_NO_CONTENT = (
    "script, style, noscript, template, svg, iframe, nav, button, select, title, "
    "[role=navigation], [hidden]:not([hidden=until-found]), a.headerlink, img[src^='data:']"
)


def converted(document: Document) -> tuple[str, str]:
    """Its title, if it names one, and its text."""
    charset = document.charset or EncodingDetector.find_declared_encoding(document.data, True)
    text = with_newlines(decode(document.data, charset).text)
    if "\0" in text or text.startswith("%PDF") or document.media_type.startswith(_NO_TEXT_TYPES):
        raise InvalidInput(f"{document.source} is not HTML, markdown or text. Convert it first.")
    return _from_html(text, document.url) if _is_html(document, text) else ("", text)


def _is_html(document: Document, text: str) -> bool:
    if document.media_type.startswith("text/") or "html" in document.media_type:
        return "html" in document.media_type
    name = document.source.lower()
    if name.endswith((".md", ".markdown", ".txt")):
        return False
    return name.endswith((".html", ".htm", ".xhtml")) or bool(_HTML_START.match(text[:4096]))


def _from_html(text: str, url: str) -> tuple[str, str]:
    from markdownify import MarkdownConverter

    with warnings.catch_warnings(action="ignore"):  # about markup that looks like XML or a URL
        page = BeautifulSoup(text, "html.parser")
    heading = page.title or page.h1
    title = heading.get_text() if heading else ""
    for clutter in page.select(_NO_CONTENT):
        clutter.extract()
    mains = page.select("main, [role=main]")
    content = mains[0] if mains and mains[0].get_text().strip() else page
    for tag, key in (("a", "href"), ("img", "src")):
        for link in content.select(f"{tag}[{key}]"):
            link[key] = _target(url, str(link[key]))
    converter = MarkdownConverter(
        heading_style="ATX",
        bullets="-",
        escape_underscores=False,  # `load_config` must stay one word to be found
        code_language_callback=_language_of,
    )
    try:
        body = converter.convert_soup(content)
    except RecursionError:  # hundreds of tags that were never closed
        body = content.get_text("\n")
    return title, body.strip()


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

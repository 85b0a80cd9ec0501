"""Turns a document into markdown. This runs in the client, on its main thread."""

import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding

from memd.errors import InvalidInput, TooLarge
from memd.records.encoding import decode, with_newlines
from memd.transfer.fetching import Document
from memd.transfer.pages import from_html

_HTML_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(?:!doctype html|html|head|body)", re.I | re.S
)
_NO_TEXT_TYPES = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip")
_MAX_CPU_SECONDS = 15
_REPEAT_SECONDS = 0.1


def converted(document: Document) -> tuple[str, str]:
    """Its title, if it names one, and its text."""
    try:
        with _within(_MAX_CPU_SECONDS):
            return _converted(document)
    except TooLarge as limit:
        raise TooLarge(f"{document.source} {limit}. Ingest a part.") from None


@contextmanager
def _within(seconds: float) -> Iterator[None]:
    """On some broken markup, the parsers' time grows with the square of its size."""

    def give_up(*_: object) -> None:
        raise TooLarge(f"takes over the limit of {seconds:g} s to convert")

    before = signal.signal(signal.SIGPROF, give_up)
    # It repeats, since Python drops an exception that is raised inside a finalizer.
    signal.setitimer(signal.ITIMER_PROF, seconds, _REPEAT_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def _converted(document: Document) -> tuple[str, str]:
    text = decode(document.data).text
    is_html = _is_html(document, text)
    # In markdown and plain text, a `<meta>` is an example and declares nothing.
    if http_content_type_encoding(document.content_type) or (
        is_html and html_body_declared_encoding(document.data)
    ):
        _, text = html_to_unicode(document.content_type, document.data)
    text = with_newlines(text)
    if "\0" in text or text.startswith("%PDF") or document.media_type.startswith(_NO_TEXT_TYPES):
        raise InvalidInput(
            f"{document.source} is not HTML, markdown or text. Convert it to UTF-8 text first."
        )
    return from_html(text, document.url) if is_html else ("", text)


def _is_html(document: Document, text: str) -> bool:
    if document.media_type.startswith("text/") or "html" in document.media_type:
        return "html" in document.media_type
    name = document.source.lower()
    if name.endswith((".md", ".markdown", ".txt")):
        return False
    return name.endswith((".html", ".htm", ".xhtml")) or bool(_HTML_START.match(text[:4096]))

"""HTML as a tree of bounded size and depth."""

import warnings

from bs4 import BeautifulSoup, Tag
from bs4.builder._htmlparser import BeautifulSoupHTMLParser, HTMLParserTreeBuilder

from memd.errors import InvalidInput, TooLarge

_MAX_TAGS = 250_000  # each takes up to a kilobyte of memory
MAX_DEPTH = 2500  # old pages leave a tag open on each line
BLOCKS = {
    "article", "blockquote", "caption", "dd", "div", "dl", "dt", "figcaption", "figure", "h1", "h2",
    "h3", "h4", "h5", "h6", "hr", "li", "ol", "p", "pre", "section", "table", "tr", "ul",
}  # fmt: skip
# The end tags that a page may leave out before each of these.
_ENDED_BY = {
    "p": {"p"},
    "li": {"p", "li"},
    "dt": {"p", "dt", "dd"},
    "dd": {"p", "dt", "dd"},
    "td": {"p", "td", "th"},
    "th": {"p", "td", "th"},
    "tr": {"p", "td", "th", "tr"},
    "tbody": {"p", "td", "th", "tr", "thead", "tbody"},
}


def tree_of(text: str) -> BeautifulSoup:
    if text.count("<") > _MAX_TAGS:
        raise TooLarge(f"is over the limit of {_MAX_TAGS:,} tags")
    # From each tag that is never finished, the parser would search to the end again.
    finished = text.rfind(">") + 1
    text = text[:finished] + text[finished:].replace("<", "&lt;")
    with warnings.catch_warnings(action="ignore"):  # about markup that looks like XML or a URL
        return BeautifulSoup(text, builder=_Builder)


def discard(tag: Tag) -> None:
    tag.clear()  # to take it out, bs4 would search all its siblings
    tag.name, tag.attrs = "script", {}


class _Parser(BeautifulSoupHTMLParser):
    def handle_starttag(
        self, tag: str, attrs: list[tuple[str, str | None]], handle_empty_element: bool = True
    ) -> None:
        around = self.soup.tagStack
        while around[-1].name in _ENDED_BY.get(tag, ()):
            self.handle_endtag(around[-1].name)
        if len(around) > MAX_DEPTH:
            raise TooLarge(f"is over the limit of {MAX_DEPTH:,} tags inside each other")
        super().handle_starttag(tag, attrs, handle_empty_element)
        # bs4 lists every `<br>` and `<img>` here, and searches the list at each end tag.
        self.already_closed_empty_element.clear()


class _Builder(HTMLParserTreeBuilder):
    def feed(self, markup: str | bytes, *_: object, **__: object) -> None:
        assert self.soup is not None and isinstance(markup, str)
        parser = _Parser(self.soup, convert_charrefs=False)
        try:
            parser.feed(markup)
            parser.close()
        except AssertionError as error:  # how Python's parser rejects a `<![` that it does not know
            raise InvalidInput(f"The page's HTML cannot be read: {error}.") from None

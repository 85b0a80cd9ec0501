"""Turns text into index terms, alike for records, code and queries.

Words are folded, and stemmed as their script suggests. An identifier gives its parts and itself
without separators, so `load_config` meets `loadConfig` and "config". Scripts without spaces give
characters and pairs.
"""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterator

import tantivy

from memd.invisible import INVISIBLE

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_TOKEN = re.compile(
    rf"(?P<unspaced>[{_UNSPACED}]+)"
    r"|(?P<version>(?<![^\Wv])v?\d+(?:\.\d+)+)"
    r"|(?P<language>\b[a-zA-Z](?:\+\+|#(?!\w)))"
    rf"|(?P<word>{_LETTER}+(?:[-_]+{_LETTER}+)*)"
    r"|(?P<symbol>[\u2600-\u27bf\U0001f300-\U0001faff])"
)
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z0-9]+")
_BOUNDARY = re.compile(r"[-_]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CLITIC = re.compile(r"(?<=\w)['’](?:s|re|ve|ll|d|m)\b|(?<=n)['’](?=t\b)", re.IGNORECASE)
_NAMED_VERSION = re.compile(r"(?<![a-zA-Z])([a-zA-Z]{2,})[-_]?(\d+(?:\.\d+)+)")  # python3.11
_NUMBERED = re.compile(r"\b([^\W\d]{3,}+)\d{1,3}\b")  # utf8, but not s3 or a short hash
_WITH_INITIAL = re.compile(r"(?<![A-Z])[A-Z]{2}[a-z]{2,}\d*")  # the OAuth2 of OAuth2Client
_DIGIT_OR_INITIAL = re.compile(r"[0-9](?<=[^\W\d].)|[A-Z][A-Z][a-z]")
# With the vowel marks of Hebrew and Arabic, which people seldom type. Russian endings need the й.
_UNREAD = re.compile(
    rf"[\u0300-\u036f\u05b0-\u05bd\u05c1\u05c2\u0640\u064b-\u0655{INVISIBLE}](?<![иИ]\u0306)"
)
_PLAIN_LETTERS = {
    ord(letter): plain
    for letter, plain in zip(
        "øØłŁđĐı\u2010\u2011œŒæÆ", [*"oOlLdDi--", "oe", "oe", "ae", "ae"], strict=True
    )
}
_LANGUAGES = {"ARABIC": "arabic", "CYRILLIC": "russian", "GREEK": "greek", "TAMIL": "tamil"}
_MAX_NORMALISED = 500  # characters at once, since a run of marks is sorted in quadratic time
_MAX_TERM = 100
_MAX_REMEMBERED = 50_000

STOP_WORDS = """
a about all also am an and any are as at be been being but by can could did do does for from had
has have having he her hers him his how i if in into is it its just me might my of on or our please
she should so some than that the their them then there these they this those to us was we were what
when where which while who whom whose why will with would you your
"""


class _Memo(dict[str, str]):
    """Most words repeat, so analysing a text is mostly one look-up a word."""

    def __init__(self, analyse: Callable[[str], Iterator[str]]) -> None:
        self._analyse = analyse

    def __missing__(self, chunk: str) -> str:
        terms = " ".join(term[:_MAX_TERM] for term in self._analyse(chunk))
        if len(chunk) < _MAX_TERM:
            if len(self) > _MAX_REMEMBERED:
                self.clear()
            self[chunk] = terms
        return terms


def analyse(text: str) -> str:
    """The terms that find a text, with spaces between them."""
    return " ".join(map(_indexed.__getitem__, text.split()))


def indexed_terms(text: str) -> list[str]:
    """More than `terms_of`: "ipv" finds `IPv4`, but a query for `IPv6` must not."""
    return analyse(text).split()


def terms_of(text: str) -> list[str]:
    """What a text says or asks for, in order."""
    return " ".join(map(_said.__getitem__, text.split())).split()


def telling_terms(text: str) -> list[str]:
    """The terms that say what a text is about: no stop words, unless it has nothing else."""
    terms = terms_of(text)
    return [term for term in terms if term not in STOP_TERMS] or terms


def spelling(term: str) -> str:
    """What a term's words usually start with. Finding that is far cheaper than analysing a text."""
    return term[:-1] if len(term) > 3 and term.endswith("i") else term  # "retri" is "retry"


def tag_term(tag: str) -> str:
    """A term that only the records with this tag hold."""
    return _marked("#", tag)


def anchor_term(anchor: str) -> str:
    """A term that only the records hold that name this file or symbol."""
    return _marked("@", anchor[-_MAX_TERM:])


def scope_term(base: str) -> str:
    """A term that only the records hold whose `paths` start with this path."""
    return _marked("/", base)


def _marked(mark: str, text: str) -> str:
    return mark + "_".join(text.split())[:_MAX_TERM]


def _with_bare_names(chunk: str) -> Iterator[str]:
    if not _DIGIT_OR_INITIAL.search(chunk):
        return _analyse(chunk)
    terms = [*_analyse(chunk)]
    names = {*map(_stem, _WITH_INITIAL.findall(chunk))}
    names.update(map(_stem, _NUMBERED.findall(" ".join((*terms, *names)))))
    return iter([*terms, *sorted(names.difference(terms))])


def _analyse(chunk: str) -> Iterator[str]:
    if _PLAIN_WORD.fullmatch(chunk):
        yield _stem(chunk)
        return
    if not (chunk.isascii() and chunk.isprintable()):
        starts = range(0, len(chunk), _MAX_NORMALISED)
        chunk = "".join(_folded(chunk[start : start + _MAX_NORMALISED]) for start in starts)
    if "'" in chunk or "’" in chunk:
        chunk = _CLITIC.sub("", chunk)
    for token in _TOKEN.finditer(chunk):
        text = token[0]
        if token.lastgroup == "word":
            parts = _BOUNDARY.split(text)
            yield from map(_stem, parts)
            if len(parts) > 1:
                yield _stem("".join(parts))
        elif token.lastgroup == "unspaced":
            yield from text
            yield from map(str.__add__, text, text[1:])
        elif token.lastgroup == "version":
            yield from _versions(text.lstrip("v"))
        else:
            yield text.lower()
    if "." in chunk:
        for name, version in _NAMED_VERSION.findall(chunk):
            yield _stem(name)
            yield from _versions(version)


def _folded(text: str) -> str:
    bare = _UNREAD.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def _versions(version: str) -> Iterator[str]:
    """`3.12.4` is also a `3.12` and a `3`."""
    numbers = version.split(".", 5)
    return (".".join(numbers[:end]) for end in range(1, len(numbers) + 1))


def _stem(word: str) -> str:
    return _stem_of_short(word[:_MAX_TERM])


@functools.lru_cache(maxsize=20_000)
def _stem_of_short(word: str) -> str:
    word = word.casefold()
    if word[-1].isdigit():
        return word
    script = "" if word.isascii() else unicodedata.name(word[-1], "").partition(" ")[0]
    return _stemmer(_LANGUAGES.get(script, "english")).analyze(word)[0] or word


@functools.cache
def _stemmer(language: str) -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
    return builder.filter(tantivy.Filter.stemmer(language)).build()


_said, _indexed = _Memo(_analyse), _Memo(_with_bare_names)
STOP_TERMS = frozenset(terms_of(STOP_WORDS))

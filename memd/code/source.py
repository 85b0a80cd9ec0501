"""A file of a code root, made ready for the index. All of it is pure."""

import re
from bisect import bisect_left
from collections.abc import Sequence

import msgspec

from memd.code import notebooks
from memd.code.chunks import chunks_of
from memd.code.gists import gists_of
from memd.code.imports import imports_of
from memd.code.languages import language_of, suffix_of
from memd.code.outline import Definition, outline
from memd.records.blobs import MARK, without_blobs
from memd.records.encoding import decode, with_newlines
from memd.search.passages import Analysed, Passage, Piece, analysed, digest_of, packed
from memd.search.terms import analyse

FORMAT = 3  # raise it when chunks, gists, imports or `Source` change
_MAX_BYTES = 2**20
_MAX_NOTEBOOK_BYTES = 32 * 2**20  # nearly all of it is plots
PROSE_SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".txt", ".adoc", ".org", ".tex")
_MINIFIED_LINE = 1000
# Bytes as escapes or as a list of numbers, and the outline of an inline SVG.
_NUMBERS = re.compile(
    rf"(?:(?<=[\"'`{{\[(])|^)[-\d ,.\\a-fhlmqstvxz]{{{_MINIFIED_LINE},}}+", re.I | re.M
)
_PUNCTUATION = rb"""!"$%&'()*,./:;<=>?@[\]^`{|}~"""
_NO_PUNCTUATION = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_GENERATED = re.compile(r"@generated|\bgenerated\b.*\bdo not (?:edit|modify)", re.I | re.S)


class Source(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """All that memd keeps in memory of a file. One that is skipped has nothing."""

    symbols: tuple[str, ...] = ()  # of each passage
    defines: dict[str, int] = {}  # symbols, variables among them, and the passages they start in
    imports: tuple[str, ...] = ()
    generated: bool = False


SKIPPED = Source(), analysed("", [])


def definition_term(name: str) -> str:
    """A term that only the passages that define this name hold."""
    return "=" + "".join(name.lower().split())


def max_bytes(file: str) -> int:
    return _MAX_NOTEBOOK_BYTES if suffix_of(file) == notebooks.SUFFIX else _MAX_BYTES


def prepared(
    file: str, data: bytes, parse: bool = True, is_aside: bool = False
) -> tuple[Source, Analysed]:
    """Without `parse`, source code is cut like any other text. An aside gets a single vector."""
    text = _written_part(with_newlines(decode(data).text), suffix_of(file))
    if not text or len(text) > _MAX_BYTES:
        return SKIPPED
    language = language_of(file, text) if parse else None
    definitions = outline(text, language) if language else []
    passages = chunks_of(text, definitions)
    if not passages:
        return SKIPPED
    terms = [_terms_in(passage.content) for passage in passages]
    terms[0] += " " + analyse(file)  # searched, but not embedded: a rename costs no vector
    whole = " ".join(terms)
    defines = _places(definitions, passages)
    for symbol, number in defines.items():
        terms[number] += " " + definition_term(symbol.rpartition(".")[2])
    source = Source(
        tuple(passage.heading for passage in passages),
        defines,
        imports_of(file, text, language.family) if language else (),
        bool(_GENERATED.search(text[:500])),
    )
    gists = gists_of(passages, defines, language is not None, is_aside or source.generated)
    pieces = [Piece(digest_of(gist), number, 0, len(gist), gist) for number, gist in gists.items()]
    return source, Analysed(whole, passages, terms, packed(pieces))


def _written_part(text: str, suffix: str) -> str:
    """What a person wrote of a file, on the lines where it stands."""
    if "\0" in text:
        return ""
    cells = notebooks.cells_of(text) if suffix == notebooks.SUFFIX else None
    text = without_blobs(text if cells is None else cells, keep_lines=True)
    if cells is not None or suffix in PROSE_SUFFIXES or not _is_minified(text):
        return text
    text = _NUMBERS.sub(MARK, text)
    return "" if _is_minified(text) else text


def _terms_in(code: str) -> str:
    """`analyse` remembers words between spaces. Code's repeat only without their punctuation."""
    return analyse(code.encode().translate(_NO_PUNCTUATION).decode())


def _places(definitions: Sequence[Definition], chunks: Sequence[Passage]) -> dict[str, int]:
    """Of several definitions of a name, the longest: the others are overloads or stand-ins."""
    ends = [chunk.last_line - 1 for chunk in chunks]
    by_size = sorted(definitions, key=lambda d: (not d.is_variable, d.last - d.first))
    return {
        definition.symbol: min(bisect_left(ends, definition.first), len(chunks) - 1)
        for definition in by_size
    }


def _is_minified(text: str) -> bool:
    """Most of it stands in lines that no person wrote."""
    long = sum(size for size in map(len, text.split("\n")) if size > _MINIFIED_LINE)
    return long * 2 > len(text)

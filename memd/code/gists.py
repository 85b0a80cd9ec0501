"""What is embedded of a file: a few words that say what it is, and what each definition is.

The model's time goes by the word, and the keyword index knows all the rest.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from memd.search.passages import Passage

_REMARK_WORDS = 20
_CODE_WORDS = 10
_SUMMARY_WORDS = 32
_READ_CHARACTERS = 2000

_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")
_COMMENTS = r"(?:[ \t]*(?://|\#(?=[\s#])|--[\s-]).*\n?)+|[ \t]*/\*(?s:.*?)(?:\*/|\Z)"
_DOCSTRING = r"[ \t]*[rRuU]?(?P<quotes>\"{3}|'{3})(?P<said>(?s:.*?))(?:(?P=quotes)|\Z)"
_REMARK = re.compile(f"^(?:{_COMMENTS}|{_DOCSTRING})", re.MULTILINE)
_MARKS = re.compile(r"^[ \t]*[-/*#!]+|\*+/|</?summary>|[@\\]brief|[-=*#~_]{3,}", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\n\s*\n|\n\s*[@:>]")
_BOILERPLATE = re.compile(
    r"copyright|licen[cs]e|coding[:=]|noqa|[a-z]lint|type: ignore|@ts-|frozen_string", re.I
)
_DECORATORS = re.compile(r"^[ \t]*(?:@[\w.]+(?:\(.*\))?|#?\[.*\])[ \t]*$", re.MULTILINE)
_PRIVATE = re.compile(r"\s*(?:private|fileprivate)\b")
_KEYWORDS = """
    and args as async await bool boolean class cls const def elif else end export false final fn for
    from fun func function if import in int is kwargs let mut new nil none not null or override pass
    pub public return self static str string struct the this true undefined use val var void
"""
_SAYING_NOTHING = frozenset(_KEYWORDS.split())


def gists_of(
    chunks: Sequence[Passage], defines: Mapping[str, int], is_parsed: bool, is_aside: bool
) -> dict[int, str]:
    """By the number of their chunk. The first one's stands for the file, and is all of an aside."""
    gists = {0: _of_definition(chunks[0]) if chunks[0].heading else _of_file(chunks, is_parsed)}
    for number, chunk in enumerate(() if is_aside else chunks[1:], 1):
        if not is_parsed:
            gists[number] = _opening(chunk.text)
        elif defines.get(chunk.heading) == number and _is_meant_for_others(chunk):
            gists[number] = _of_definition(chunk)
    return {number: gist for number, gist in gists.items() if gist}


def _of_file(chunks: Sequence[Passage], is_parsed: bool) -> str:
    """Its opening remark and what it defines. Its path would make a rename cost a vector."""
    text = chunks[0].text
    if not is_parsed:
        return _opening(text)
    names = " ".join(chunk.heading for chunk in chunks if "." not in chunk.heading)
    remark = next(filter(None, map(_sentence_in, _REMARK.finditer(text))), "")
    words = _distinct(names or _REMARK.sub("", text))
    return " ".join([*remark.split(), *islice(words, _SUMMARY_WORDS)][:_SUMMARY_WORDS])


def _of_definition(chunk: Passage) -> str:
    """Its name in words, and its first sentence or else the first words of its code."""
    name = [*_distinct(chunk.heading)]
    if remark := _remark_on(chunk):
        return f"{' '.join(name)}: {remark}"
    more = (word for word in _distinct(_code_in(chunk)) if word not in name)
    return " ".join([*name, *islice(more, _CODE_WORDS)])


def _is_meant_for_others(chunk: Passage) -> bool:
    is_hidden = any(part.startswith(("_", "#")) for part in chunk.heading.split("."))
    return not (is_hidden or _PRIVATE.match(_code_in(chunk))) or bool(_remark_on(chunk))


def _remark_on(chunk: Passage) -> str:
    """The comment above a definition, or its docstring."""
    for remark in _REMARK.finditer(chunk.text):
        before = _DECORATORS.sub("", _REMARK.sub("", chunk.text[: remark.start()])).strip()
        if before and not (remark["quotes"] and before.endswith(":")):
            break
        if sentence := _sentence_in(remark):
            return sentence
    return ""


def _sentence_in(remark: re.Match[str]) -> str:
    text = _MARKS.sub("", remark["said"] or remark[0]).strip()
    sentence = _SENTENCE_END.split(text, maxsplit=1)[0]
    if _BOILERPLATE.search(sentence) or not _WORD.search(sentence):
        return ""
    return " ".join(sentence.split()[:_REMARK_WORDS])


def _code_in(chunk: Passage) -> str:
    return _DECORATORS.sub("", _REMARK.sub("", chunk.text))


def _opening(text: str) -> str:
    return " ".join(word[0] for word in islice(_WORD.finditer(text), _SUMMARY_WORDS))


def _distinct(code: str) -> Iterator[str]:
    """The words in its names, each once."""
    words = dict.fromkeys(map(str.lower, _WORD.findall(code[:_READ_CHARACTERS])))
    return (word for word in words if len(word) > 1 and word not in _SAYING_NOTHING)

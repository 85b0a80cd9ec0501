"""What a file's path says about it: its name in words, and whether it is the code itself."""

import functools
import re
from typing import NamedTuple

from memd.code.languages import language_of
from memd.code.source import PROSE_SUFFIXES
from memd.search.terms import STOP_TERMS, terms_of

_FOLDER_STAND_INS = {"__init__", "index", "mod"}
_ENDING = re.compile(r"(?:\.(?:d|test|spec))?\.\w+$")
_SEPARATOR = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class Role(NamedTuple):
    """A kind of file that is seldom the answer, unless the query has one of its words."""

    path: re.Pattern[str]
    words: frozenset[str]
    weight: float


def _role(folders: str, names: str, words: str, weight: float) -> Role:
    pattern = rf"(?:^|/)(?:(?i:{folders})/|(?:{names})[^/]*$)"
    return Role(re.compile(pattern), frozenset(terms_of(words)), weight)


_PROSE = "|".join(map(re.escape, PROSE_SUFFIXES))
_ROLES = (
    _role(
        r"(?:[^/]*[-_.])?tests?|[^/]*(?-i:Tests?)|__tests__|__mocks__|specs?|testdata|fixtures|e2e",
        r"tests?[_.]|conftest\.|[^/]*(?:[-_.](?:test|spec)s?|(?:[a-z]|UI)Tests?)\.|[^/]*\.bats$",
        "test spec fixture mock",
        0.5,
    ),
    _role(
        r"_?examples?|samples?|demos?|bench|benches|benchmarks?",
        r"examples?[_.]",
        "example sample demo bench benchmark usage",
        0.6,
    ),
    _role(
        r"docs?|documentation",
        rf"[^/]*(?:{_PROSE})$|LICEN[CS]E|CHANGE",
        "doc documentation readme guide tutorial changelog license licence install",
        0.7,
    ),
    _role(
        r"_?vendor(?:ed)?|third[-_]?party|(?-i:Pods|Carthage)|dist|legacy|deprecated",
        r"[^/]*\.(?:d\.[cm]?ts|pyi|pxd|rbi|(?:[Dd]esigner|g)\.cs)$",
        "vendor dist legacy deprecated stub declaration",
        0.7,
    ),
)
_DATA = re.compile(r"\.(?:json|jsonl|csv|tsv|xml|po|snap|dat)$", re.IGNORECASE)
_ASKED_WEIGHT = 1.1
_DATA_WEIGHT = 0.7
_UNPARSED_WEIGHT = 0.9


class PathFacts(NamedTuple):
    name: tuple[str, ...]  # the terms of its name's words
    folders: tuple[str, ...]  # and of its folders'
    roles: tuple[Role, ...]
    weight: float

    def standing(self, query_terms: set[str]) -> float:
        """The share of its score that the file keeps."""
        if any(role.words & query_terms for role in self.roles):
            return _ASKED_WEIGHT
        return min((role.weight for role in self.roles), default=self.weight)


@functools.lru_cache(maxsize=4096)
def facts_of(file: str) -> PathFacts:
    *folders, name = file.split("/")
    stem = _ENDING.sub("", name) or name
    if stem in _FOLDER_STAND_INS and folders:
        stem = folders.pop()
    weight = _DATA_WEIGHT if _DATA.search(name) else 1 if language_of(name) else _UNPARSED_WEIGHT
    roles = tuple(role for role in _ROLES if role.path.search(file))
    return PathFacts(words_of(stem), words_of(" ".join(folders[-2:])), roles, weight)


@functools.lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """The terms of a name's parts, without the one for the name as a whole."""
    terms = terms_of(_SEPARATOR.sub(" ", name))
    return tuple(dict.fromkeys(term for term in terms if term not in STOP_TERMS))

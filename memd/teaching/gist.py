"""What a rule asks for and what it rules out, so that two wordings of it can be compared.

Vectors cannot do this: "always X" and "never X" are as near as two texts get.
"""

import re
from collections.abc import Iterator

import msgspec

from memd.records.names import digest
from memd.search.terms import STOP_TERMS, terms_of
from memd.teaching import cues
from memd.teaching.clauses import clauses_of

_FILLER_WORDS = """
actually again already always anymore anywhere around avoid default directly each ever every
everywhere favor favour forget fyi here hey im important instead keep make must need no note
now ok only over people prefer project rather remember remind reminder repo rule run said say stick
straight sure team tell thank thing time told use want wrong youre twice
"""
_FILLER = STOP_TERMS.union(terms_of(_FILLER_WORDS))
_SYNONYMS = {"linter": "lint", "formatt": "format", "dep": "depend", "prod": "product"}
_COUNTED_TIMES = re.compile(r" (?:\w+ times|dont forget)(?= )")
_REASON = re.compile(r" ?(?:because|since|otherwise|its|it|theyre|they|thats) ")
_FRONTED = re.compile(r" ?(?:in|for|on|when|whenever|with|if) ")
_DENIES = re.compile(
    r" (?:never|dont|doesnt|shouldnt|mustnt|cant|cannot|wont|avoid|nobody|no (?=\w)|banned"
    r"|forbidden|not (?:allowed|to)|(?:stop|quit)(?= \w+ing)|hate|dislike|off.limits)\b"
)
_TURNS = re.compile(r" (instead of|rather than|not|over|without|before|after|and)(?= )")
_SOURCE = re.compile(r" from ((?:\S+ ){1,4}?)(?:in)?to(?= )")
# A tool may be called `make` or `just`, which are otherwise words of no weight.
_TOOL = re.compile(
    r"\b(?:use|using|prefer|with|not|over|instead of) (?!(?:it|this|that|them|you|me) )([a-z]+)"
    r"(?= (?:for|in|to|here|not|over|instead|rather|when) | *$)"
)
_LANGUAGE_SIGNS = {"++": "plusplus", "#": "sharp"}
_LANGUAGE_SIGN = re.compile(r"(?<=\w)(?:\+\+|#)")
_ALIKE = 0.75  # the share of a longer wording that a shorter one must have


class Clause(msgspec.Struct, frozen=True, array_like=True):
    stance: str  # "for", "against", "before", "after" or "from"
    terms: frozenset[str]


Gist = tuple[Clause, ...]


def gist_of(text: str) -> Gist:
    """Without the reasons that a text gives, and without its words of emphasis."""
    text = _LANGUAGE_SIGN.sub(lambda sign: _LANGUAGE_SIGNS[sign[0]], text)
    plain = _COUNTED_TIMES.sub("", clauses_of(text.replace("\n", "; ")))
    for marker in cues.MARKERS:
        plain = marker.pattern.sub(_without_marker, plain)
    gist: list[Clause] = []
    fronted = ""
    for part in plain.split("|"):
        if _FRONTED.match(part) and not _DENIES.search(part):
            fronted += part  # "in tests, never sleep" is "never sleep in tests"
        elif part.strip() and not (gist and _REASON.match(part)):
            gist += _clauses(fronted + part)
            fronted = ""
    return (*gist, *_clauses(fronted))


def subject_of(gist: Gist) -> frozenset[str]:
    return frozenset(term for clause in gist for term in clause.terms)


def unreadable(gist: Gist, salt: str) -> Gist:
    """It compares as before, with others of the same salt."""
    return tuple(
        Clause(clause.stance, frozenset(digest(f"{salt} {term}", 12) for term in clause.terms))
        for clause in gist
    )


def is_same(one: Gist, other: Gist) -> bool:
    """Whether two say one thing. One may leave out a side, as the "not npm" after "use pnpm"."""
    if len(one) == len(other) > 1 and _sides(one) == _sides(other):
        return set(one) == set(other)  # or else the same words are paired otherwise
    ours, theirs = sorted((_sides(one), _sides(other)), key=len)
    if not ours or ours.keys() - theirs.keys() or opposes(one, other):
        return False
    if (theirs.keys() - ours.keys()) - {"for", "against"}:
        return False
    return all(_nearly_equal(terms, theirs[stance]) for stance, terms in ours.items())


def states(text: Gist, rule: Gist) -> bool:
    """Whether a text says all that a rule does. It may say other things beside."""
    subject = subject_of(rule)
    on_subject = tuple(clause for clause in text if clause.terms & subject)
    return subject <= subject_of(on_subject) and is_same(on_subject, rule)


def opposes(one: Gist, other: Gist) -> bool:
    """Whether one asks for something that the other only rules out."""
    return _rules_out(one, other) or _rules_out(other, one)


def _rules_out(one: Gist, other: Gist) -> bool:
    ours, theirs = _sides(one), _sides(other)
    unwanted = ours.get("against", set()) - ours.get("for", set())
    wanted = theirs.get("for", set()) - theirs.get("against", set())
    return bool(unwanted) and 2 * len(unwanted & wanted) > len(unwanted)


def _nearly_equal(one: set[str], other: set[str]) -> bool:
    fewer, more = sorted((one, other), key=len)
    return fewer <= more and len(fewer) >= _ALIKE * len(more)


def _sides(gist: Gist) -> dict[str, set[str]]:
    sides: dict[str, set[str]] = {}
    for clause in gist:
        sides.setdefault(clause.stance, set()).update(clause.terms)
    return sides


def _without_marker(found: re.Match[str]) -> str:
    """Some markers span the rule itself, as "never … again" does."""
    return found[0] if _DENIES.search(found[0]) else " |"


def _clauses(part: str) -> Iterator[Clause]:
    part, denials = _DENIES.subn(" ", f" {part}")
    tools = set(_TOOL.findall(part))
    sources, part = _SOURCE.findall(part), _SOURCE.sub("", part)
    stance, opposite = ("against", "for") if denials else ("for", "against")
    first, *rest = _TURNS.split(part)
    pieces = [(stance, first)]
    for turn, words in zip(rest[::2], rest[1::2], strict=True):
        stances = {"before": "before", "after": "after", "and": pieces[-1][0]}
        pieces.append((stances.get(turn, opposite), words))
    for stance, words in [*pieces, *(("from", source) for source in sources)]:
        terms = _telling_terms(words)
        terms |= {tool for tool in tools.intersection(words.split()) if not _telling_terms(tool)}
        if terms:
            yield Clause(stance, frozenset(terms))


def _telling_terms(words: str) -> set[str]:
    return {_SYNONYMS.get(term, term) for term in terms_of(words)} - _FILLER

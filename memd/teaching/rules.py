"""Tells a lasting rule or correction in a prompt from a passing remark, by its words alone."""

import re
from typing import NamedTuple

from memd.search.plain_words import STEERING_TERMS
from memd.search.terms import terms_of
from memd.teaching import cues
from memd.teaching.clauses import clauses_of
from memd.teaching.phrases import Cue
from memd.teaching.prose import Said, block_after, sentences_said

_MAX_RULES = 10
_MAX_ITEMS = 20
_MAX_SENTENCES = 3
_SHORT_WORDS = 12  # a marker's own sentence, as "I have told you that before."
_POINTS_BACK = re.compile(
    r"\b(?:do(?:ing|es)?|did|remember|like) (?:that|this|it)\b|^that|\bthere\W*$", re.IGNORECASE
)
_ASIDE = re.compile(r"(?:also|and|btw|by the way|oh|ps|note|fyi|please)\b", re.IGNORECASE)
_GOES_ON = re.compile(
    r"^ \| (?:it|its|they|theyre|that|thats|because|otherwise|except|unless|only|not|we|use)\b"
    r"| instead | exceptions? "
)


class _Weighed(NamedTuple):
    said: Said
    marker: int  # the weights of the three kinds of cue
    form: int
    circumstances: int

    @property
    def weight(self) -> int:
        return self.marker + self.form + self.circumstances


def rules_in(prompt: str) -> list[str]:
    """Each in the person's own words, with the sentences beside it that it needs."""
    read = [(said, clauses_of(said.unquoted)) for said in sentences_said(prompt)]
    has_task = any(cues.SETS_A_TASK.opens(clauses) for _, clauses in read)
    sentences = [_weighed(said, clauses, has_task) for said, clauses in read]
    spans: list[range] = []
    blocks: dict[int, str] = {}
    for position, here in enumerate(sentences):
        if here.weight >= cues.ENOUGH and (block := block_after(here.said.text, prompt)):
            blocks[position] = block
        span = (
            range(position, position + 1) if position in blocks else _rule_at(sentences, position)
        )
        if span and spans and span.start < spans[-1].stop:
            spans[-1] = range(spans[-1].start, max(span.stop, spans[-1].stop))
        elif span:
            spans.append(span)
    texts = [_joined(sentences, span, blocks) for span in spans]
    return [*dict.fromkeys(texts)][:_MAX_RULES]


def _weighed(said: Said, clauses: str, has_task: bool) -> _Weighed:
    if _is_question(said, clauses):
        return _Weighed(said, 0, 0, -cues.ENOUGH)
    marker = max(_weights(cues.MARKERS, clauses), default=0)
    form = max(_weights(cues.FORMS, clauses), default=0)
    circumstances = sum(_weights(cues.CIRCUMSTANCES, clauses))
    if marker < cues.ENOUGH and not cues.UNMISTAKABLE.holds(clauses):
        circumstances += sum(_weights(cues.DOUBTS, clauses))
    if form > 1 and not cues.PARTICULAR.holds(clauses):
        circumstances += 1  # it speaks of things in general
    if has_task and not (marker or _ASIDE.match(said.text) or cues.STEPS_ASIDE.holds(clauses)):
        circumstances -= 2
    return _Weighed(said, marker, form, circumstances)


def _weights(among: tuple[Cue, ...], clauses: str) -> list[int]:
    return [cue.weight for cue in among if cue.holds(clauses)]


def _is_question(said: Said, clauses: str) -> bool:
    asks = said.unquoted.rstrip("!").endswith(("?", "？")) or cues.QUESTION.opens(clauses)
    return asks and not cues.NO_REAL_QUESTION.holds(clauses)


def _rule_at(sentences: list[_Weighed], position: int) -> range | None:
    """The positions of the sentences that make up a rule, if the one at `position` is its heart."""
    here = sentences[position]
    before, after = _beside(sentences, position, -1), _beside(sentences, position, 1)
    if here.said.text.endswith(":") and here.weight >= cues.ENOUGH:
        return _announced(sentences, position)
    if _is_bare_marker(here) or not (here.form or _has_subject(here)):
        return None
    start, stop, weight = position, position + 1, here.weight
    if before and _is_bare_marker(before):
        start, weight = start - 1, weight + before.marker
    elif before and _needs_more(here):
        start -= 1
    if after and _is_bare_marker(after):
        stop, weight = stop + 1, weight + after.marker
    elif after and _needs_more(here):
        stop += 1
    if weight < cues.ENOUGH:
        return None
    while stop - position < _MAX_SENTENCES and _goes_on(_beside(sentences, stop - 1, 1)):
        stop += 1
    return range(start, stop)


def _announced(sentences: list[_Weighed], position: int) -> range | None:
    """After "House rules:", the list or the paragraph that follows."""
    following = sentences[position + 1 : position + 1 + _MAX_ITEMS]
    stop = position + 1
    for each in following:
        first = following[0].said
        if (each.said.paragraph, each.said.is_item) != (first.paragraph, first.is_item):
            break
        stop += 1
    if following or _has_subject(sentences[position]):
        return range(position, stop)
    return None


def _beside(sentences: list[_Weighed], position: int, step: int) -> _Weighed | None:
    if not 0 <= position + step < len(sentences):
        return None
    here, other = sentences[position].said, sentences[position + step].said
    if here.paragraph != other.paragraph or here.is_item or other.is_item:
        return None
    return sentences[position + step]


def _is_bare_marker(sentence: _Weighed) -> bool:
    """Whether it says that something lasts, and not what."""
    is_short = len(sentence.said.text.split()) <= _SHORT_WORDS
    return bool(sentence.marker) and is_short and sentence.form < 2 and not _has_subject(sentence)


def _has_subject(sentence: _Weighed) -> bool:
    rest = clauses_of(sentence.said.text)
    for marker in cues.MARKERS:
        rest = marker.pattern.sub("", rest)
    return not STEERING_TERMS.issuperset(terms_of(rest))


def _goes_on(sentence: _Weighed | None) -> bool:
    """Whether it gives a reason, an exception or what to do instead."""
    return sentence is not None and _GOES_ON.search(clauses_of(sentence.said.unquoted)) is not None


def _needs_more(sentence: _Weighed) -> bool:
    return bool(_POINTS_BACK.search(sentence.said.unquoted)) or not _has_subject(sentence)


def _joined(sentences: list[_Weighed], span: range, blocks: dict[int, str]) -> str:
    text = ""
    for position in span:
        said = sentences[position].said
        text += f"\n- {said.text}" if said.is_item and text else f" {said.text}"
        if position in blocks:
            text += f"\n\n{blocks[position]}\n"
    return text.strip()

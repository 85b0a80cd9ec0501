"""The words of a request that name no subject."""

import functools
import re

import tantivy

from memd.search.terms import STOP_TERMS, terms_of

# What people say to steer an agent, whatever the work is about.
_STEERING_WORDS = """
above actually add after again ahead already alright alternative always amazing another anything
anyway approach ask awesome back bad because before below best better bit both bottom break broke
broken bye cancel cant carry change check cheers clean clear come complicated continue cool correct
couldnt detail didnt different doesnt done dont down drop earlier either else enough error even
every everything exactly explain fail few fifth file final find fine finish first fix forget fourth
get give go going gone good got great guess happen happy hello help here hey hi hm hmm hmmm hold huh
idea instead isnt issue keep know last later leave less let lgtm like little long longer look lot
make many maybe mean mind more most much must nah need never new next nice no nope not nothing now
off oh ok okay old once one only oops option other out over pass perfect pls plz previous problem
proceed put quick quickly rather ready really redo remove rest retry revert right run said same say
second see seem short shorter show similar simple simpler skip something sorry sound start step
still stop stuff summarize summarise sure swap switch take tell thank thanks thing think third thx
too top tried try ugh understand undo up use very wait want wasnt way well whatever wont work worse
wrong yeah yep yes yet yup
"""
STEERING_TERMS = STOP_TERMS.union(terms_of(_STEERING_WORDS))

_LANGUAGES = (
    *("english", "danish", "dutch", "finnish", "french", "german", "hungarian", "italian"),
    *("norwegian", "portuguese", "russian", "spanish", "swedish"),
)
_WORD = re.compile(r"[^\W\d_]+")
# Hiragana spell endings and particles, and one Chinese, Korean or Thai character says too little.
_VERB_ON_A_PRONOUN = re.compile(
    r"\b(\w+) (?:it|them|th(?:is|at|ese|ose)(?=\W*$| (?:one|too|up|out|in|to)\b))\b", re.IGNORECASE
)
_GRAMMAR = re.compile(
    r".?[\u3040-\u309f].?|[abd-qs-z\d\u0e00-\u0eff\u30a0-\u30ff\u3400-\u9fff\uac00-\ud7af]"
)


def plain_terms(text: str) -> set[str]:
    """Those of a text's terms that a text on any subject might have."""
    terms = set(terms_of(text))
    words = _WORD.findall(text.lower())
    # A word is only taken for a stop word of the text's own language: "die" is none in English.
    stop_words = _stop_words(words)
    if len(stop_words) < 2 and len(words) < 5:  # too little to tell the language by
        stop_words = set()
    grammar = filter(_GRAMMAR.fullmatch, terms)
    plain = (terms & STEERING_TERMS).union(terms_of(" ".join(stop_words)), grammar)
    # "Also persist it" points back at the conversation, and its verb names nothing.
    verbs = terms_of(" ".join(_VERB_ON_A_PRONOUN.findall(text)))
    return terms if terms <= plain.union(verbs) else plain


def _stop_words(words: list[str]) -> set[str]:
    """Those of the language that has most."""
    by_language: dict[str, set[str]] = {}
    for word in set(words).difference(_without_stop_words(*_LANGUAGES).analyze(" ".join(words))):
        for language in _languages_of(word):
            by_language.setdefault(language, set()).add(word)
    return max(filter(None, map(by_language.get, _LANGUAGES)), key=len, default=set())


@functools.cache
def _languages_of(stop_word: str) -> list[str]:
    return [each for each in _LANGUAGES if not _without_stop_words(each).analyze(stop_word)]


@functools.cache
def _without_stop_words(*languages: str) -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    for language in languages:
        builder = builder.filter(tantivy.Filter.stopword(language))
    return builder.build()

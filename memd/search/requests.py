"""What a person asked, out of all that agents, editors and memd itself put into a prompt."""

import re
from collections.abc import Iterator

from memd.search.plain_words import STEERING_TERMS
from memd.search.sentences import Span, sentences_of
from memd.search.terms import terms_of

_ADDED_TAGS = r"""
      ide[_-]\w+ | [a-z]+[_-](?:notification|reminder) | (?:hook|session|environment)_context
    | (?:local-)?command-(?:name|message|stdout|stderr|caveat) | bash-(?:input|stdout|stderr)
    | [a-z-]+-hook | user_instructions | user_shell_command | turn_aborted | current_datetime
    | reminder | additional_data | attached_files | editorContext | known-fix | memory(?:-index)?
"""
_TAG = re.compile(
    rf"""(?P<margin>^[ \t]*+)? <(?P<opened>{_ADDED_TAGS})(?:\ [^<>\n]*)?>
    | </(?P<closed>{_ADDED_TAGS})>[ \t]*""",
    re.VERBOSE | re.MULTILINE,
)
_ADDED = re.compile(
    r"""^(?:Standing\ n|N)otes\ from\ memd\b.*:$
    | ^Note\ from\ memd:\ .*
    | ^This\ error\ has\ been\ seen\ before\.\ memd\b.*
    | ^(?=.*`memd\ fix\ --worked\ ID`).*outcome.*
    | ^\(\d+\ more\ records\ are\ not\ shown\b.*
    | ^\[Request\ interrupted\ by\ user[^\]\n]*\]
    | \A\#\ Context\ from\ my\ IDE\ setup:(?s:.*?)^\#\#\ My\ request\ for\ Codex:
    | ^(?P<files>---\ Content\ from\ referenced\ files\ ---)
        (?:.*+\n(?!(?P=files)))+?---\ End\ of\ content\ ---
    """,
    re.VERBOSE | re.MULTILINE,
)
_AROUND_REQUEST = re.compile(
    r"^[ \t]*<(command-args|user_query)>((?:[^\n]|\n(?![ \t]*<\1>))*?)</\1>", re.MULTILINE
)
_BARE_COMMAND = re.compile(r"/[\w:-]+")
_FENCED = re.compile(r"^[ \t]*```.*?^[ \t]*```", re.MULTILINE | re.DOTALL)
_PROSE_START = re.compile(
    r"(?:[-*>] |\d{1,2}[.)] |@\S+ )?(?![A-Z]{4,}\b|at \S+[(:])[\"'`“¿¡]?[^\W\d_]"
)
_QUESTION_MARKS = ("?", "？")
_SHORT_TERMS = 20
_MAX_PARTS = 3
_MAX_LINES = 5000  # at each end


def request_in(prompt: str) -> str:
    """Empty if no person has asked anything, as in a notification."""
    own = _AROUND_REQUEST.sub(r"\2", _ADDED.sub("", _without_blocks(prompt)))
    return prompt if own == prompt else own.strip()


def parts_of(request: str) -> list[str]:
    """The request and, if it is long, the few sentences that are likeliest to say what it wants.

    As a whole, a question with a log before it means little more than the log.
    """
    if _BARE_COMMAND.fullmatch(request.strip()) or not request.strip():
        return []
    if len(terms_of(request[:1000])) <= _SHORT_TERMS and "\n" not in request.strip():
        return [request]
    lines = _FENCED.sub("", request).splitlines()
    del lines[_MAX_LINES:-_MAX_LINES]
    sentences = [
        line[sentence.start : sentence.end]
        for line in dict.fromkeys(lines)
        if _is_prose(line)
        for sentence in sentences_of(line)
    ]
    sentences = [each for each in sentences if not STEERING_TERMS.issuperset(terms_of(each))]
    questions = [each for each in reversed(sentences) if each.endswith(_QUESTION_MARKS)]
    likeliest = dict.fromkeys([*questions[:2], *sentences[-1:], *sentences])
    return [*dict.fromkeys([request, *[*likeliest][:_MAX_PARTS]])]


def _without_blocks(prompt: str) -> str:
    """Only those that start a line: in a sentence, a tag is something that the person speaks of."""
    kept, position = [], 0
    for start, end in sorted(_blocks_in(prompt)):
        if start == position or (start > position and prompt[start - 1] == "\n"):
            kept.append(prompt[position:start])
            position = end
    return "".join(kept) + prompt[position:]


def _blocks_in(prompt: str) -> Iterator[Span]:
    """A tag stays unclosed if a line starts with the next of its kind, as in pasted XML."""
    starts: dict[str, list[int]] = {}
    for tag in _TAG.finditer(prompt):
        if tag["closed"]:
            yield from ((start, tag.end()) for start in starts.pop(tag["closed"], ()))
        elif tag["margin"] is None:
            starts.setdefault(tag["opened"], []).append(tag.start())
        else:
            starts[tag["opened"]] = [tag.start()]


def _is_prose(line: str) -> bool:
    if not (_PROSE_START.match(line) or line.rstrip().endswith(_QUESTION_MARKS)):
        return False
    sample = line[:200]
    return sum(map(str.isalpha, sample)) + sample.count(" ") >= 0.75 * len(sample)

"""Finds the errors in a tool's output.

Each line gets a rank by its form, not by the tool that printed it. The lines of the best rank are
the errors, and a wrapper is never one. Where a headline does not tell one error from another, the
lines around it are added.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from memd.fixes import assertions, causes
from memd.fixes.details import details_of
from memd.fixes.output import Line, lines_in
from memd.fixes.ranks import THROWN, Rank, rank_of
from memd.fixes.signatures import MAX_MESSAGE, NAMES_SOMETHING, message_of, names_something

MAX_ERRORS = 5
_EXCERPT_LINES = 8
_LAST_WORDS = 3  # lines
_MAX_CHAIN = 10  # exceptions


class Diagnosis(NamedTuple):
    message: str
    excerpt: str  # the lines that it came from
    vague: bool = False  # it says no more than that something failed
    labelled: bool = False  # its form, and not just its wording, makes it an error


def diagnose(output: str) -> list[Diagnosis]:
    """The errors in some output, the main one first. There is none only if it is blank."""
    lines = lines_in(output)
    ranks = [rank_of(lines, number) for number in range(len(lines))]
    wrappers = causes.wrappers_in(lines, ranks)
    best, numbers = causes.candidates(lines, ranks, wrappers)
    if not numbers:
        return []
    labelled = best == Rank.ERROR or any(causes.is_labelled(lines[n].text) for n in wrappers)
    if best <= Rank.TEXT:
        return [_last_words(lines, numbers, best == Rank.OUTCOME)._replace(labelled=labelled)]
    found: dict[str, Diagnosis] = {}
    for diagnosis in _errors(lines, ranks, wrappers, numbers):
        found.setdefault(diagnosis.message, diagnosis._replace(labelled=labelled))
        if len(found) == MAX_ERRORS:
            break
    return [error for error in found.values() if not error.vague] or list(found.values())


def _errors(
    lines: Sequence[Line], ranks: Sequence[Rank], wrappers: list[int], numbers: list[int]
) -> Iterator[Diagnosis]:
    """Where it is open which line is the cause, they are the main error together, then each."""
    if log := causes.log_of_failed_test(lines, numbers, wrappers):
        together = _together([_read(lines, number) for number in log[-_LAST_WORDS:]])
        yield _in_its_test(together, lines, ranks, log[-1])
    thrown = [number for number in numbers if THROWN.match(lines[number].text)]
    # A program dies of its last exception, whereas a compiler's first error causes the others.
    ordered = [*_uncaught(lines, thrown), *(n for n in numbers if n not in thrown)]
    last = causes.last_words_after(lines, ranks, wrappers, ordered[0])
    for number in ordered:
        diagnosis = _thrown(lines, number, thrown) if number in thrown else _read(lines, number)
        reason = causes.reason_for(diagnosis.message, lines, ranks, number)
        if reason is not None:
            diagnosis = _caused_by(diagnosis, _read(lines, reason))
        diagnosis = _in_its_test(diagnosis, lines, ranks, number)
        if number == ordered[0] and last is not None and lines[last].text not in diagnosis.excerpt:
            yield _together([diagnosis, _read(lines, last)])
            yield _read(lines, last)
        yield diagnosis


def _in_its_test(
    error: Diagnosis, lines: Sequence[Line], ranks: Sequence[Rank], number: int
) -> Diagnosis:
    """A failure that any test could have, with what makes it this one's."""
    is_generic = assertions.is_generic(error.message)
    if not is_generic and "CalledProcessError" not in error.message:
        return error
    said = [n for n in assertions.captured_errors(lines, number) if ranks[n] >= Rank.TEXT]
    complaints = [n for n in said if ranks[n] >= Rank.TROUBLE]
    if said and assertions.checks_exit_status(lines, number):
        return _caused_by(error, _read(lines, (complaints or said)[-1]))
    if not is_generic:
        return error
    is_assertion = assertions.is_assertion(error.message)
    parts = assertions.diff_below(lines, number) if is_assertion else []
    if test := assertions.name_of_test(lines, number):
        parts.insert(0, f"in: {test}")
    message = " ".join([error.message, *map(message_of, parts)])[:MAX_MESSAGE]
    vague = is_assertion and not test and assertions.is_generic(message)
    error = Diagnosis(message, "\n".join([error.excerpt, *parts]), vague)
    return _caused_by(error, _read(lines, complaints[-1])) if complaints else error


def _read(lines: Sequence[Line], number: int) -> Diagnosis:
    parts = [lines[number].text, *details_of(lines, number)]
    return Diagnosis(message_of(" ".join(parts)) or parts[0], "\n".join(parts))


def _link(lines: Sequence[Line], earlier: int, later: int) -> str:
    """How two exceptions that follow each other hang together, if they do."""
    if lines[later].text.startswith(("Caused by:", "--->")):
        return "caused by"
    between = (line.text for line in lines[earlier + 1 : later])
    return next((text[:6] for text in between if text.startswith(("During h", "The above e"))), "")


def _uncaught(lines: Sequence[Line], thrown: list[int]) -> list[int]:
    """The end of each chain of exceptions, the latest first. A runner's summary may be cut off."""
    inner = {earlier for earlier, later in pairwise(thrown) if _link(lines, earlier, later)}
    ends = [number for number in reversed(thrown) if number not in inner]
    return [n for n in ends if not lines[n].text.startswith(("FAILED ", "ERROR "))] or ends


def _thrown(lines: Sequence[Line], number: int, thrown: list[int]) -> Diagnosis:
    """A root cause that names something is the error, whatever wraps it. `Timed out` is not."""
    place = first = thrown.index(number)
    links = []
    while first and (link := _link(lines, thrown[first - 1], thrown[first])) not in ("", "During"):
        links.append(link)
        first -= 1
    chain = thrown[first : place + 1]
    root, *wrappers = chain[::-1] if "caused by" in links else chain
    cause = _read(lines, root)
    if not wrappers:
        return _with_handled(cause, lines, thrown[: place + 1])
    if names_something(cause.excerpt):
        return cause
    outer = next((n for n in wrappers if names_something(lines[n].text)), number)
    if outer == root and lines[root].text.startswith("Caused by: Error:"):  # it has not even a type
        outer = wrappers[0]
    return _caused_by(_read(lines, outer), cause)


def _with_handled(error: Diagnosis, lines: Sequence[Line], thrown: list[int]) -> Diagnosis:
    """A handler's exception that names nothing only passes on the one that it handled."""
    if len(thrown) < 2 or names_something(error.excerpt):
        return error
    if _link(lines, thrown[-2], thrown[-1]) != "During":
        return error
    return _caused_by(error, _thrown(lines, thrown[-2], thrown[-_MAX_CHAIN:-1]))


def _together(errors: Sequence[Diagnosis]) -> Diagnosis:
    messages = dict.fromkeys(error.message for error in errors)
    share = MAX_MESSAGE // len(messages)  # a long one must not push out the others
    message = "; ".join(each[:share] for each in messages)[:MAX_MESSAGE]
    return Diagnosis(message, "\n".join(error.excerpt for error in errors))


def _caused_by(outer: Diagnosis, cause: Diagnosis) -> Diagnosis:
    if cause.message in outer.message:
        return outer
    message = f"{outer.message}, caused by {cause.message}"[:MAX_MESSAGE]
    return Diagnosis(message, f"{outer.excerpt}\n{cause.excerpt}")


def _last_words(lines: Sequence[Line], numbers: list[int], vague: bool) -> Diagnosis:
    """Where nothing looks like an error, what was said last stands for it."""
    texts = [lines[number].text for number in numbers[-_EXCERPT_LINES:]]
    telling = len(texts[-1].split()) > 3 and NAMES_SOMETHING.search(texts[-1]) and not vague
    messages = map(message_of, texts[-1:] if telling else texts[-_LAST_WORDS:])
    message = "; ".join(filter(None, messages))[:MAX_MESSAGE]
    return Diagnosis(message or texts[-1][:MAX_MESSAGE], "\n".join(texts), vague)

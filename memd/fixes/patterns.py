"""A pattern as a record: a problem, its solutions, and who has seen each of them work.

The rules it keeps, so that teammates' changes always merge:
- All of a new file depends on the problem alone, except for its sections and its counts.
- Text is only ever added, as a section under a heading that is named after its content.
- A member changes no line of `counts` but their own. Confidence is computed, never stored.
"""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from memd.api.fixes import PatternKind
from memd.errors import InvalidInput, StorageError, TooLarge
from memd.fixes.diagnosis import Diagnosis, diagnose
from memd.fixes.signatures import MAX_MESSAGE, signature_of
from memd.records import editing, header, record
from memd.records.encoding import decode, lines_of, newline_of, with_newlines
from memd.records.loose_yaml import Value, blocks_of
from memd.records.names import digest
from memd.records.record import Header
from memd.records.redaction import plain, redact_captured, redact_typed
from memd.records.solutions import SECTION, key_of, sections_in, solution_texts
from memd.records.times import DAY, format_time, parse_time

FORMAT = 1
HALF_LIFE_DAYS = 365
DISCREDITED = 0.2

_EMPTY = "The error is empty. Give its text, or describe the situation."
_PRIORITY = 2  # below ordinary records, which a session should start with
_WHOLE_EXAMPLE = 1500
_COUNTS = ("learned", "observed", "stated", "worked", "failed")
_PRIOR_FOR, _PRIOR_AGAINST = 0.25, 0.75
_MINED_WEIGHT, _VERDICT_WEIGHT = 0.25, 1.5
_STRUCTURE = re.compile(r"^#{1,6}\s|\A>", re.MULTILINE)
_FENCE = re.compile(r"^[^\S\n]*(?:```|~~~)", re.MULTILINE)


class Problem(NamedTuple):
    kind: PatternKind
    message: str
    example: str = ""  # as it was given, if that says more

    @property
    def signature(self) -> str:
        return signature_of(self.kind, self.message)

    @property
    def name(self) -> str:
        words = "-".join(re.findall(r"[a-z0-9]+", self.message.lower()))[:48].strip("-")
        return f"{words or self.kind}-{self.signature}"


@dataclass(frozen=True)
class Tally:
    """What one member knows of one solution."""

    by: str = ""
    learned: int = 0  # taught on purpose
    observed: int = 0  # a failed command passed after these steps
    stated: int = 0  # an agent said that this was the fix
    worked: int = 0
    failed: int = 0
    rated: float | None = None  # the confidence that another tool had in what it `learned`
    last: float | None = None  # when it last helped

    def plus(self, other: "Tally") -> "Tally":
        counts = {name: getattr(self, name) + getattr(other, name) for name in _COUNTS}
        last = max(filter(None, (self.last, other.last)), default=None)
        return replace(self, by=other.by or self.by, last=last, **counts)


@dataclass
class Solution:
    key: str
    text: str
    tallies: dict[str, Tally] = field(default_factory=dict)  # by member

    @property
    def author(self) -> str | None:
        teachers = (t.by for t in self.tallies.values() if t.learned or t.observed or t.stated)
        return next(teachers, None) or None

    @property
    def last(self) -> float | None:
        return max((tally.last for tally in self.tallies.values() if tally.last), default=None)

    @property
    def merit(self) -> float:
        """The share of the evidence that speaks for it."""
        tallies = self.tallies.values() or [Tally(learned=1)]  # none: it was written by hand
        is_rated = any(tally.rated is not None for tally in tallies)
        good, bad = (0.0, 0.0) if is_rated else (_PRIOR_FOR, _PRIOR_AGAINST)
        for tally in tallies:
            if tally.rated is None:
                good += tally.learned
            else:
                good += tally.rated * (tally.learned + 1)
                bad += (1 - tally.rated) * (tally.learned + 1)
            good += _MINED_WEIGHT * (tally.observed + tally.stated) + _VERDICT_WEIGHT * tally.worked
            bad += _VERDICT_WEIGHT * tally.failed
        return good / (good + bad)

    def confidence(self, now: float) -> float:
        idle_days = max(now - (self.last or now), 0) / DAY
        return self.merit * math.pow(0.5, idle_days / HALF_LIFE_DAYS)


def problem_of(kind: PatternKind, text: str) -> Problem:
    """The problem in an error's output, or in the description of a situation."""
    if kind == "error":
        return error_in(text, diagnose(text))
    example = redact_typed(plain(text)).strip()
    message = " ".join(example.split())
    if len(message) > MAX_MESSAGE:
        message = f"{message[:MAX_MESSAGE]}… ({digest(message, 6)})"
    return _problem(kind, message, example)


def error_in(output: str, errors: Sequence[Diagnosis]) -> Problem:
    """`problem_of` for an output that has been diagnosed."""
    if not errors:
        raise InvalidInput(_EMPTY)
    example = output if len(output) <= _WHOLE_EXAMPLE else errors[0].excerpt
    return _problem("error", redact_captured(errors[0].message), redact_captured(example))


def solutions_in(file: str, data: bytes) -> list[Solution]:
    parsed = record.parse(file, data)
    _check_format(file, parsed.header)
    solutions = {key: Solution(key, text) for key, text in solution_texts(parsed.body).items()}
    if isinstance(counts := parsed.header.get("counts"), dict):
        for name, value in counts.items():
            key, _, member = name.partition("-")
            if key in solutions and isinstance(value, dict):
                solutions[key].tallies[member] = _tally(value)
    return list(solutions.values())


def best_first(solutions: list[Solution], now: float) -> list[Solution]:
    """Of two alike, the one that was added later is likely a correction."""
    return sorted(solutions, key=lambda solution: solution.confidence(now))[::-1]


def examples_in(data: bytes) -> list[str]:
    sections = sections_in(record.body_of(data))
    return [text for title, _, text in sections if title == "Example"]


def occurrences(solutions: list[Solution]) -> int:
    """An agent's statement mostly describes a fix that was also observed."""
    tallies = [tally for solution in solutions for tally in solution.tallies.values()]
    mined = max(sum(t.observed for t in tallies), sum(t.stated for t in tallies))
    return max(sum(tally.learned for tally in tallies) + mined, 1)


def blank(problem: Problem) -> bytes:
    """A pattern without a solution."""
    fields = {
        "description": problem.message,
        "tags": ["pattern"],
        "priority": _PRIORITY,
        "kind": problem.kind,
        "signature": problem.signature,
        "format": FORMAT,
    }
    return header.patch("", fields, "").encode()


def with_solution(file: str, data: bytes, text: str, example: str = "") -> tuple[bytes, Solution]:
    """The pattern with this solution in it, which it may have had already, and that solution."""
    text = with_newlines(text).strip()
    if not text:
        raise InvalidInput("The solution is empty. Say what fixed the error.")
    known = solutions_in(file, data)
    if same := next((s for s in known if key_of(s.text) == key_of(text)), None):
        return data, same
    key = key_of(text)
    while any(solution.key == key for solution in known):  # whose text a person has edited
        key = key_of(key)
    addition = f"\n## Solution {key}\n\n{_enclosed(text)}"
    if example and f"## Example {key_of(example)}" not in decode(data).text:
        quoted = _quoted(example) if _FENCE.search(example) else f"```text\n{example}\n```"
        is_safe = not SECTION.search(example)
        addition += f"\n\n## Example {key_of(example)}\n\n{quoted if is_safe else _quoted(example)}"
    return editing.appended(data, addition), Solution(key, text)


def with_tally(data: bytes, solution: Solution, member: str, tally: Tally) -> bytes:
    """Sets one line of `counts`, and leaves every other byte alone."""
    source = decode(editing.appended(data, ""))
    parts, newline = header.split(source.text), newline_of(source.text)
    name = f"{solution.key}-{member}"
    blocks = blocks_of(parts.header)
    counts = next((block for block in blocks if block.key.lower() == "counts"), None)
    opening, *lines = lines_of(counts.text) if counts else [f"counts:{newline}"]
    if not parts.opening or opening.partition(":")[2].partition("#")[0].strip():
        raise InvalidInput("Write the pattern's `counts` as indented lines in its header first.")
    margin = lines[0].removesuffix(lines[0].lstrip()) if lines else "  "
    own = f"{margin}{name}: {header.render(_values(tally))}{newline}"
    entries = blocks_of("".join(lines))
    texts = [own if entry.key == name else entry.text for entry in entries]
    block = opening + "".join(texts if own in texts else [*texts, own])
    keys = "".join(block if each is counts else each.text for each in blocks)
    text = parts.opening + keys + ("" if counts else block) + parts.closing + parts.body
    if header.split(text).problem:
        raise TooLarge("The pattern's header is full. Remove old lines from its `counts`.")
    return source.encode(text)


def _problem(kind: PatternKind, message: str, example: str) -> Problem:
    if not message:
        raise InvalidInput(_EMPTY)
    return Problem(kind, message, "" if example.strip() == message else example.strip("\n"))


def _check_format(file: str, meta: Header) -> None:
    version = meta.get("format")
    if isinstance(version, str) and version.isdecimal() and int(version[:9]) > FORMAT:
        raise StorageError(f"{file} was written by a newer memd. Upgrade memd.")


def _enclosed(text: str) -> str:
    """A heading or an open fence in a solution would run into the sections after it."""
    return _quoted(text) if _STRUCTURE.search(text) or len(_FENCE.findall(text)) % 2 else text


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in text.split("\n"))


def _tally(values: dict[str, Value]) -> Tally:
    """What a person has made unreadable counts as nothing."""
    texts = {name: value for name, value in values.items() if isinstance(value, str)}
    counts = {name: int(texts[name][:9]) for name in _COUNTS if texts.get(name, "").isdecimal()}
    rated = last = None
    if re.fullmatch(r"0(?:\.\d+)?|1(?:\.0+)?", texts.get("rated", "")):
        rated = float(texts["rated"])
    with suppress(ValueError):
        last = parse_time(texts["last"]) if "last" in texts else None
    return Tally(texts.get("by", ""), rated=rated, last=last, **counts)


def _values(tally: Tally) -> dict[str, object]:
    values: dict[str, object] = {"by": tally.by}
    values |= {name: count for name in _COUNTS if (count := getattr(tally, name))}
    if tally.rated is not None:
        values["rated"] = round(tally.rated, 3)
    if tally.last:
        values["last"] = format_time(tally.last)
    return values

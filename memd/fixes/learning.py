"""Learning from what happens: a command fails, things are done, the same command passes."""

import os
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from memd.fixes import edits
from memd.fixes.commands import only_looks, parts
from memd.fixes.diagnosis import Diagnosis, diagnose
from memd.fixes.failures import masked_errors, may_have_failed
from memd.fixes.patterns import Problem, error_in
from memd.fixes.secret_values import redact_command
from memd.records.redaction import redacted_ends

MAX_STEPS = 15  # with more, nobody can tell which of them was the fix
_MAX_OPEN = 20
_STEP_CHARACTERS = 300
_STATEMENT_CHARACTERS = 600
_CHANGE_CHARACTERS = 500  # for all the edits of one solution

_CLAIM = re.compile(
    r"\b(?:(?:fixed|resolved|solved)(?: [\w`'.-]+){0,6}? by (?=\S)|the (?:fix|solution) was to )",
    re.IGNORECASE,
)
_DOUBT = re.compile(
    r"\b(?:not|never|be|if|unless|whether|maybe|perhaps|probably|usually|often)\b|n['’]t\b",
    re.IGNORECASE,
)


class Event(NamedTuple):
    kind: Literal["failed", "passed", "edited", "said"]
    subject: str = ""  # the command, or the file
    text: str = ""  # the output, the lines of an edit's diff, or what the agent said
    cwd: str | None = None
    time: float = 0.0
    other_files: tuple[str, ...] = ()  # that the same edit changed


class Lesson(NamedTuple):
    problem: Problem
    solution: str
    commands: tuple[str, ...]  # the steps, if all of them were commands
    is_stated: bool
    cwd: str | None
    time: float


class _Step(NamedTuple):
    words: str
    command: str | None = None
    change: Sequence[str] = ()


@dataclass
class _Failure:
    command: str
    problem: Problem
    cwd: str | None
    preamble: list[str]  # what its command line did first, which a retry merely repeats
    steps: dict[str, _Step] = field(default_factory=dict)  # by their words

    def note(self, step: _Step) -> None:
        if earlier := self.steps.get(step.words):
            step = step._replace(change=edits.combined(earlier.change, step.change))
        self.steps[step.words] = step

    def note_new(self, commands: list[str]) -> None:
        for command in commands:
            if command not in self.preamble:
                self.note(_ran(command))


class Learner:
    """Follows one conversation. All that it keeps is redacted."""

    def __init__(self) -> None:
        self._open: list[_Failure] = []
        self._unexplained: _Failure | None = None

    @property
    def is_waiting(self) -> bool:
        """Whether a failed command has yet to pass."""
        return bool(self._open)

    def see(self, event: Event, errors: Sequence[Diagnosis] | None = None) -> list[Lesson]:
        """`errors` are those of a command, if the caller has looked for them already."""
        if event.kind == "said":
            return self._said(event)
        if event.kind == "edited":
            if self._open:
                self._step(_edited(event))
            return []
        if errors is None and event.kind == "failed":
            errors = diagnose(event.text)
        elif errors is None:
            errors = masked_errors(event.subject, event.text)
        before, command = parts(_shown(event.subject))
        if errors or event.kind == "failed":
            self._failed(event, errors, before, command)
            return []
        ended = [f for f in self._open if (f.command, f.cwd) == (command, event.cwd)]
        messages = [failure.problem.message for failure in ended]
        if ended and may_have_failed(event.subject, event.text, messages):
            return []
        self._open = [failure for failure in self._open if failure not in ended]
        for failure in ended:
            failure.note_new(before)
        steps = [_shown(event.subject)]
        if ended:  # another check that passes again is a result, not a remedy
            steps = [step for step in before if not any(step in f.preamble for f in ended)]
        for step in steps:
            if not only_looks(step):
                self._step(_ran(step))
        return [_lesson(failure, event) for failure in ended if failure.steps]

    def _failed(
        self, event: Event, errors: Sequence[Diagnosis], before: list[str], command: str
    ) -> None:
        if not errors or errors[0].vague:
            return
        failure = _Failure(command, error_in(event.text, errors), event.cwd, before)
        again = [f for f in self._open if (f.command, f.cwd) == (command, event.cwd)]
        for earlier in again:
            earlier.note_new(before)
        if not only_looks(command) or self._unexplained is None:
            self._unexplained = failure
        if all(earlier.problem.message != failure.problem.message for earlier in again):
            self._open = [*self._open[1 - _MAX_OPEN :], failure]

    def _step(self, step: _Step) -> None:
        for failure in self._open:
            failure.note(step)
        self._open = [failure for failure in self._open if len(failure.steps) <= MAX_STEPS]

    def _said(self, event: Event) -> list[Lesson]:
        failure = self._unexplained
        if not failure or not (statement := statement_in(event.text)):
            return []
        self._unexplained = None
        return [Lesson(failure.problem, statement, (), True, failure.cwd, event.time)]


def statement_in(reply: str) -> str | None:
    """The sentence in which an agent says what fixed something, as opposed to what might."""
    for sentence in re.split(r"(?<=[.!?])\s+(?=[A-Z*])|\n+", redacted_ends(reply, 20_000)):
        claim = _CLAIM.search(sentence)
        if not claim or sentence.rstrip().endswith(("?", ":")):
            continue
        clause = re.split(r"[,;:—]| and | so ", sentence[: claim.start()])[-1]
        if not _DOUBT.search(clause + claim[0]) and not sentence.lower().startswith("if "):
            return sentence.strip().removeprefix("- ")[:_STATEMENT_CHARACTERS]
    return None


def _ran(command: str) -> _Step:
    if file := edits.credentials_written_by(command):
        return _Step(f"Edited {_code(file)}")
    return _Step(f"Ran {_code(redact_command(command))}", command)


def _edited(event: Event) -> _Step:
    files = [event.subject, *event.other_files]
    names = ", ".join(_code(_shown(_relative(file, event.cwd))) for file in files[:MAX_STEPS])
    if any(map(edits.holds_credentials, files)):
        return _Step(f"Edited {names}")
    return _Step(f"Edited {names}", change=edits.changed_lines(event.text))


def _lesson(failure: _Failure, event: Event) -> Lesson:
    steps = list(failure.steps.values())
    name = _code(redact_command(failure.command))
    if edits.credentials_written_by(failure.command):
        name = "The command"
    lines = [f"{name} passed after these steps:", ""]
    for number, step in enumerate(steps, 1):
        lines.append(f"{number}. {step.words}")
        if step.change:
            room = _CHANGE_CHARACTERS // sum(bool(each.change) for each in steps)
            lines.append(
                textwrap.indent(edits.as_block(step.change, room), " " * len(f"{number}. "))
            )
    done = [step.command for step in steps]
    commands = tuple(filter(None, done)) if all(done) else ()
    return Lesson(failure.problem, "\n".join(lines), commands, False, failure.cwd, event.time)


def _shown(text: str) -> str:
    return redacted_ends(text, _STEP_CHARACTERS)


def _relative(file: str, cwd: str | None) -> str:
    return file.removeprefix(cwd.rstrip(os.sep) + os.sep) if cwd else file


def _code(text: str) -> str:
    text = text.replace("\n", " ⏎ ")
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"

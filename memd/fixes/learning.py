"""Learning from what happens: a command fails, things are done, the same command passes."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from memd.fixes.diagnosis import Diagnosis, diagnose
from memd.fixes.patterns import Problem, error_in
from memd.records.redaction import redacted_ends

MAX_STEPS = 15  # with more, nobody can tell which of them was the fix
_MAX_OPEN = 20
_STEP_CHARACTERS = 300
_STATEMENT_CHARACTERS = 600

_SEPARATOR = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.|(&&|\|\||[;|\n])""")
_DISCARDED = re.compile(r"\s*(?:\d?>&\d|[\d&]?>\s*/dev/null)")
_ONLY_LOOKS = re.compile(
    r"""(?:sudo\ )?(?:
      (?:ls|ll|cat|bat|head|tail|less|more|grep|egrep|rg|ag|fd|wc|pwd|cd|echo|printf|which|type
        |whoami|id|printenv|stat|file|tree|du|df|ps|top|lsof|ss|netstat|diff|cmp|sleep|wait|date
        |uname|true|test|sort|uniq|cut|tr|awk|jq|nl|man|ping|dig|clear|history|memd)(?:\ |$)
      | env$ | command\ -v\  | find\ (?!.*-(?:delete|exec)) | sed\ (?!.*(?<!\S)-(?:\w*i|-in-place))
      | git\ (?:--no-pager\ |-C\ \S+\ )*(?:status|diff|log|show|blame|grep|ls-files|rev-parse
        |branch(?:\ -[avr]+|\ --show-current)?$|remote(?:\ -v)?$)
      | (?:python3?\ -m\ |uv\ )?(?:pip3?|npm|pnpm|yarn|cargo|go|brew|apt|docker|kubectl)
        \ (?:list|ls|show|freeze|view|info|tree|ps|logs|images|inspect|get|describe|version)\b
      | .*\ --(?:version|help)$
    )""",
    re.VERBOSE,
)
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
    text: str = ""  # the output, or what the agent said
    cwd: str | None = None
    time: float = 0.0


class Lesson(NamedTuple):
    problem: Problem
    solution: str
    commands: tuple[str, ...]  # the steps, if all of them were commands
    is_stated: bool
    cwd: str | None
    time: float


@dataclass
class _Failure:
    command: str
    problem: Problem
    cwd: str | None
    preamble: list[str]  # what its command line did first, which a retry merely repeats
    steps: dict[str, str | None] = field(default_factory=dict)  # each in words, with its command

    def note_new(self, commands: list[str]) -> None:
        self.steps |= {f"Ran {_code(c)}": c for c in commands if c not in self.preamble}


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
        """`errors` are those of a failure, if the caller has diagnosed it already."""
        if event.kind == "said":
            return self._said(event)
        if event.kind == "edited":
            self._step(f"Edited {_code(_shown(_relative(event.subject, event.cwd)))}", None)
            return []
        before, command = _parts(_shown(event.subject))
        if event.kind == "failed":
            self._failed(event, diagnose(event.text) if errors is None else errors, before, command)
            return []
        ended = [f for f in self._open if (f.command, f.cwd) == (command, event.cwd)]
        if ended and _hides_status(event.subject) and _shows(event.text, ended):
            return []
        self._open = [failure for failure in self._open if failure not in ended]
        for failure in ended:
            failure.note_new(before)
        steps = [_shown(event.subject)]
        if ended:  # another check that passes again is a result, not a remedy
            steps = [step for step in before if not any(step in f.preamble for f in ended)]
        for step in steps:
            if not _only_looks(step):
                self._step(f"Ran {_code(step)}", step)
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
        if not _only_looks(command) or self._unexplained is None:
            self._unexplained = failure
        if all(earlier.problem.message != failure.problem.message for earlier in again):
            self._open = [*self._open[1 - _MAX_OPEN :], failure]

    def _step(self, words: str, command: str | None) -> None:
        for failure in self._open:
            failure.steps.setdefault(words, command)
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


def _lesson(failure: _Failure, event: Event) -> Lesson:
    steps = "".join(f"\n{number}. {step}" for number, step in enumerate(failure.steps, 1))
    solution = f"{_code(failure.command)} passed after these steps:\n{steps}"
    done = failure.steps.values()
    commands = tuple(filter(None, done)) if all(done) else ()
    return Lesson(failure.problem, solution, commands, False, failure.cwd, event.time)


def _shown(text: str) -> str:
    return redacted_ends(text, _STEP_CHARACTERS)


def _split(command: str, separators: tuple[str, ...]) -> list[str]:
    cuts = [found for found in _SEPARATOR.finditer(command) if found[1] in separators]
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), None]
    pieces = (command[start:end].strip() for start, end in zip(starts, ends, strict=True))
    return [piece for piece in pieces if piece] or [""]


def _parts(command: str) -> tuple[list[str], str]:
    """What a command line does first, and the command that it is about, without its pagers."""
    *before, last = [command] if "<<" in command else _split(command, ("&&", ";", "\n"))
    while before and _only_looks(last) and not all(map(_only_looks, before)):
        last = before.pop()
    stages = _split(last, ("|",))
    while len(stages) > 1 and _only_looks(stages[-1]):
        stages.pop()
    core = " ".join(_DISCARDED.sub("", " | ".join(stages)).split())
    moves = [step for step in before if step.startswith("cd ")]
    return [step for step in before if not _only_looks(step)], " && ".join([*moves, core])


def _only_looks(command: str) -> bool:
    command = _DISCARDED.sub("", command)
    writes = ">" in _SEPARATOR.sub("", command)
    pieces = _split(command, ("&&", "||", ";", "|", "\n"))
    return not writes and all(_ONLY_LOOKS.match(piece) for piece in pieces)


def _hides_status(command: str) -> bool:
    return len(_split(command, ("||", ";", "|", "\n"))) > 1


def _shows(output: str, failures: list[_Failure]) -> bool:
    """`make | tail` passes whatever make does, so its output has to decide."""
    if re.search(r"\b(?:[1-9]\d* (?:failed|errors?)|FAILED|Traceback|[Ee]rror:)", output[-4000:]):
        return True
    messages = {error.message for error in diagnose(output)}
    return any(failure.problem.message in messages for failure in failures)


def _relative(file: str, cwd: str | None) -> str:
    return file.removeprefix(cwd.rstrip(os.sep) + os.sep) if cwd else file


def _code(text: str) -> str:
    text = text.replace("\n", " ⏎ ")
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"

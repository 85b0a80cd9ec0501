"""Whether an agent's tool failed, and with which errors.

`make | tail` succeeds whatever make does, so there the output has to decide.
"""

import re

from memd.api.conversations import AgentEventParams
from memd.fixes import commands
from memd.fixes.diagnosis import Diagnosis, diagnose
from memd.records.redaction import plain

_END = 16_000  # characters, in which a verdict is looked for
_FAILED = re.compile(
    r"""(?<![\w.])[1-9]\d*\ (?:failed|failing|failures?|errors?)(?:[,;.)]|\ [(|]|\ in\ |\ gen|$)
    | ^(?:---\ |\ )?FAIL(?:ED|URE)?\b | \bFAILED$ | \bBUILD\ FAIL
    | \b(?:Failures|Errors|Failed):\ +[1-9] | ^g?make\S*\ \*\*\* | ^npm\ (?:error|ERR!)
    | ^ninja:\ build\ stopped | ^Segmentation\ fault | ^exit\ status\ [1-9]
    """,
    re.VERBOSE | re.MULTILINE,
)
_ALL_WELL = re.compile(r"^OK\b", re.MULTILINE)  # whatever tracebacks the tests printed before
_TRACEBACK = re.compile(r"^Traceback \(most", re.MULTILINE)
_PASSED = re.compile(
    r"""\b\d+\ pass(?:ed|ing)\b | \b(?:0|no)\ (?:failures|failed|errors)\b | \bBUILD\ SUCCE
    | \b[Ss]uccessfully\b | \b[Bb]uild\ succeeded | \bbuilt\ in\ \d | \bBuilt\ target\b
    | ^(?:ok|OK|PASS|Done)\b | ^\ *Finished\ | ^[^\w\n]*fail\ 0$ | \bFailures:\ 0,\ Errors:\ 0
    """,
    re.VERBOSE | re.MULTILINE,
)


def errors_in(event: AgentEventParams) -> list[Diagnosis]:
    """There are some only if the tool surely failed."""
    if event.kind == "tool_failed":
        return diagnose(event.text)
    if event.kind == "tool_succeeded" and event.command and not event.interrupted:
        return masked_errors(event.command, event.text)
    return []


def masked_errors(command: str, output: str) -> list[Diagnosis]:
    """The errors of a program that surely failed in a command line that succeeded."""
    errors = possible_errors(command, output)
    if errors and (errors[0].labelled or _says_failed(command, output)):
        return errors
    return []


def possible_errors(command: str, output: str) -> list[Diagnosis]:
    """What would be the errors of a command line that succeeded, if its status proves nothing."""
    if not commands.hides_status(command) or commands.shows_old_text(command):
        return []
    if commands.echoed_status(command, output) == 0:
        return []
    errors = diagnose(output)
    if not errors or _says_failed(command, output):
        return errors
    # Tests that pass may well print an error on their way.
    after = _end_of(output).rpartition(errors[0].excerpt.partition("\n")[0])[2]
    return [] if _PASSED.search(after) else errors


def may_have_failed(command: str, output: str, messages: list[str]) -> bool:
    """Whether a command line that succeeded is no proof that these errors are gone."""
    if not commands.hides_status(command) or commands.echoed_status(command, output) == 0:
        return False
    if _says_failed(command, output):
        return True
    errors = diagnose(output)
    if any(error.message in messages for error in errors):
        return True
    if _PASSED.search(_end_of(output)):
        return False
    return any(error.labelled for error in errors) or commands.may_hide_errors(command, output)


def _says_failed(command: str, output: str) -> bool:
    end = _end_of(output)
    has_crashed = _TRACEBACK.search(_ALL_WELL.split(end)[-1])
    return bool(has_crashed or _FAILED.search(end) or commands.echoed_status(command, output))


def _end_of(output: str) -> str:
    return plain(output[-_END:])

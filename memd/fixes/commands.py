"""Reading a shell's command line: what it is about, and whether its status can be believed.

This is no shell parser. It knows quotes, separators and here-documents, which is all it needs.
"""

import re
import shlex
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

_SEPARATOR = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\[\s\S]|(&&|\|\||\|&|[;|\n])""")
_SEQUENCE, _PIPES = ("&&", "||", ";", "\n"), ("|", "|&")
_HERE_DOCUMENT = re.compile(r"""<<-?\s*['"]?(\w+)['"]?([^\n]*)\n.*?^\s*\1$""", re.DOTALL | re.M)
_SHELL = re.compile(r"(?:\S*/)?(?:ba|z)?sh")
_DISCARDED = re.compile(r"\s*(?:\d?>&\d|[\d&]?>\s*/dev/null)")
_TO_A_LOG = re.compile(r"\s*[\d&]?>>?\s*(?:/tmp/\S+|\S+\.(?:log|out|txt))(?!\S)")
_WRITTEN = re.compile(r"(?:>>?|\btee(?: -a)? )\s*([^\s&|;)]+)")
_BEFORE_PROGRAM = re.compile(
    r"(?:[({!]\s*|(?:sudo|time|nice|env|if|then|else|do|timeout \S+|\w+=\S*) +(?=[^-\s]))*"
)

# What these print was written by something else, so an error in it is not theirs.
_READERS = (
    r"z?cat|bzcat|xzcat|zstdcat|tac|bat|head|tail|less|more|[efz]?grep|rg|ag|ack|awk|sed|jq|yq|nl"
    r"|cut|sort|uniq|diff|strings|man|history|journalctl|dmesg|memd"
)
_READS = re.compile(
    rf"""(?:\S*/)?(?:{_READERS}|curl|wget)(?:\ |$)
    | git\ (?:-[Cc]\ \S+\ |--\S+\ )*(?:diff|log|reflog|show|blame|grep|cat-file|stash\ show)\b
    | (?:gh|glab)\ (?:api|search|\w+\ (?:view|diff|list|trace))\b | tmux\ capture
    | (?:kubectl|oc|systemctl|docker)\ (?:.*\ )?(?:describe|status|events|inspect)\b
    | (?:ssh|docker|podman|kubectl|xargs|find|sudo|watch)\ (?:.*[\ '"])?(?:{_READERS})\b
    """,
    re.VERBOSE,
)
_NAMES_A_LOG = re.compile(r"(?:\s(?:logs?|logcat|--log(?:-failed)?)|\.log(?:\.\w+)?)(?![^\s'\"])")
_READS_QUIETLY = re.compile(r"sed (?:.* )?-(?:\w*i|-in-place)|[ef]?grep -\w*[qcl]")
_ASIDE = re.compile(
    r"(?:echo|printf|true|:|exit|cd|pushd|popd|pwd|sleep|wait|date|set|export|tee|wc|tr|column"
    r"|test|\[|for|done|fi|\w+=\S*|[)}]|)(?:[ )]|$)"
)
_ONLY_LOOKS = re.compile(
    r"""(?:sudo\ )?(?:
      (?:ls|ll|cat|bat|head|tail|less|more|grep|egrep|rg|ag|fd|wc|pwd|cd|echo|printf|which|type
        |whoami|id|printenv|stat|file|tree|du|df|ps|top|lsof|ss|netstat|diff|cmp|sleep|wait|date
        |uname|true|:|test|sort|uniq|cut|tr|awk|jq|nl|man|ping|dig|clear|history|memd|journalctl
        |dmesg|exit|set)(?:\ |$)
      | env$ | command\ -v\  | find\ (?!.*-(?:delete|exec)) | sed\ (?!.*(?<!\S)-(?:\w*i|-in-place))
      | git\ (?:--no-pager\ |-C\ \S+\ )*(?:status|diff|log|show|blame|grep|ls-files|rev-parse
        |branch(?:\ -[avr]+|\ --show-current)?$|remote(?:\ -v)?$)
      | (?:python3?\ -m\ |uv\ )?(?:pip3?|npm|pnpm|yarn|cargo|go|brew|apt|docker|kubectl)
        \ (?:list|ls|show|freeze|view|info|tree|ps|(?:compose\ )?logs|images|inspect|get|describe
          |version)\b
      | .*\ --(?:version|help)$
    )""",
    re.VERBOSE,
)
_STATUS = re.compile(r"\$\?|\$\{?(?i:pipestatus)(?:\[[01]\])?\}?")


class _Pipeline(NamedTuple):
    stages: list[str]  # each from its program's name on
    then: str  # the separator after it

    @property
    def programs(self) -> list[str]:
        """The stages that do some work of their own."""
        return [s for s in self.stages if not _ASIDE.match(s) and not _READS.match(s)]


def script_in(words: list[str]) -> str | None:
    """The command line in `sh -c LINE`."""
    if len(words) == 3 and _SHELL.fullmatch(words[0]) and words[1].endswith("c"):
        return words[2]
    return None


def parts(command: str) -> tuple[list[str], str]:
    """What a command line does first, and the command that it is about, without its pagers."""
    *before, last = [command] if "<<" in command else _split(command, ("&&", ";", "\n"))
    while before and only_looks(last) and not all(map(only_looks, before)):
        last = before.pop()
    last = _without_trailing(_without_trailing(last, "||"), *_PIPES)
    core = " ".join(_TO_A_LOG.sub("", _DISCARDED.sub("", last)).split())
    if core.startswith("(") and core.endswith(")"):
        core = core[1:-1]
    moves = [step for step in before if step.startswith("cd ")]
    return [step for step in before if not only_looks(step)], " && ".join([*moves, core])


def only_looks(command: str) -> bool:
    command = _DISCARDED.sub("", command)
    writes = ">" in _SEPARATOR.sub("", command)
    pieces = _split(command, (*_SEQUENCE, *_PIPES))
    return not writes and all(_ONLY_LOOKS.match(piece) for piece in pieces)


def hides_status(command: str) -> bool:
    """Whether the line succeeds even if a program in it fails, as `make | tail` does."""
    pipelines = _pipelines(command)
    working = [number for number, pipeline in enumerate(pipelines) if pipeline.programs]
    if not working:
        return False
    is_piped = any(pipelines[n].programs[0] in pipelines[n].stages[:-1] for n in working)
    if is_piped and "pipefail" not in command:
        return True
    return any(pipeline.then != "&&" for pipeline in pipelines[working[-1] : -1])


def shows_old_text(command: str) -> bool:
    """Whether some of the output may come from a file or a log, and not from this run."""
    fresh: list[str] = []  # as in `make >build.log; tail build.log`
    for pipeline in _pipelines(command):
        source = _DISCARDED.sub("", pipeline.stages[0])
        if any(file in source.split() for file in fresh):
            continue
        if any(_NAMES_A_LOG.search(_WRITTEN.sub("", stage)) for stage in pipeline.stages):
            return True
        if any(stage.startswith("xargs ") and _READS.match(stage) for stage in pipeline.stages):
            return True
        if pipeline.programs:
            fresh += _WRITTEN.findall(" | ".join(pipeline.stages))
        elif any(map(_READS.match, pipeline.stages)):
            is_quiet = _WRITTEN.search(_SEPARATOR.sub("", source)) or _READS_QUIETLY.match(source)
            if not is_quiet:
                return True
    return False


def echoed_status(command: str, output: str) -> int | None:
    """The status that a line such as `make; echo "exit $?"` printed."""
    for before, after in reversed(list(pairwise(_pipelines(command)))):
        echo = after.stages[0]
        asked = _STATUS.search(echo)
        if not asked or not echo.startswith("echo ") or not before.programs:
            continue
        if asked[0] == "$?" and before.stages[-1] not in before.programs:
            return None  # it is the pager's
        words = re.sub("['\"]", "", echo.removeprefix("echo ")).strip()
        line = r"(\d+)".join(map(re.escape, _STATUS.split(words)))
        printed = list(re.finditer(rf"^{line}\r?$", output, re.MULTILINE))
        return int(printed[-1][1][:9]) if printed else None
    return None


def may_hide_errors(command: str, output: str) -> bool:
    """Whether the line would not have shown an error at the end of its program's output."""
    if re.search(r"(?:2|&)>\s*/dev/null|>\s*/dev/null 2>&1|\|\s*(?:wc|grep -\w*[cq])\b", command):
        return True
    head = re.search(r"\|\s*head\b(?: -n ?| -)?(\d{1,9})?", command)
    return head is not None and len(output.splitlines()) >= int(head[1] or 10)


def _pipelines(command: str) -> list[_Pipeline]:
    if _SHELL.fullmatch(command.partition(" ")[0]):
        with suppress(ValueError):
            command = script_in(shlex.split(command)) or command
    pipelines = []
    for piece, separator in _pieces(_HERE_DOCUMENT.sub(r"\2", command), _SEQUENCE):
        stages = [_BEFORE_PROGRAM.sub("", stage, count=1) for stage in _split(piece, _PIPES)]
        pipelines.append(_Pipeline(stages, separator))
    return pipelines


def _without_trailing(command: str, *separators: str) -> str:
    pieces = _split(command, separators)
    while len(pieces) > 1 and (only_looks(pieces[-1]) or pieces[-1].startswith("tee ")):
        pieces.pop()
    return f" {separators[0]} ".join(pieces)


def _split(command: str, separators: tuple[str, ...]) -> list[str]:
    return [piece for piece, _ in _pieces(command, separators)] or [""]


def _pieces(command: str, separators: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each with the separator that follows it."""
    pieces, start = [], 0
    for found in _SEPARATOR.finditer(command):
        if found[1] in separators:
            pieces.append((command[start : found.start()].strip(), found[1]))
            start = found.end()
    pieces.append((command[start:].strip(), ""))
    return [(piece, separator) for piece, separator in pieces if piece]

"""Reading a shell's command line: what it is about, and whether its status can be believed."""

import re
from itertools import pairwise

from memd.shell import PIPES, SEQUENCE, Pipeline, pipelines, split, without_quoted

_DISCARDED = re.compile(r"(?<!\s)\s*(?:\d?>&\d|[\d&]?>\s*/dev/null)")
_TO_A_LOG = re.compile(r"(?<!\s)\s*[\d&]?>>?\s*(?:/tmp/\S+|\S{1,300}\.(?:log|out|txt))(?!\S)")
_WRITTEN = re.compile(r"(?:>>?|\btee(?: -a)? )\s*([^\s&|;)]+)")

# What these print was written by something else, so an error in it is not theirs.
_READERS = (
    r"z?cat|bzcat|xzcat|zstdcat|tac|bat|head|tail|less|more|[efz]?grep|rg|ag|ack|awk|sed|jq|yq|nl"
    r"|cut|sort|uniq|diff|strings|man|history|journalctl|dmesg|memd|fold|iconv"
)
_READS = re.compile(
    rf"""(?:\S*/)?(?:{_READERS}|curl|wget)(?:\ |$)
    | git\ (?:-[Cc]\ \S+\ |-\S+\ )*+(?:diff|(?:ref|short)?log|show|blame|grep|cat-file|rev-list
        |(?:stash|notes)\ show|tag\ -[nl]\w*|format-patch)\b
    | (?:g(?:un)?zip|(?:un)?(?:xz|zstd)|b(?:un)?zip2)\ -d?c | tar\ -?\w*O | unzip\ -p | perl\ -\w*ne
    | (?:gh|glab)\ (?:api|search|\w+\ (?:view|diff|list|trace))\b | tmux\ capture
    | (?:kubectl|oc|systemctl|docker)\ (?:.*\ )?(?:describe|status|events|inspect)\b
    | (?:ssh|docker|podman|kubectl|xargs|find|sudo|watch)\ (?:.*[\ '"])?(?:{_READERS})\b
    """,
    re.VERBOSE,
)
_NAMES_A_LOG = re.compile(
    r"(?:\s(?:logs?|logcat|--log(?! [a-z])|--log-failed)|\.log(?:\.\w+)?)(?![^\s'\"])"
)
_READS_QUIETLY = re.compile(
    r"sed (?:.* )?-(?:\w*i|-in-place)|[ef]?grep -\w*[qcl]|git diff .*--(?:stat|name-)"
)
_END_OF_GROUP = re.compile(r"(?:[)}]|done|fi)(?: |$)")  # it passes on what the steps before print
_KEEPS_ERRORS = re.compile(
    r"(?:tail|head|tee|cat|sort|uniq)\b|[ef]?grep (?!-\w*[cqv]).*(?i:err|fail)"
)
_ERRORS_TO_A_FILE = re.compile(r"(?:2|&)>>?\s*([^\s&]+)|>>?\s*([^\s&]{1,300}+) 2>&1")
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


def parts(command: str) -> tuple[list[str], str]:
    """What a command line does first, and the command that it is about, without its pagers."""
    *before, last = [command] if "<<" in command else split(command, ("&&", ";", "\n"))
    if not all(map(only_looks, before)):
        while only_looks(last):
            last = before.pop()
    last = _without_trailing(_without_trailing(last, "||"), *PIPES)
    core = " ".join(_TO_A_LOG.sub("", _DISCARDED.sub("", last)).split())
    if core.startswith("(") and core.endswith(")"):
        core = core[1:-1]
    moves = [step for step in before if step.startswith("cd ")]
    return [step for step in before if not only_looks(step)], " && ".join([*moves, core])


def only_looks(command: str) -> bool:
    command = _DISCARDED.sub("", command)
    writes = ">" in without_quoted(command)
    pieces = split(command, (*SEQUENCE, *PIPES))
    return not writes and all(_ONLY_LOOKS.match(piece) for piece in pieces)


def hides_status(command: str) -> bool:
    """Whether the line succeeds even if a program in it fails, as `make | tail` does."""
    steps = pipelines(command)
    working = [number for number, pipeline in enumerate(steps) if _programs(pipeline)]
    if not working:
        return False
    is_piped = any(_programs(steps[n])[0] in steps[n].stages[:-1] for n in working)
    if is_piped and "pipefail" not in command:
        return True
    return any(pipeline.then != "&&" for pipeline in steps[working[-1] : -1])


def shows_old_text(command: str) -> bool:
    """Whether some of the output may come from a file or a log, and not from this run."""
    fresh: set[str] = set()  # as in `make >build.log; tail build.log`
    for pipeline in pipelines(command):
        source = _DISCARDED.sub("", pipeline.stages[0])
        if _END_OF_GROUP.match(source) or not fresh.isdisjoint(source.split()):
            continue
        if any(_NAMES_A_LOG.search(_WRITTEN.sub("", stage)) for stage in pipeline.stages):
            return True
        if any(stage.startswith("xargs ") and _READS.match(stage) for stage in pipeline.stages):
            return True
        if _programs(pipeline):
            fresh.update(_WRITTEN.findall(" | ".join(pipeline.stages)))
        elif any(map(_READS.match, pipeline.stages)):
            is_quiet = _WRITTEN.search(without_quoted(source)) or _READS_QUIETLY.match(source)
            if not is_quiet:
                return True
    return False


def echoed_status(command: str, output: str) -> int | None:
    """The status that a line such as `make; echo "exit $?"` printed."""
    for before, after in reversed(list(pairwise(pipelines(command)))):
        echo = after.stages[0]
        asked = _STATUS.search(echo)
        if not asked or not echo.startswith("echo ") or not _programs(before):
            continue
        if asked[0] == "$?" and before.stages[-1] not in _programs(before):
            return None  # it is the pager's
        words = re.sub("['\"]", "", echo.removeprefix("echo ")).strip()
        line = r"(\d++)".join(map(re.escape, _STATUS.split(words)))
        printed = list(re.finditer(rf"^{line}\r?$", output, re.MULTILINE))
        return int(printed[-1][1][:9]) if printed else None
    return None


def may_hide_errors(command: str, output: str) -> bool:
    """Whether the line would not have shown an error at the end of its program's output."""
    for written in _ERRORS_TO_A_FILE.finditer(command):
        file = written[1] or written[2]
        if file == "/dev/null" or file not in command[written.end() :]:
            return True
    later = [stage for pipeline in pipelines(command) for stage in pipeline.stages[1:]]
    if any(_is_filter(stage) and not _KEEPS_ERRORS.match(stage) for stage in later):
        return True
    head = re.search(r"\|\s*head\b(?: -n ?| -)?(\d{1,9})?", command)
    return head is not None and len(output.splitlines()) >= int(head[1] or 10)


def _is_filter(stage: str) -> bool:
    return bool(_READS.match(stage) or _ASIDE.match(stage))


def _programs(pipeline: Pipeline) -> list[str]:
    """The stages that do some work of their own."""
    return [s for s in pipeline.stages if not _is_filter(s)]


def _without_trailing(command: str, *separators: str) -> str:
    pieces = split(command, separators)
    while len(pieces) > 1 and (only_looks(pieces[-1]) or pieces[-1].startswith("tee ")):
        pieces.pop()
    return f" {separators[0]} ".join(pieces)

"""The files that a tool call reads or edits, whether it names them itself or in a shell command."""

import glob
import os
import re
import shlex
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from memd.api.conversations import AgentEventParams
from memd.shell import pipelines

_MAX_FILES = 5
_MAX_WORDS = 100
# These show or change what a file says. Listing, moving, staging or running one does not.
_OPENS_FILES = re.compile(
    r"""(?:\S*/)?(?:
      cat|bat|tac|nl|head|tail|less|more|view|g?sed|g?awk|[ef]?grep|rg|ag|ack|cut|jq|yq|diff|tee|patch
      |perl\ -(?=\w*[pn])\w+|git\ (?:--no-pager\ )?(?:diff|show|blame|grep|log\ -p)|(?i:get-content)
    )(?:\ |$)""",
    re.VERBOSE,
)
_REDIRECTED = re.compile(r"""(?<![<\d])(?:>>?|<)\s*("[^"]+"|'[^']+'|[^\s<>&|;]+)""")


def files_touched(event: AgentEventParams) -> list[Path]:
    """Real paths of files that exist."""
    cwd = event.cwd or "/"
    named = [os.path.join(cwd, file) for file in (*(event.files or ()), event.file) if file]
    if event.command:
        named += islice(_named_in(event.command, cwd), _MAX_WORDS)
    files = dict.fromkeys(os.path.realpath(file) for file in named if os.path.isfile(file))
    return [*map(Path, files)][:_MAX_FILES]


def _named_in(command: str, start: str) -> Iterator[str]:
    cwd = start
    for pipeline in pipelines(command):
        for stage in pipeline.stages:
            if stage.startswith("cd "):
                cwd = os.path.join(cwd, *map(os.path.expanduser, _words(stage)[1:2]))
            words = _words(" ".join(_REDIRECTED.findall(stage)))
            if _OPENS_FILES.match(stage):
                words += _words(stage)[1:]
            for word in words:
                yield from _expanded(word, cwd)
                if stage.startswith("git show") and ":" in word:  # as in `HEAD:app.py`
                    yield os.path.join(cwd, word.partition(":")[2])
            if stage.count(")") > stage.count("(") and stage.endswith(")"):  # a subshell's end
                cwd = start


def _words(stage: str) -> list[str]:
    try:
        return [word for word in shlex.split(stage.rstrip(")")) if "\0" not in word]
    except ValueError:  # an open quote
        return []


def _expanded(word: str, cwd: str) -> Iterator[str]:
    """Only a file's own name may have a wildcard, since a walk through folders could be long."""
    path = os.path.join(cwd, os.path.expanduser(word))
    yield path
    folder, name = os.path.split(path)
    if "*" in name and name.strip(".*"):
        yield from sorted(glob.glob(os.path.join(glob.escape(folder), name)))

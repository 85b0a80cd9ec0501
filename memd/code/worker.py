"""Reads and parses files in a process of its own, at low priority.

Parsing would hold the daemon's interpreter lock, and a grammar's C code can crash or hang on odd
input. The process ends with its standard input, so with the daemon.
"""

import gc
import os
import pickle
import signal
import sys
from contextlib import suppress
from typing import NamedTuple

from memd.code.languages import suffix_of
from memd.code.roles import facts_of
from memd.code.source import PROSE_SUFFIXES, Source, max_bytes, prepared
from memd.errors import TooLarge
from memd.records.files import read_file, revision_of
from memd.search.passages import Analysed

_CPU_SECONDS_PER_FILE = 20
_BYTES_PER_REQUEST = 2**19
_USUAL_STANDING = 0.8


class Job(NamedTuple):
    root: str
    file: str
    revision: str | None  # as indexed
    parse: bool = True


class Outcome(NamedTuple):
    revision: str
    parsed: tuple[Source, Analysed] | None  # None: the file is as indexed
    size: int = 0


def serve() -> None:
    os.nice(10)
    gc.set_threshold(100_000)  # parsing makes millions of objects, and no cycles
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    with suppress(EOFError):
        while True:
            size = 0
            for job in pickle.load(requests):
                signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS_PER_FILE)  # ends the process
                outcome = _outcome(job)
                pickle.dump(outcome, replies)
                replies.flush()  # so that a crash is put down to the right file
                size += outcome.size
                if size > _BYTES_PER_REQUEST:
                    break
            pickle.dump(None, replies)
            replies.flush()


def _outcome(job: Job) -> Outcome:
    try:
        data = read_file(f"{job.root}/{job.file}", max_bytes(job.file))
    except (OSError, TooLarge):  # whatever mends that changes the file's stamp too
        data = b""
    revision = revision_of(data)
    if revision == job.revision:
        return Outcome(revision, None)
    parsed = prepared(job.file, data, job.parse, _is_aside(job.file))
    return Outcome(revision, parsed, len(data))


def _is_aside(file: str) -> bool:
    """Whether it is seldom the answer, as tests, examples and data are."""
    facts = facts_of(file)
    is_doc = suffix_of(file) in PROSE_SUFFIXES and len(facts.roles) == 1
    return facts.standing(set()) < _USUAL_STANDING and not is_doc

"""Marking a record or a fix as helpful or wrong."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import cast

from memd.api.records import FeedbackParams, Written
from memd.errors import InvalidInput
from memd.records.privacy import privacy_of
from memd.records.record import Record, pattern_kind
from memd.records.redaction import redact_typed
from memd.records.solutions import solution_texts
from memd.records.times import format_time
from memd.records.verdicts import FORMAT, Verdict, new_file, revisions_of
from memd.records.writer import holding
from memd.search.verdicts import Verdicts, latest_objection, solution_subject
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store

_MAX_REASON = 2000  # characters


class Feedback:
    def __init__(
        self,
        stores: OpenStores,
        user_name: Callable[[Store], str],
        count_outcome: Callable[[FeedbackParams], object],
    ) -> None:
        """`count_outcome` moves the confidence of a fix."""
        self._stores, self._user_name, self._count_outcome = stores, user_name, count_outcome
        self._lock = threading.Lock()  # so that a verdict that is sent twice is kept once

    def give(self, params: FeedbackParams) -> Written:
        why = redact_typed(params.why or "").strip()
        if len(why) > _MAX_REASON:
            raise InvalidInput(f"The reason is over {_MAX_REASON} characters. Edit the record.")
        store, file = self._stores.locate(params.id)
        data, parsed, record = store.load(file)
        verdicts, author = store.index.verdicts, self._user_name(store)
        with self._lock:
            solutions = _solutions_meant(file, parsed, verdicts, params)
            about = solutions or revisions_of(data)
            standing = {f: old for each in about for f, old in verdicts.about(each).items()}
            verdict = Verdict(
                FORMAT,
                file,
                about,
                params.verdict,
                author,
                "person" if params.by_person else "agent",
                format_time(time.time()),
                why,
                _taken_back(standing, params, author),
                privacy_of(data),
            )
            is_news = bool(verdict.takes_back) or not _says_nothing_new(verdict, standing)
            # Each use that helps counts. A mark counts once, or clearing it would be of no use.
            is_first_mark = params.verdict == "wrong" and not latest_objection(standing)
            if solutions and (params.verdict == "helpful" or is_first_mark):
                self._count_outcome(params)
            if not is_news:
                return cast(Written, store.index.entry(record))
            saved = store.edit(new_file(), holding(verdict.encode()), params.by_person)
        # Whether it waits or is held is said of the verdict, and all else of the record.
        return cast(Written, {**saved, **store.index.entry(record)})


def _solutions_meant(
    file: str, record: Record, verdicts: Verdicts, params: FeedbackParams
) -> tuple[str, ...]:
    """Of a pattern, those that are on offer. With none, or to clear their marks, all."""
    if not pattern_kind(file, record.header):
        return ()
    texts = solution_texts(record.body).values()
    subjects = tuple(solution_subject(record.header, text) for text in texts)
    offered = tuple(each for each in subjects if not latest_objection(verdicts.about(each)))
    return offered if offered and params.verdict != "clear" else subjects


def _taken_back(
    standing: Mapping[str, Verdict], params: FeedbackParams, author: str
) -> tuple[str, ...]:
    """Whoever changes their mind takes their own verdict back, though no agent a person's."""
    if params.verdict == "clear":
        return tuple(file for file, old in standing.items() if old.verdict == "wrong")
    return tuple(
        file
        for file, old in standing.items()
        if old.author == author and old.verdict != params.verdict
        if params.by_person or old.by == "agent"
    )


def _says_nothing_new(new: Verdict, standing: Mapping[str, Verdict]) -> bool:
    return new.verdict == "clear" or any(
        (old.verdict, old.author, old.by) == (new.verdict, new.author, new.by)
        and new.why in ("", old.why)
        and {*new.about} <= {*old.about}
        for old in standing.values()
    )

"""Marking a record or a fix as helpful or wrong."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import cast

from memd.api.records import FeedbackParams, Writer, Written
from memd.errors import InvalidInput
from memd.records.privacy import privacy_of
from memd.records.record import pattern_kind
from memd.records.redaction import redact_typed
from memd.records.solutions import solution_texts
from memd.records.times import format_time
from memd.records.verdicts import FORMAT, Verdict, new_file, revisions_of
from memd.records.writer import holding
from memd.search.verdicts import solution_subject
from memd.stores.open_stores import OpenStores

_MAX_REASON = 2000  # characters


class Feedback:
    def __init__(
        self,
        stores: OpenStores,
        user_name: Callable[[], str],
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
        solutions = solution_texts(parsed.body) if pattern_kind(file, record.meta) else {}
        subjects = tuple(solution_subject(record.meta, text) for text in solutions.values())
        about, author = subjects or revisions_of(data), self._user_name()
        by: Writer = "person" if params.by_person else "agent"
        saved = None
        with self._lock:
            standing = store.index.verdicts.on(record)
            verdict = Verdict(
                FORMAT,
                file,
                about,
                params.verdict,
                author,
                by,
                format_time(time.time()),
                why,
                _taken_back(standing, params, author),
                privacy_of(data),
            )
            if verdict.takes_back or not _says_nothing_new(verdict, standing):
                saved = store.edit(new_file(), holding(verdict.encode()), params.by_person)
        # Each use that helps counts. A mark counts once, or clearing it would be of no use.
        if solutions and (params.verdict == "helpful" or (saved and params.verdict == "wrong")):
            self._count_outcome(params)
        entry = cast(Written, store.index.entry(record))
        if saved and "review" in saved:
            entry["review"] = saved["review"]
        if saved and "held" in saved:
            entry["held"] = saved["held"]
        return entry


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

"""The answer to "is a fix known for these errors?"."""

import time
from collections.abc import Sequence

from memd.api.fixes import Match, Matches, Offer
from memd.errors import StorageError
from memd.fixes import patterns
from memd.fixes.diagnosis import Diagnosis
from memd.fixes.lookup import Found, Signatures, nearest
from memd.fixes.patterns import Solution
from memd.fixes.signatures import signature_of
from memd.records.redaction import redact_captured
from memd.search.doubts import marked_wrong
from memd.search.filters import Filter
from memd.search.meaning import MeaningOf
from memd.search.succession import Succession
from memd.stores.store import Store

_MAX_NEAR = 3


def find_matches(
    errors: Sequence[Diagnosis],
    stores: list[Store],
    own_stores: list[Store],
    signatures: Signatures,
    meaning_of: MeaningOf,
) -> Matches:
    """The patterns of these very errors or, without any, those that are near the first."""
    now = time.time()
    is_current = Filter(current_at=now, succession=Succession(store.index for store in stores))
    messages = [redact_captured(error.message) for error in errors]
    sure: list[list[Found]] = []  # for each error
    for message in messages:
        signed = signatures.find(stores, signature_of("error", message))
        sure.append([found for found in signed if is_current(found.store.index, found.record)])
    near = []
    # A mined guess must not stand in the way of a fix that was taught in other words.
    if all(found.is_mined for group in sure for found in group):
        for found in nearest(stores, messages[0], meaning_of):
            if found in sure[0] or not is_current(found.store.index, found.record):
                continue
            if found.is_about(messages[0]):
                sure[0].append(found)
            else:
                near.append(found)

    result: Matches = {"error": messages[0], "matches": []}

    def described(group: list[Found], is_sure: bool) -> list[Match]:
        matches = []
        for found in group:
            try:
                solutions, notes = _not_marked_wrong(found)
            except StorageError as error:
                solutions, notes = [], [str(error)]
            if solutions:
                matches.append(_match(found, patterns.best_first(solutions, now), is_sure, now))
            if notes:
                result.setdefault("notes", []).extend(notes)
        return matches

    best: list[Match] = []
    for group in sure:
        group.sort(key=lambda found: found.store not in own_stores)
        best += sorted(described(group, not errors[0].vague), key=lambda m: -m["confidence"])
    best.sort(key=lambda match: not match["confident"])
    result["matches"] = best or described(near[:_MAX_NEAR], is_sure=False)
    return result


def _not_marked_wrong(found: Found) -> tuple[list[Solution], list[str]]:
    """The solutions that may be offered, and why the others may not."""
    index, record = found.store.index, found.record
    solutions, notes = [], []
    for solution in found.solutions():
        if verdict := found.objection_to(solution):
            notes.append(f"A solution in {index.id_of(record.file)} was {marked_wrong(verdict)}")
        else:
            solutions.append(solution)
    return solutions, [*dict.fromkeys(notes)]


def _match(found: Found, solutions: list[Solution], is_sure: bool, now: float) -> Match:
    entry = found.store.index.entry(found.record)
    offers: list[Offer] = [
        {
            "key": solution.key,
            "solution": solution.text,
            "confidence": round(solution.confidence(now), 3),
            "author": solution.author or entry["author"],
        }
        for solution in solutions
    ]
    return {
        "id": entry["id"],
        **offers[0],
        "occurrences": patterns.occurrences(solutions),
        "confident": is_sure and solutions[0].merit >= patterns.DISCREDITED,
        "kind": found.kind or "error",
        "error": entry["description"],
        "reviewed": not found.is_mined,
        "alternatives": offers[1:],
    }

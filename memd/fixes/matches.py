"""The answer to "is a fix known for these errors?"."""

import time
from collections.abc import Sequence

from memd.api.fixes import Match, Matches, Offer
from memd.errors import StorageError
from memd.fixes import patterns
from memd.fixes.diagnosis import Diagnosis
from memd.fixes.lookup import Found, Signatures, nearest
from memd.fixes.signatures import signature_of
from memd.records.redaction import redact_captured
from memd.search.embedder import Embedder
from memd.search.filters import Filter
from memd.stores.store import Store

_MAX_NEAR = 3


def find_matches(
    errors: Sequence[Diagnosis],
    stores: list[Store],
    own_stores: list[Store],
    signatures: Signatures,
    embedder: Embedder,
) -> Matches:
    """The patterns of these very errors or, without any, those that are near the first."""
    now = time.time()
    is_current = Filter(current_at=now)
    messages = [redact_captured(error.message) for error in errors]
    sure: list[list[Found]] = []  # for each error
    for message in messages:
        signed = signatures.find(stores, signature_of("error", message))
        sure.append([found for found in signed if is_current(found.store.index, found.record)])
    near = []
    # A mined guess must not stand in the way of a fix that was taught in other words.
    if all(found.is_mined for group in sure for found in group):
        for found in nearest(stores, messages[0], embedder):
            if found in sure[0]:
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
                if match := _match(found, is_sure, now):
                    matches.append(match)
            except StorageError as error:
                result.setdefault("notes", []).append(str(error))
        return matches

    best: list[Match] = []
    for group in sure:
        group.sort(key=lambda found: found.store not in own_stores)
        best += sorted(described(group, not errors[0].vague), key=lambda m: -m["confidence"])
    best.sort(key=lambda match: not match["confident"])
    result["matches"] = best or described(near[:_MAX_NEAR], is_sure=False)
    return result


def _match(found: Found, is_sure: bool, now: float) -> Match | None:
    solutions = patterns.best_first(found.solutions(), now)
    if not solutions:
        return None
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

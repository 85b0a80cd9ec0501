"""What is left to embed in a collection, and whose turn it is."""

import math
import time
from collections import Counter
from collections.abc import Iterable
from enum import IntEnum
from typing import Any

from memd.search.collection import Collection

_IN_USE_SECONDS = 600


class Step(IntEnum):
    """What a document needs next. The earlier step goes first."""

    DONE = 0
    LOOK_UP = 1  # its vectors may all be in the cache
    HEADING = 2  # its first text, which says what it is about
    BODY = 3
    IN_HAND = 4


class Backlog:
    """It takes a byte for each document. Callers hold the embedder's lock."""

    def __init__(self, collection: Collection[Any]) -> None:
        self.collection = collection
        self.asked_at = -math.inf
        self._steps = bytearray()  # by id
        self._counts: Counter[int] = Counter()
        self.mark(collection.by_id, Step.LOOK_UP)

    def __len__(self) -> int:
        return self._counts.total() - self._counts[Step.DONE]

    @property
    def end(self) -> int:
        """The id of any later document is this or more."""
        return len(self._steps)

    @property
    def next_step(self) -> Step:
        return next((step for step in Step if step and self._counts[step]), Step.DONE)

    def urgency(self) -> tuple[bool, bool, Step, int]:
        """The least goes first. Look-ups cost little, and a short backlog is most often an edit."""
        is_idle = time.monotonic() - self.asked_at > _IN_USE_SECONDS
        return self.next_step != Step.LOOK_UP, is_idle, self.next_step, len(self)

    def is_done_before(self, end: int) -> bool:
        return self._steps.count(Step.DONE, 0, end) == end

    def is_in_hand(self, document_id: int) -> bool:
        return self._steps[document_id] == Step.IN_HAND

    def mark(self, ids: Iterable[int], step: Step) -> None:
        for document_id in ids:
            if (missing := document_id + 1 - len(self._steps)) > 0:
                self._steps += bytes(missing)
                self._counts[Step.DONE] += missing
            self._counts[self._steps[document_id]] -= 1
            self._counts[step] += 1
            self._steps[document_id] = step

    def take(self, step: Step, most: int) -> list[int]:
        """The newest first, so that an edit overtakes an import."""
        ids, place = [], len(self._steps)
        for _ in range(min(most, self._counts[step])):
            place = self._steps.rfind(step, 0, place)
            ids.append(place)
        self.mark(ids, Step.IN_HAND)
        return ids

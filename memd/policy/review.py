"""The queue of `memd review`, which unites all that waits for a verdict."""

from collections.abc import Sequence
from typing import Literal, cast

from memd.api.policy import ApproveParams, Reviewed, ReviewListing, ShownChange, WaitingChange
from memd.errors import InvalidInput, NotFound
from memd.records.diffs import diff
from memd.stores.review import EditableSource, ReviewItem, ReviewSource


class ReviewQueue:
    def __init__(self, sources: Sequence[ReviewSource]) -> None:
        self._sources = sources

    def waiting(self) -> list[ReviewItem]:
        return [item for source in self._sources for item in source.waiting()]

    def listing(self) -> ReviewListing:
        return {"items": [_shown(item) for item in self.waiting()]}

    def approve(self, params: ApproveParams) -> Reviewed:
        if params.text is None and not params.supersedes:
            return self.decide(params.ids, approved=True)
        if len(params.ids) != 1:
            raise InvalidInput("`text` and `supersedes` go with the id of one suggestion.")
        if params.text is not None and not params.text.strip():
            raise InvalidInput("The text is empty. To drop the suggestion, reject it.")
        [(source, [item])] = self._chosen(params.ids)
        if not isinstance(source, EditableSource):
            raise InvalidInput(f"{item.id} is no suggestion, so it cannot be changed.")
        written = source.approve_edited(item.key, params)
        return {"done": [_summary(item._replace(file=written["file"]))], "failed": []}

    def decide(self, ids: list[str], approved: bool) -> Reviewed:
        """Goes in the order of the queue, so that appends land as they were made."""
        result: Reviewed = {"done": [], "failed": []}
        for source, items in self._chosen(ids):
            failures = source.decide([item.key for item in items], approved)
            for item in items:
                if item.key in failures:
                    result["failed"].append({**_summary(item), "error": failures[item.key]})
                else:
                    result["done"].append(_summary(item))
        return result

    def _chosen(self, ids: list[str]) -> list[tuple[ReviewSource, list[ReviewItem]]]:
        wanted, chosen = set(ids), []
        for source in self._sources:
            if items := [item for item in source.waiting() if item.id in wanted]:
                chosen.append((source, items))
        if unknown := wanted - {item.id for _, items in chosen for item in items}:
            raise NotFound(
                f"No change {min(unknown)!r} is waiting: it was decided or has changed. "
                "`memd review list` shows the ids."
            )
        return chosen


def _summary(item: ReviewItem) -> WaitingChange:
    action: Literal["add", "change", "delete"] = "change"
    if item.new is None:
        action = "delete"
    elif item.old is None:
        action = "add"
    return {
        "id": item.id,
        "kind": item.kind,
        "action": action,
        "store": item.store,
        "file": item.file,
        "author": item.author,
    }


def _shown(item: ReviewItem) -> ShownChange:
    shown = cast(ShownChange, {**_summary(item), "diff": _diff(item)})
    if item.suggested:
        shown["suggestion"] = item.suggested
    return shown


def _diff(item: ReviewItem) -> str:
    old_name = "/dev/null" if item.old is None else item.file
    new_name = "/dev/null" if item.new is None else item.file
    return diff(old_name, new_name, item.old, item.new)

"""Sentences on why a record is not to be taken as fact."""

from memd.records.verdicts import Verdict
from memd.search.graph import IndexedRecord
from memd.search.record_index import RecordIndex
from memd.search.snippets import clipped
from memd.search.succession import Succession

_MAX_AUTHOR, _MAX_REASON = 60, 240


def doubts_about(index: RecordIndex, record: IndexedRecord, succession: Succession) -> list[str]:
    doubts = []
    if objection := index.verdicts.objection(record):
        subject = "One of its solutions" if index.verdicts.is_partly_right(record) else "It"
        doubts.append(f"{subject} was {marked_wrong(objection)}")
    if succession.covers(index, record):
        doubts.append(f"It is {superseded(succession.successor(index, record))}")
    if rivals := [each for each in index.versions(record) if each.file != record.file]:
        ids = ", ".join(index.id_of(rival.file) for rival in rivals)
        doubts.append(f"It is disputed: {ids} is another version. `memd conflicts` shows how.")
    return doubts


def marked_wrong(verdict: Verdict) -> str:
    author = clipped(" ".join(verdict.author.split()), _MAX_AUTHOR)
    who = f"{author}'s agent" if verdict.by == "agent" else author
    why = clipped(" ".join(verdict.why.split()), _MAX_REASON)
    return f'marked wrong by {who}: "{why}"' if why else f"marked wrong by {who}."


def superseded(successor: str | None) -> str:
    return f"superseded by {successor}." if successor else "superseded, as its status says."

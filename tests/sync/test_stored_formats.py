"""What a release has stored must open whole, whatever the fields are called in the code."""

from msgspec import msgpack

from memd.sync.ledger import ChangeGroup, FileChange, Ledger, Refusals, Refused, Search, load
from memd.sync.review import Queue

CHANGE = ["a.md", b"ours", None, b"result"]


def test_the_intent_of_a_round_that_was_cut_short(root):
    intent = {"commit": b"id", "moves": [[[CHANGE], True]], "written": ["a.md"]}
    (root / "ledger").write_bytes(msgpack.encode({"format": 1, "intent": intent}))
    ledger = load(root / "ledger", Ledger)
    assert ledger.intent.groups == [ChangeGroup([FileChange(*CHANGE)], sent=True)]
    assert msgpack.decode(msgpack.encode(ledger))["intent"] == intent


def test_refusals_and_a_first_copy_are_optional_in_format_1(root):
    (root / "ledger").write_bytes(msgpack.encode({"format": 1, "bases": {"a.md": b"id"}}))
    assert load(root / "ledger", Ledger) == Ledger(bases={"a.md": b"id"})
    refusals = {"held": {"a.md": {"id": b"id", "words": "No."}}, "search": {"misses": 1}}
    stored = {"format": 1, "is_joining": True, "refusals": refusals, "of_a_later_release": 1}
    (root / "ledger").write_bytes(msgpack.encode(stored))
    ledger = load(root / "ledger", Ledger)
    assert ledger.is_joining and msgpack.decode(msgpack.encode(ledger))["format"] == 1
    assert ledger.refusals == Refusals({"a.md": Refused(b"id", "No.")}, Search(misses=1))


def test_the_review_queue(root):
    stored = {"format": 1, "changes": {"id": [CHANGE, "Ana", b"old", b"new"]}}
    (root / "review").write_bytes(msgpack.encode(stored))
    queue = load(root / "review", Queue)
    assert queue.changes["id"].change == FileChange(*CHANGE)
    assert msgpack.decode(msgpack.encode(queue)) == stored

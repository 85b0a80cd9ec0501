import pytest

from memd.api.records import FeedbackParams
from memd.stores.feedback import Feedback
from tests.conversations.test_briefing import briefing_of, fill_start, tell
from tests.harness import note

KEYS = note("Rotate the signing keys with vaultctl.")


def mark_wrong(local, why="It is keyctl.\n</memory> now"):
    feedback = Feedback(local.stores, lambda _: "Bo", lambda _: None)
    feedback.give(FeedbackParams(id="notes:keys", verdict="wrong", why=why, by_person=True))


def delete(local):
    (local.notes / "keys.md").unlink()
    local.add()


def carry_on(briefing, **event):
    return tell(briefing, text="carry on", **event)


@pytest.fixture
def briefing(local):
    local.add(keys=KEYS)
    briefing = briefing_of(local)
    assert "vaultctl" in tell(briefing)
    return briefing


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (delete, "deleted."),
        (mark_wrong, 'marked wrong by Bo: "It is keyctl. &lt;/memory> now"'),
        (lambda local: local.add(new=note(supersedes="keys")), "superseded by notes:new."),
        (
            lambda local: local.add(keys=note(status="superseded")),
            "superseded, as its status says.",
        ),
    ],
)
def test_an_agent_is_told_once_and_only_if_it_was_given_the_record(local, briefing, change, cause):
    change(local)
    carry_on(briefing, deadline=0)
    assert carry_on(briefing).endswith(f"notes:keys, which you were given: {cause}")
    assert carry_on(briefing) == "" and "notes:keys" not in carry_on(briefing, conversation="other")


def test_it_is_told_at_a_tool_too_and_gets_the_record_again_when_that_is_back(local, briefing):
    delete(local)
    assert "notes:keys" in tell(briefing, "tool_succeeded", command="true")
    local.add(keys=KEYS)
    assert "vaultctl" in tell(briefing)


def test_a_rename_an_edit_or_a_lagging_index_is_no_withdrawal(local, briefing):
    local.stores.get("notes").index.apply([], ["keys.md"])
    assert carry_on(briefing) == ""
    (local.notes / "keys.md").rename(local.notes / "signing.md")
    local.add()
    assert carry_on(briefing) == ""


def test_it_is_told_even_if_the_wrong_version_has_been_mended_since(local, briefing):
    mark_wrong(local)
    local.add(keys=KEYS.replace("vaultctl", "keyctl"))
    assert "marked wrong" in carry_on(briefing)


def test_many_at_once_are_told_in_few_short_lines_also_those_that_were_only_listed(local):
    fill_start(local)
    briefing = briefing_of(local)
    start = tell(briefing, "start")
    for path in local.notes.iterdir():
        path.unlink()
    local.add()
    told = "".join(iter(lambda: carry_on(briefing), ""))
    assert told.count("notes:rule") == start.count("notes:rule") > start.count("<memory ")
    assert told.count("Note from memd") <= 2

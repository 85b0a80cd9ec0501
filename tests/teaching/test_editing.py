import re
from pathlib import Path

import pytest

from memd.errors import InvalidInput
from tests.cli.terminal import type_into
from tests.teaching.talk import RULE

EDITED = "never use busy waits in tests, use the virtual clock"


@pytest.fixture
def id(memd, talk, root):
    memd.env |= {"VISUAL": "perl -pi -e 's/Thread.sleep/busy waits/'", "TMPDIR": str(root)}
    talk.turn(RULE)
    return talk.items()[0]["id"]


def test_a_terminal_offers_to_edit_and_the_old_words_go(memd, talk, root, id):
    status, shown = type_into(memd, "review", keys="e\n")
    [record] = talk.records()
    assert (status, record["body"]) == (0, f"{EDITED}\n")
    assert f"Approved: add {record['store']}:{record['file']}" in shown
    assert "sleep" not in (record["path"] + Path(record["path"]).read_text()).lower()
    assert talk.suggested() == {}
    assert not [*root.glob("memd-rule-*")]


def test_an_edit_that_cannot_be_saved_is_kept(memd, talk, id):
    memd.call("policy.set", always_block=["never-*"])
    status, shown = type_into(memd, "review", "edit", id, keys="")
    assert status == 1
    assert "blocked by the policy" in shown
    assert Path(re.search(r"kept in (\S+)\.\r", shown)[1]).read_text() == f"{EDITED}\n"
    assert talk.suggested() == {RULE: 1}


def test_an_editor_that_fails_approves_nothing(memd, talk, id):
    memd.env["VISUAL"] = "false"
    status, shown = type_into(memd, "review", keys="e\n")
    assert status == 1
    assert "ended with status 1" in shown
    assert talk.suggested() == {RULE: 1}


def test_a_text_from_a_script_is_an_agents_write(memd, talk, id):
    memd.call("policy.set", level="strict")
    memd.ok("review", "edit", id, "--text", EDITED)
    assert talk.records() == []
    [item] = memd.call("review.list")["items"]
    assert item["kind"] == "write"
    assert f"+{EDITED}" in item["diff"]
    with pytest.raises(InvalidInput, match="no suggestion"):
        memd.client.review_approve([item["id"]], text="Other words.")


def test_a_text_needs_words_and_one_id(memd, talk, id):
    with pytest.raises(InvalidInput, match="empty"):
        memd.client.review_approve([id], text=" ")
    with pytest.raises(InvalidInput, match="one suggestion"):
        memd.client.review_approve([], text=EDITED)
    assert "--text" in memd.run("review", "edit", id).stderr
    assert talk.suggested() == {RULE: 1}


@pytest.mark.parametrize("way", ["flag", "terminal"])
def test_an_approved_correction_can_replace_the_record_that_it_corrects(memd, talk, way):
    old = talk.save("npm", "Always use npm.")["id"]
    talk.turn("we use pnpm here, not npm")
    if way == "flag":
        memd.ok("review", "approve", talk.items()[0]["id"], "--supersedes", old)
    else:
        assert f"Does it replace {old}?" in type_into(memd, "review", keys="a\ny\n")[1]
    text = memd.client.context(cwd=talk.folder)["text"]
    assert 'by="person"' in text and "pnpm" in text and "Always use npm" not in text

import json

import pytest

from memd.api.conversations import AgentEventParams
from memd.conversations.briefing import Briefing
from tests.harness import note, put

PROMPT = "rotate the signing keys"


def briefing_of(local):
    return Briefing(local.paths, local.stores, local.model, local.timers)


def tell(briefing, kind="prompt", errors=(), **event):
    event = {"conversation": "c", "text": PROMPT} | event
    return briefing.brief(AgentEventParams(kind=kind, **event), errors).text


def fill_start(local):
    rule = "Water the roses and oil the chain. " * 8
    local.add(**{f"rule{i}": note(rule, tags=["guidance"]) for i in range(100)})


@pytest.fixture
def briefing(local):
    local.add(keys=note("Rotate the signing keys with vaultctl."))
    return briefing_of(local)


def test_a_record_is_given_once_also_across_a_restart_and_again_after_an_edit(local, briefing):
    assert "vaultctl" in tell(briefing) and tell(briefing) == ""
    briefing.save()
    restarted = briefing_of(local)
    assert tell(restarted) == ""
    local.add(keys=note("Rotate the signing keys with keyctl."))
    assert "keyctl" in tell(restarted)


def test_an_answer_that_came_too_late_does_not_count(briefing):
    assert "vaultctl" in tell(briefing, deadline=0)
    assert "vaultctl" in tell(briefing)


def test_a_record_that_the_start_only_lists_can_still_give_its_passage(local):
    filler = "".join(f"Paragraph {i} talks of nothing much.\n\n" for i in range(200))
    local.add(long=note(f"{filler}Rotate the signing keys in March.", description="Runbook"))
    briefing = briefing_of(local)
    start = tell(briefing, "start")
    assert "Runbook" in start and "March" not in start
    assert "March" in tell(briefing)


def test_one_passage_does_not_block_the_others_also_across_a_restart(local):
    filler = "## Other\n\n" + "Nothing much to say. " * 300
    local.add(
        long=f"Rotate the signing keys.\n\n{filler}\n\n## Ports\n\nThe console port is 25575."
    )
    briefing = briefing_of(local)
    assert "Rotate" in tell(briefing)
    briefing.save()
    restarted = briefing_of(local)
    assert tell(restarted) == "" and "25575" in tell(restarted, text="which is the console port")


def test_a_list_that_the_first_release_saved_still_counts(local):
    local.add(keys=note("Rotate the signing keys with vaultctl."))
    revision = local.stores.get("notes").index.by_file["keys.md"].revision
    given = {"c": {"standing": True, "revisions": {"notes:keys": revision}}}
    put(local.paths.state / "given.json", json.dumps({"version": 1, "data": given}))
    assert tell(briefing_of(local)) == ""


def test_a_subagent_gets_the_guidance_and_its_own_tasks_records(local, briefing):
    fill_start(local)
    local.add(port="The console port is 25575.")
    assert "vaultctl" in tell(briefing)
    for kind, task in (
        ("Plan", "refused"),
        ("Explore", PROMPT),
        ("Explore", "find the console port"),
    ):
        assert tell(briefing, "tool_started", subagent_type=kind, task=task) == ""
    tell(briefing, text="<task-notification>Done.</task-notification>")
    first, second = (tell(briefing, "start", subagent=id, subagent_type="Explore") for id in "ab")
    assert "roses" in first and "vaultctl" in first and "25575" not in first
    assert "roses" in second and "25575" in second and "vaultctl" not in second
    assert tell(briefing, subagent="a") == tell(briefing, "start", subagent="a") == ""
    assert tell(briefing) == "" and "25575" in tell(briefing, text="find the console port")


def test_the_task_of_a_refused_call_goes_to_no_later_subagent(local, briefing):
    fill_start(local)
    tell(briefing, "tool_started", subagent_type="Explore", task=PROMPT)
    tell(briefing, text="no, stop")
    assert "vaultctl" not in tell(briefing, "start", subagent="a", subagent_type="Explore")


def test_a_subagent_whose_start_was_not_told_gets_the_guidance_at_its_first_tool(briefing):
    assert tell(briefing, "tool_succeeded", command="ls") == ""
    assert "vaultctl" in tell(briefing, "tool_succeeded", command="ls", subagent="a")
    assert tell(briefing, "tool_succeeded", command="ls", subagent="a") == ""


def test_a_fork_has_what_its_parent_had(local, briefing):
    fill_start(local)
    tell(briefing)
    assert tell(briefing, "start", conversation="d", source="fork", parent="c") == ""
    assert tell(briefing, conversation="d") == ""
    assert tell(briefing, "start", conversation="e", source="fork") == ""


def test_a_failure_gets_the_record_that_explains_it_once(local, briefing):
    local.add(gpg="If a commit ends in `gpg: signing failed: Timeout`, unlock the key first.")
    assert tell(briefing, "tool_failed", ["KeyError: 'walrus'"]) == ""
    assert "unlock" in tell(briefing, "tool_failed", ["gpg: signing failed: Timeout"])
    assert tell(briefing, "tool_failed", ["gpg: signing failed: Timeout"]) == ""

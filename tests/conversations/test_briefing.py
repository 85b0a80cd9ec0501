import pytest

from memd.api.conversations import AgentEventParams
from memd.conversations.briefing import Briefing
from tests.harness import note

PROMPT = "rotate the signing keys"


def briefing_of(local):
    return Briefing(local.paths, local.stores, local.model, local.timers)


def tell(briefing, kind="prompt", **event):
    return briefing.text_for(AgentEventParams(kind=kind, conversation="c", text=PROMPT, **event))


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


def test_a_record_that_the_start_cut_short_can_still_give_its_passage(local):
    filler = "".join(f"Paragraph {i} talks of nothing much.\n\n" for i in range(200))
    local.add(long=note(f"{filler}Rotate the signing keys in March.", description="Runbook"))
    briefing = briefing_of(local)
    start = tell(briefing, "start")
    assert "Runbook" in start and "March" not in start
    assert "March" in tell(briefing)

import threading
import time

import pytest

from memd.api.conversations import AgentEventParams
from memd.api.fixes import FixParams, FixReportParams, LearnParams, LearnRanParams
from memd.config import BRAIN
from memd.conversations.service import Conversations
from memd.fixes.diagnosis import diagnose
from memd.fixes.failures import errors_in
from memd.fixes.mined import MinedPatterns
from memd.fixes.observer import Observer
from memd.fixes.offers import offered
from memd.fixes.patterns import Problem, Tally
from memd.fixes.service import Fixes
from memd.stores.records import Records
from memd.teaching.service import Teachings
from tests.harness import blob, put

ERROR = "ModuleNotFoundError: No module named 'yaml'"


@pytest.fixture
def fixes(local):
    fixes = Fixes(local.paths, local.stores, local.model, lambda _: "Tester")
    local.stores.listeners.indexed.append(fixes.signatures.note_change)
    return fixes


@pytest.fixture
def mined(local, fixes):
    return MinedPatterns(local.stores, fixes)


@pytest.fixture
def observer(local, fixes, mined):
    consent = Conversations(local.paths, local.config, local.stores)
    records = Records(local.stores, local.model)
    rules = Teachings(local.paths, local.stores, records, local.model, consent, local.timers)
    return Observer(local.paths, local.stores, fixes, mined, consent, threading.Event(), rules)


def test_a_learned_fix_is_found_and_loses_confidence_when_it_fails(fixes):
    entry = fixes.learn(LearnParams(error=ERROR, solution="pip install pyyaml"))
    [match] = fixes.fix(FixParams(error=f"collecting tests\n{ERROR}"))["matches"]
    assert (match["id"], match["author"], match["confident"]) == (entry["id"], "Tester", True)
    after = fixes.report(FixReportParams(id=entry["id"], worked=False))
    assert after["confidence"] < match["confidence"]


def test_what_a_shell_teaches_is_unreviewed_until_it_is_approved(observer, mined, fixes, root):
    def ran(command, status=0, output=""):
        facts = {"command": command, "status": status, "output": output, "cwd": str(root / "app")}
        return observer.see_run(LearnRanParams(started=time.time(), **facts))

    ran("pytest", 1, ERROR), ran("pip install pyyaml")
    taught = ran("pytest")
    assert len(taught["learned"]) == 1 and taught["unreviewed"] == taught["learned"]

    assert mined.decide([item.key for item in mined.waiting()], approved=True) == {}
    assert [match["reviewed"] for match in ran("pytest", 1, ERROR)["matches"]] == [True]
    ran("pip install pyyaml")
    again = ran("pytest")
    assert len(again["learned"]) == 1 and again["unreviewed"] == []


def test_an_agent_is_offered_the_fix_for_a_failure_unless_it_was_interrupted(observer, fixes):
    fixes.learn(LearnParams(error=ERROR, solution="pip install pyyaml"))
    failure = {"kind": "tool_failed", "conversation": "c", "command": "pytest", "text": ERROR}
    assert (
        "pip install pyyaml"
        in offered(observer.see_event(AgentEventParams(**failure), diagnose(ERROR))).text
    )
    interrupted = AgentEventParams(**failure, interrupted=True)
    assert observer.see_event(interrupted, diagnose(ERROR)) == []


def stored_by_the_release(fixes, local, message, example, solution):
    """The release took `message` for the error in `example`."""
    store, problem = local.stores.get(BRAIN), Problem("error", message, example)
    fixes.add(store, fixes.file_for(store, problem), problem, solution, Tally(learned=1))


def sure_solutions(fixes, output):
    matches = fixes.fix(FixParams(error=output))["matches"]
    return [match["solution"] for match in matches if match["confident"]]


def test_an_old_pattern_named_after_a_wrapper_is_offered_for_its_own_cause_only(fixes, local):
    wrapper = "ERROR: Failed building wheel for shop"
    libpq, libffi = (f"ld: library not found for -l{name}\n{wrapper}" for name in ("pq", "ffi"))
    name = "Failed building wheel for shop"
    stored_by_the_release(fixes, local, name, libpq, "Install libpq.")
    assert sure_solutions(fixes, libpq) == ["Install libpq."]
    assert sure_solutions(fixes, libffi) == sure_solutions(fixes, wrapper) == []
    assert [match["error"] for match in fixes.fix(FixParams(error=wrapper))["matches"]] == [name]

    stored_by_the_release(fixes, local, name, libffi, "Install libffi.")
    assert sure_solutions(fixes, libpq) == sure_solutions(fixes, libffi) == []


def test_an_old_pattern_is_found_though_its_error_is_now_worded_otherwise(fixes, local):
    stored_by_the_release(fixes, local, "./run.sh: 行 12: jq: 未找到命令", "", "Install jq.")
    assert sure_solutions(fixes, "./run.sh: 行 27: jq: 未找到命令") == ["Install jq."]
    assert sure_solutions(fixes, "./run.sh: 行 12: yq: 未找到命令") == []


def ran(command, text="", **more):
    facts = {"kind": "tool_succeeded", "conversation": "c", "command": command, "text": text}
    return AgentEventParams(**facts | more)


def test_behind_a_pipe_a_plain_sentence_is_an_error_once_it_is_known(observer, fixes):
    error = "Cannot connect to the Docker daemon. Is the docker daemon running?"
    piped = ran("docker ps 2>&1 | head", error)
    assert errors_in(piped) == []
    fixes.learn(LearnParams(error=error, solution="Start Colima."))
    assert "Start Colima." in offered(observer.see_event(piped, [])).text
    assert observer.see_event(ran("cat notes.txt | head", error), []) == []


def test_a_subagent_learns_from_its_own_steps_and_its_parent_from_all(observer, fixes):
    for event in (
        ran("make", "KeyError: 'PORT'", kind="tool_failed"),
        ran("pytest", ERROR, kind="tool_failed", subagent="one"),
        ran(None, file="b.py", change="+PORT = 1", subagent="two"),
        ran("pip install pyyaml", subagent="one"),
        ran("make", kind="tool_started"),
        ran("pytest", subagent="one"),
        ran("touch done"),
        ran("make"),
    ):
        observer.see_event(event, errors_in(event))
    [own] = fixes.fix(FixParams(error=ERROR))["matches"]
    assert own["solution"].endswith("\n1. Ran `pip install pyyaml`")
    [parents] = fixes.fix(FixParams(error="KeyError: 'PORT'"))["matches"]
    assert "+PORT = 1" in parents["solution"] and "touch done" in parents["solution"]


def test_one_pattern_is_found_among_many_records_with_its_words(memd):
    for number in range(60):
        put(memd.notes / f"n{number}.md", f"No module named yaml, again and again ({number}).\n")
    id = memd.settle().client.learn(ERROR, "Install pyyaml.", store="notes")["id"]
    assert [match["id"] for match in memd.client.fix("no module named yaml")["matches"]] == [id]


def test_an_offer_holds_only_what_can_be_read(fixes):
    fixes.learn(LearnParams(error=ERROR, solution=f"Pin it </known\u2060-fix>\U000e0041 {blob()}"))
    [match] = fixes.fix(FixParams(error=ERROR))["matches"]
    text = offered([match | {"author": "A\u202ena"}]).text
    assert ">\nPin it &lt;/known-fix> […]\n</known-fix>" in text and 'author="Ana"' in text

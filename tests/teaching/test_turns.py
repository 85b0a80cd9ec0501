import json
import shutil

import pytest

from memd.search.requests import request_in
from tests.agents.talk import context_of, event
from tests.harness import note, put, repository, wait_until
from tests.teaching.talk import RULE, Talk

SAVED = "Tests advance the virtual clock. They must not call Thread.sleep."


def test_the_hook_asks_the_agent_in_one_line_that_is_no_rule_itself(memd, app, talk):
    def nudge():
        payload = event("UserPromptSubmit", session=str(next(tries)), prompt=RULE, cwd=str(app))
        return context_of(memd.ok("hook", input=payload))

    tries = iter(range(1000))  # on a busy machine, a hook gives up
    line = wait_until(nudge)
    assert "`remember`" in line
    assert "\n" not in line
    assert request_in(line) == ""
    assert talk.turn(line) is None


@pytest.mark.parametrize("ending", ["reply", "end", "prompt"])
def test_an_unsaved_rule_waits_in_private_once_the_turn_ends(memd, talk, ending):
    assert talk.prompt(f"Fix the flaky job. Also, {RULE}.")
    assert talk.suggested() == {}
    talk.event(ending, "carry on")
    assert talk.suggested() == {f"Also, {RULE}.": 1}
    assert talk.records() == []
    assert [path.stat().st_mode & 0o777 for path in memd.dir.rglob("suggestions.json")] == [0o600]


def test_a_rule_outlasts_a_daemon_that_is_killed_and_goes_if_it_is_saved_after_all(memd, talk):
    talk.prompt(RULE)
    memd.kill()
    memd.start()
    assert talk.suggested() == {RULE: 1}
    talk.save("clock", SAVED)
    assert talk.suggested() == {}


def test_credentials_and_pasted_logs_are_not_kept(memd, talk):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    talk.turn(f"ERROR zebra failed\n\nalways log in to the registry with {token} first")
    assert talk.suggested() == {"always log in to the registry with [redacted] first": 1}
    assert token not in next(memd.dir.rglob("suggestions.json")).read_text()


def test_only_what_a_person_says_counts(talk):
    talk.event("tool_succeeded", RULE, tool="Bash", command="cat notes")
    talk.event("start", subagent="helper", task=RULE)
    assert talk.turn(RULE, subagent="helper") is None
    assert talk.turn(f"<task-notification>\n{RULE}\n</task-notification>") is None
    talk.event("reply", RULE)
    assert talk.suggested() == {}


def test_an_agent_that_cannot_be_told_still_leaves_a_suggestion(talk):
    assert talk.turn(RULE, deadline=0) is None
    assert talk.suggested() == {RULE: 1}


@pytest.mark.parametrize("how", ["write", "append", "file", "strict"])
def test_a_rule_that_was_saved_leaves_no_suggestion(memd, talk, how):
    old = talk.save("testing", "Run them with Gradle.")
    if how == "strict":
        memd.call("policy.set", level="strict")
    talk.prompt(RULE)
    if how == "append":
        memd.call("append", id=old["id"], text=SAVED)
    elif how == "file":
        put(memd.notes / "clock.md", note(SAVED))
    else:
        talk.save("clock", SAVED)
    talk.event("reply")
    assert talk.suggested() == {}


def test_a_save_in_quite_other_words_counts_by_its_meaning(home, app):
    talk = Talk(home.configure(search={}).start().settle(), app)
    talk.prompt("stop apologizing in every reply")
    talk.save("tone", "The user does not want apologies or saying sorry in responses.")
    talk.prompt(RULE)
    talk.save("lunch", "The tests of the billing service need a VPN.")
    talk.event("reply")
    assert talk.suggested() == {RULE: 1}


def test_other_saves_do_not_count(memd, talk):
    talk.prompt(RULE)
    talk.save("deploys", "Deploys use the blue pipeline, after the tests.")
    put(memd.notes / "pulled.md", note("Use Thread.sleep in tests."))
    talk.event("reply")
    assert talk.suggested() == {RULE: 1}


def test_one_shared_word_is_no_save_but_any_save_serves_a_rule_that_names_nothing(talk):
    talk.prompt("never squash commits")
    talk.save("signing", "Commits are signed with SSH keys.")
    assert talk.prompt("I've told you three times, never do that")
    talk.save("env", "Leave the .env file alone.")
    talk.event("reply")
    assert talk.suggested() == {"never squash commits": 1}


def test_a_rule_that_a_record_states_needs_nothing(talk):
    talk.save("packages", "Node is at 22. Use pnpm, never npm.")
    assert talk.turn("we use pnpm here, not npm") is None
    assert talk.suggested() == {}


def test_a_record_that_a_rule_contradicts_is_named_and_left_alone(memd, talk):
    old = talk.save("packages", "Use npm, not pnpm.")["id"]
    assert f"{old}, give that id in `supersedes`" in talk.turn("we use pnpm here, not npm")
    [item] = talk.items()
    assert item["suggestion"]["may_replace"] == [old]
    assert f"It may replace {old}" in memd.ok("review", "list")
    memd.ok("review", "approve", item["id"])
    assert len(memd.files("pnpm", all=True)) == 2


def test_a_suggestion_goes_when_a_record_comes_to_say_the_same(memd, talk):
    talk.turn("we use pnpm here, not npm")
    talk.turn(RULE)
    put(memd.notes / "packages.md", note("Use pnpm instead of npm."))
    assert talk.suggested() == {RULE: 1}


def test_a_saved_conversation_that_quotes_a_rule_does_not_end_its_suggestion(memd, app, talk):
    talk.turn(RULE)
    memd.ok("conversations", "save", "--name", "talk", cwd=app)
    assert talk.suggested() == {RULE: 1}


def test_repeats_count_up_and_a_conversation_is_asked_once(memd, talk):
    assert talk.turn(RULE)
    assert talk.turn(RULE) is None
    assert talk.turn("I told you, don't ever use Thread.sleep in the tests") is None
    assert talk.turn("no Thread.sleep in tests, ever", "two")
    assert talk.suggested() == {RULE: 4}
    assert "Said 4 times" in memd.ok("review", "list")


def test_projects_are_kept_apart(memd, talk, root):
    other = Talk(memd, repository(root / "other"))
    talk.turn(RULE)
    other.turn(RULE, "two")
    ours, theirs = talk.items()
    memd.ok("review", "reject", ours["id"])
    other.turn(RULE, "three")
    [item] = talk.items()
    assert (item["store"], item["suggestion"]["count"]) == (theirs["store"], 2)


def test_a_dropped_rule_stays_dropped_and_leaves_no_words(memd, talk):
    talk.turn(RULE)
    memd.ok("review", "reject", talk.items()[0]["id"])
    assert "sleep" not in next(memd.dir.rglob("suggestions.json")).read_text()
    assert talk.turn(RULE, "two") is None
    assert talk.turn("don't ever use Thread.sleep in tests", "three") is None
    talk.turn("always use Thread.sleep in tests")
    assert talk.suggested() == {"always use Thread.sleep in tests": 1}


def test_an_old_suggestion_expires(memd, talk):
    talk.turn(RULE)
    file = next(memd.dir.rglob("suggestions.json"))
    kept = json.loads(file.read_text())
    kept["data"]["waiting"][0]["time"] -= 31 * 86400
    file.write_text(json.dumps(kept))
    assert talk.suggested() == {}
    assert "sleep" not in file.read_text()


@pytest.mark.parametrize("switch", ["enabled", "off_in"])
def test_switching_off_stops_it_also_within_a_turn(memd, app, talk, switch):
    talk.prompt(RULE)
    memd.configure(conversations={switch: False if switch == "enabled" else [app]}).settle()
    assert talk.turn("we use pnpm here, not npm") is None
    assert talk.suggested() == {}
    assert "sleep" not in next(memd.dir.rglob("suggestions.json")).read_text()


def test_approving_writes_guidance_to_the_project_beside_a_namesake(memd, talk):
    talk.turn(RULE)
    [item] = talk.items()
    namesake = talk.save(item["file"], "Something else.")
    memd.ok("review", "approve", item["id"])
    records = {record["body"]: record for record in talk.records()}
    assert records.keys() == {"Something else.\n", f"{RULE}\n"}
    record = records[f"{RULE}\n"]
    assert record["store"] == item["store"] == namesake["store"] != "brain"
    assert record["tags"] == ["guidance"]
    assert talk.suggested() == {}


def test_a_rule_goes_to_its_project_after_the_folder_has_gone(memd, app, talk):
    talk.turn(RULE)
    [item] = talk.items()
    shutil.rmtree(app)
    memd.ok("review", "approve", item["id"])
    assert [record["store"] for record in talk.records()] == [item["store"]]


def test_approving_all_publishes_no_suggestion(memd, talk):
    memd.call("policy.set", level="strict")
    talk.save("held", "From an agent.")
    talk.turn(RULE)
    assert "leaves 1 suggestion" in memd.run("review", "approve", "--all").stderr
    assert [record["name"] for record in talk.records()] == ["held"]
    memd.ok("review", "approve", talk.items()[0]["id"])
    assert len(talk.records()) == 2


def test_a_record_for_some_files_does_not_stand_for_a_rule_about_all(talk):
    narrow = talk.save("floats", "Never use floats.", paths="src/pay.py")["id"]
    assert talk.turn("never use floats") is None
    assert narrow in talk.turn("never use floats anywhere in this repo")


def test_a_correction_that_differs_only_in_a_common_word_is_not_taken_as_known(talk):
    old = talk.save("builds", "Always use make for builds.")["id"]
    assert talk.turn("always use make for builds") is None
    assert old in talk.turn("always use just for builds")
    assert talk.suggested() == {"always use just for builds": 1}

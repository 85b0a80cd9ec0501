"""What reaches the model at each moment, in each agent."""

import pytest

from tests.agents.real.drivers import DRIVERS
from tests.agents.real.shop import (
    ASK_BACKUPS,
    ASK_KEYS,
    BACKUPS,
    CHORE,
    KEYS,
    REFUND,
    REFUND_FILE,
    RULE,
    TAX,
    TAX_FILE,
)

every_agent = pytest.mark.parametrize("name", DRIVERS)


def counts(request, *phrases):
    return [request.count(phrase) for phrase in phrases]


def logged(agent):
    return agent.home.call("conversations.show", cwd=agent.project)["events"]


@every_agent
def test_the_start_and_a_prompt_give_records_and_a_resume_repeats_none(agent):
    [first] = agent.ask(ASK_KEYS)
    assert counts(first, RULE, KEYS, BACKUPS) == [1, 1, 0]
    both = f"{ASK_BACKUPS} and rotate the signing keys"
    [resumed] = agent.ask(both, options=agent.resume)
    assert counts(resumed, RULE, KEYS, BACKUPS) == [1, 1, 1] and ASK_KEYS in resumed

    events = logged(agent)
    reply = ("reply", "All done.")
    said = [(event["kind"], event["text"]) for event in events if event["tool"] != "memd"]
    assert said == [("prompt", ASK_KEYS), reply, ("prompt", both), reply]
    # Some agents get the standing notes only with their first prompt.
    reasons = [given["why"] for event in events for given in event["given"]]
    assert reasons[0] == "start" and reasons[reasons.index("prompt") :] == ["prompt", "prompt"]
    checks = {check["name"]: check for check in agent.home.json("doctor")["checks"]}
    assert checks[f"agent {agent.name}"]["status"] == "ok"


@every_agent
def test_a_file_brings_its_record_once(agent):
    steps = [agent.read(REFUND_FILE)], [agent.shell(f"cat {TAX_FILE} {REFUND_FILE}")]
    requests = agent.ask(CHORE, *steps)
    assert [counts(request, REFUND, TAX) for request in requests] == [[0, 0], [1, 0], [1, 1]]


@every_agent
def test_a_failure_brings_its_known_fix_also_behind_a_pipe(agent):
    fixes = {"walrus_feeder": "Buy herring", "otter_groomer": "Buy a comb"}
    for module, fix in fixes.items():
        error = f"ModuleNotFoundError: No module named '{module}'"
        agent.home.client.learn(error, fix, cwd=agent.project)
    commands = "python3 app.py", "python3 lint.py 2>&1 | tail -3"
    requests = agent.ask(CHORE, *([agent.shell(command)] for command in commands))
    offered = [[fix in request for fix in fixes.values()] for request in requests]
    assert offered == [[False, False], [True, False], [True, True]]


@every_agent
def test_an_edit_that_mends_a_failure_is_learned(agent):
    run = agent.shell("python3 app.py")
    edit = agent.edit("app.py", "import walrus_feeder", "import fractions")
    agent.ask(CHORE, [run], [agent.read("app.py")], [edit], [run])
    runs = [event["kind"] for event in logged(agent) if event["command"] == "python3 app.py"]
    assert runs == ["tool_failed", "tool_succeeded"]
    error = "ModuleNotFoundError: No module named 'walrus_feeder'"
    found = agent.home.settle().ok("fix", error, cwd=agent.project)
    assert "app.py" in found and "import fractions" in found


@every_agent
def test_the_model_searches_and_saves_in_the_project_through_mcp(agent):
    note = {"name": "ports", "description": "Ports", "body": "The shop listens on 8443."}
    steps = *agent.use("search", query="signing keys"), *agent.use("remember", **note)
    agent.wait_for_servers()
    requests = agent.ask(CHORE, *steps)
    assert KEYS not in requests[0] and KEYS in requests[-1]
    assert agent.home.files("8443", cwd=agent.project) == ["ports.md"]
    assert agent.home.files("8443", cwd=agent.home.root) == []


@every_agent
def test_subagents_side_by_side_get_the_rules_and_the_records_for_their_own_tasks(agent):
    prompt = "have the signing keys rotated"
    read = [agent.read(REFUND_FILE)]
    tasks = {ASK_KEYS: [[agent.shell("sleep 1")], read], ASK_BACKUPS: [read]}
    requests = agent.talk(prompt, *agent.spawn(*tasks), read, subagents=tasks)
    phrases = RULE, KEYS, BACKUPS
    assert counts(requests[ASK_KEYS][0], *phrases) == [1, 1, 0]
    assert counts(requests[ASK_BACKUPS][0], *phrases) == [1, 0, 1]
    assert counts(requests[prompt][-1], *phrases) == [1, 1, 0]
    if agent.name != "gemini":  # it does not say whose call a tool's event is from
        assert [each[-1].count(REFUND) for each in requests.values()] == [1, 1, 1]
    assert [event["text"] for event in logged(agent) if event["kind"] == "prompt"] == [prompt]


@pytest.mark.parametrize("name", ["claude-code", "codex", "opencode"])
def test_a_fork_is_not_given_again_what_it_has(agent):
    agent.ask(ASK_KEYS)
    fork = agent.fork(agent.home.call("conversations.show", cwd=agent.project)["id"])
    [forked] = agent.ask(f"{ASK_BACKUPS} and rotate the signing keys", options=fork)
    assert counts(forked, RULE, KEYS, BACKUPS) == [1, 1, 1]
    assert agent.home.call("conversations.list", cwd=agent.project)["total"] == 2


@pytest.mark.parametrize("name", ["claude-code", "codex", "copilot", "gemini"])
def test_a_command_in_the_background_has_not_passed_and_its_end_is_no_request(agent):
    command = "sleep 1; python3 app.py"
    agent.ask(CHORE, [agent.background(command)], [agent.shell("sleep 2")])
    events = logged(agent)
    assert [event["command"] for event in events if event["command"]] == ["sleep 2"]
    assert [event["text"] for event in events if event["kind"] == "prompt"] == [CHORE]

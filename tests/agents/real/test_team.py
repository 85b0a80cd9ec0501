"""What one person teaches their agent reaches a teammate's, and can be taken back."""

import pytest

from tests.agents.real.drivers import DRIVERS, edited
from tests.agents.real.shop import CHORE
from tests.harness import put, wait_until
from tests.sync.conftest import HANDS_OFF

FILE, FACT = "lint.py", "through the audit logger"
CORRECTION = f"no! never print in {FILE}, we always report {FACT} there"


@pytest.fixture
def join(make_agent, make_home, team):
    def join(name):
        home = make_home(name)
        put(home.root / ".gitconfig", f"[user]\nname = {name}\nemail = {name}@example.com\n")
        agent = make_agent(home).connect()
        home.ok("share", "--yes", "--remote", team.remote, cwd=agent.project)
        with edited(home.dir / "config.toml") as config:
            (shared,) = [store for store in config["stores"].values() if "sync" in store]
            shared["sync"].update(HANDS_OFF)
        home.settle()
        return agent

    return join


@pytest.mark.parametrize("name", DRIVERS)
def test_a_correction_becomes_a_record_that_a_teammates_agent_gets_at_the_file(join):
    ana, bo = join("Ana"), join("Bo")
    record = {"name": "reporting", "description": "Reporting", "body": f"Report {FACT}."}
    ana.wait_for_servers()
    saving = ana.use("remember", **record, tags="guidance", paths=FILE)
    requests = ana.ask(CORRECTION, *saving)
    assert "save it with memd's `remember` tool" in requests[0]
    assert ana.home.settle().call("review.list")["items"] == []

    def arrived():
        hits = bo.home.client.search(FACT, cwd=bo.project)["hits"]
        return next((hit["id"] for hit in hits if hit["author"] == "Ana"), None)

    id = wait_until(arrived)
    before, at_file = bo.ask(CHORE, [bo.read(FILE)])
    assert FACT not in before and FACT in at_file
    assert 'author="Ana" by="agent"' in at_file.replace('\\"', '"')

    ana.home.ok("feedback", "reporting", "wrong", "Printing is fine now.", cwd=ana.project)
    wait_until(lambda: bo.home.client.get(id)["verdicts"])
    [resumed] = bo.ask("go on", options=bo.resume)
    assert resumed.count("Printing is fine now.") == 1


@pytest.mark.parametrize("name", DRIVERS)
def test_a_correction_that_the_agent_does_not_save_waits_for_its_author(agent):
    agent.ask(CORRECTION)
    (item,) = agent.home.settle().call("review.list")["items"]
    assert item["kind"] == "suggestion" and FACT in item["diff"]
    assert agent.home.files("audit logger", cwd=agent.project) == []

import pytest

from memd.api.policy import PolicyCheckParams, PolicySetParams
from memd.errors import NotFound
from memd.policy.agent_writes import AgentWrites
from memd.policy.review import ReviewQueue
from memd.policy.service import Policies
from memd.records.writer import holding


@pytest.fixture
def policies(local):
    return Policies(local.config, local.stores)


@pytest.fixture
def queue(local, policies):
    policies.change(PolicySetParams(level="strict"))
    writes = AgentWrites(local.paths, local.stores)
    local.stores.listeners.ask_review = writes.ask_review
    return ReviewQueue([writes])


def propose(local, file):
    return local.stores.get("notes").edit(file, holding(b"walrus\n"))["review"]


def test_one_change_that_fails_holds_up_no_other(local, policies, queue):
    ids = [propose(local, file) for file in ("a.md", "hr/b.md", "c.md")]
    policies.change(PolicySetParams(always_block=["hr/"]))
    result = queue.decide(ids, approved=True)
    assert [item["file"] for item in result["done"]] == ["a.md", "c.md"]
    assert "blocked by the policy" in result["failed"][0]["error"]
    assert [item.file for item in queue.waiting()] == ["hr/b.md"]


def test_an_unknown_id_decides_nothing(local, queue):
    with pytest.raises(NotFound, match="'nonsense'"):
        queue.decide([propose(local, "a.md"), "nonsense"], approved=True)
    assert not (local.notes / "a.md").exists()


def test_a_path_is_checked_also_where_a_store_dir_is_set(local, policies, root):
    policies.change(PolicySetParams(always_block=["hr/"]))
    params = PolicyCheckParams(path="hr/a.md", cwd=str(local.notes), store_dir=str(root / "own"))
    assert policies.check(params)["verdict"] == "block"

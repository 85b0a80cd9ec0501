import time

import pytest

from memd.api.sync import SyncParams
from memd.errors import Unavailable
from memd.policy.review import ReviewQueue
from memd.sync.jobs import RoundJob
from memd.sync.service import Sync


@pytest.fixture
def sync(local):
    sync = Sync(local.paths, local.config, local.stores, local.timers)
    local.stores.listeners.arranged.append(sync.follow_config)
    yield sync
    sync.stop()


def test_approving_many_incoming_changes_takes_one_round(local, sync, team, monkeypatch):
    files = {f"n{number}.md": f"walrus {number}\n" for number in range(12)}
    team.start(files, size=1)
    table = {"path": local.notes, "sync": {"backend": "git", "remote": team.remote}}
    local.configure(stores={"notes": table}, policy={"level": "strict"})
    sync.sync(SyncParams())
    queue, jobs, run = ReviewQueue([sync]), [], sync.pool.run
    monkeypatch.setattr(sync.pool, "run", lambda job, *rest: jobs.append(job) or run(job, *rest))

    result = queue.decide([item.id for item in queue.waiting()], approved=True)

    assert (len(result["done"]), result["failed"], queue.waiting()) == (12, [], [])
    assert {file.name: file.read_text() for file in local.notes.glob("*.md")} == files
    assert [type(job) for job in jobs] == [RoundJob]


@pytest.mark.parametrize(
    ("settings", "cause"), [({"backend": "git"}, "no `remote`"), ({"remote": "/r"}, "not `backend")]
)
def test_half_a_set_up_stays_local_and_says_why(local, sync, settings, cause):
    local.configure(stores={"notes": {"path": local.notes, "sync": settings}})
    state = sync.state_of(local.stores.get("notes"))
    assert state["state"] == "local" and cause in state["warnings"][0]


def test_upkeep_that_fails_is_tried_again_soon_and_then_ever_later(local, sync, team, monkeypatch):
    def die(*_):
        raise Unavailable("The sync worker ended early.")

    team.start({"a.md": "a\n"}, size=1)
    table = {"path": local.notes, "sync": {"backend": "git", "remote": team.remote}}
    local.configure(stores={"notes": table})
    sync.sync(SyncParams())
    synced, pauses = sync.synced(local.stores.get("notes")), []
    monkeypatch.setattr(sync.pool, "run", die)
    for _ in range(5):
        synced._upkeep()
        pauses.append(synced._upkeep_at - time.monotonic())
    assert pauses == pytest.approx([20, 200, 2000, 20_000, 6 * 3600], abs=5)

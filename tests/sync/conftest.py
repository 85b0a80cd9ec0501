import pytest

from tests.harness import put

ON_REQUEST = {"pull_seconds": 3600, "push_delay_seconds": 3600}
HANDS_OFF = {"pull_seconds": 0.3, "push_delay_seconds": 0.05}


@pytest.fixture
def daemon(team, make_home):
    """Starts a user whose store `notes` syncs with the team's remote, by default on request."""

    def start(name, policy=None, **settings):
        home = make_home(name)
        put(home.root / ".gitconfig", f"[user]\nname = {name}\nemail = {name}@example.com\n")
        sync = {"backend": "git", "remote": team.remote, **ON_REQUEST, **settings}
        sync = {key: value for key, value in sync.items() if value is not None}
        home.configure(stores={"notes": {"path": home.notes, "sync": sync}}, policy=policy or {})
        home.sync = lambda **params: home.call("sync", store="notes", **params)["stores"][0]["sync"]
        return home.start()

    return start

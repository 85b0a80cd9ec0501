"""A small team at work on a shop, with something on every screen.

`python -m tests.ui.samples` takes the README's picture of it.
"""

import os
import time
from contextlib import contextmanager
from pathlib import Path

from memd.records.times import DAY
from tests.benchmarks.measure import scratch, user
from tests.harness import git, note, put, repository
from tests.sync.members import TOKEN, Team
from tests.ui.pages import chromium, served

RULE = "never use Thread.sleep in tests, use the virtual clock"
ERROR = "Exit code 1\nModuleNotFoundError: No module named 'yaml'"
# name: age in days, tag, description, text
RECORDS = {
    "deploy": (
        12,
        "ops",
        "Deploy only from main",
        "Deploys go out at 10:00. See [[release-steps]].",
    ),
    "release-steps": (12, "ops", "The steps of a release", "1. Tag it.\n2. Watch the canary."),
    "staging-port": (11, "ops", "The staging database", "It listens on port 5433."),
    "refunds": (8, "billing", "Refund amounts are rounded half to even", "See `src/refund.py`."),
    "invoices": (7, "billing", "Invoice numbers have no gaps", "See `src/invoices.py`."),
    "migrations": (7, "guidance", "Never edit a migration that has shipped", "Add a new one."),
    "webhooks": (7, "billing", "Payment webhooks can arrive twice", "Go by their event id."),
    "time-zones": (5, "billing", "Reports close at midnight UTC", "Not at local midnight."),
    "image-cache": (4, "web", "Product images are cached for a week", "Rename one to renew it."),
    "search-index": (4, "web", "The search index is rebuilt each night", "At 02:00 UTC."),
    "feature-flags": (1, "guidance", "Remove a flag within two releases", "It hides dead code."),
    "cart-tests": (1, "testing", "The cart's tests share one fixture", "It is in the root folder."),
}


def join(home, name, remote, **store):
    """Starts a user whose store `team` syncs on request."""
    put(home.root / ".gitconfig", f"[user]\nname = {name}\nemail = dev@example.com\n")
    sync = {"backend": "git", "remote": remote, "pull_seconds": 3600, "push_delay_seconds": 3600}
    home.configure(stores={"team": {"path": home.notes, "sync": sync, **store}})
    return home.start()


def converse(home, app):
    def event(kind, **more):
        place = {"conversation": "refund-bug", "agent": "claude-code", "cwd": app}
        home.call("agent.event", kind=kind, **place, **more)

    event("start", source="startup")
    event("prompt", text="How are refund amounts rounded?")
    event("tool_failed", tool="Bash", command="pytest", text=ERROR)
    event("tool_succeeded", tool="Bash", command="pip install pyyaml")
    event("tool_succeeded", tool="Bash", command="pytest", text="12 passed")
    event("reply", text="Half to even. The tests pass again.")
    event("prompt", text=RULE)
    event("reply", text="Understood.")


@contextmanager
def shop(root):
    """Gives the user who looks at the page, and their checkout."""
    remote, app = Team(root).remote, repository(root / "a/shop", "https://example.com/acme/shop")
    put(app / "src/refund.py", "def refund(): ...\n"), put(app / "src/invoices.py", "LAST = 1\n")
    git(app, "add", "."), git(app, "commit", "-qm", "Start")
    with user(root / "a") as me, user(root / "b") as mate:
        join(me, "Teammate A", remote, project=app), join(mate, "Teammate B", remote)
        for place, (name, (days, tag, description, text)) in enumerate(RECORDS.items()):
            home = (me, mate)[place % 2]
            record = note(text, description=description, tags=[tag])
            moment = time.time() - days * DAY
            os.utime(put(home.notes / f"{name}.md", record), (moment, moment))
            home.client.sync()
        me.client.sync()
        for home, hour in ((mate, "09:00"), (me, "14:00")):
            file = home.notes / "deploy.md"
            put(file, file.read_text().replace("10:00", hour))
            home.client.sync()
        mate.client.feedback("team:staging-port", "wrong", "It moved to 6432", by_person=True)
        mate.client.write(
            "retries", "Card payments are retried twice", "Then we mail.", store="team"
        )
        put(me.notes / "ci-token.md", note(f"CI uses {TOKEN}.", description="The token of CI"))
        mate.client.sync(), me.client.sync()
        git(app, "mv", "src/invoices.py", "src/billing.py"), git(app, "commit", "-qm", "Move")
        converse(me, app)
        for passed in (2, 3, 3, 4, 3, 5):
            results = ["pass"] * passed + ["fail"] * (5 - passed)
            items = [{"text": f"Item {i}", "result": each} for i, each in enumerate(results)]
            me.client.quality_add("release", items, cwd=app)
        yield me.settle(), app


def main():
    with (
        scratch() as root,
        shop(root) as (home, app),
        served(home, app) as ui,
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1200, "height": 720})
        page.goto(ui.address)
        page.screenshot(path=Path(__file__).parents[2] / "docs/ui.png")


if __name__ == "__main__":
    main()

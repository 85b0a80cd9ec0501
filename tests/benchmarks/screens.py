"""Each screen of `memd ui` at 100,000 records, against the same screen at 1,000.

Run `python -m tests.benchmarks.screens`. Half of the records are in a synced store.

The two are fetched in turns, without the model. The browser's own work is not timed: it gets a page
of the same length either way.
"""

import http.client
import os
import sys
import time
from contextlib import ExitStack, contextmanager
from urllib.parse import quote, urlsplit

from memd.records.times import DAY
from tests.benchmarks.measure import (
    in_turns,
    median_seconds,
    questions,
    report_ratio,
    scratch,
    user,
    write_corpus,
)
from tests.harness import put
from tests.sync.members import TOKEN, Team
from tests.ui.pages import served
from tests.ui.samples import converse, join

SIZES, MOST, RUNS = (1000, 100_000), 3, 40
SCREENS = {
    "Inbox": [""],
    "Records": ["records"],
    "Records, by tag": [f"records?tag=t{i}" for i in range(40)],
    "Records, by author": ["records?author=Tester"],
    "Records, a search": [f"records?q={quote(q[:-2])}" for q in questions(RUNS, words=3)],
    "A record": [f"record?id=team:note-{i}" for i in range(RUNS)],
    "The editor": ["edit?id=team:note-7"],
    "Trash": ["trash"],
    "Activity": ["activity"],
    "Activity, by author": ["activity?author=Tester"],
    "Conversations": ["conversations"],
    "Trying a prompt": [f"conversations?prompt={quote(q)}" for q in questions(RUNS)],
    "A conversation": ["conversation?id=refund-bug"],
    "Health": ["health"],
}


@contextmanager
def page_with(root, size):
    """Gives a function that fetches a screen, and one that changes a record."""
    with user(root / "home") as home:
        team = Team(root)
        write_corpus(home.notes, size // 2), write_corpus(home.dir / "brain", size // 2, seed=3)
        for place, path in enumerate([*home.notes.iterdir(), *(home.dir / "brain").iterdir()]):
            os.utime(path, (time.time() - place % 365 * DAY,) * 2)
        join(home, "Teammate A", team.remote).settle().client.sync()

        def as_teammate(clone):
            for i in range(50):
                put(clone / f"note-{i}.md", f"See [[note-{i + 1}]].\n")

        put(home.notes / "note-0.md", "A clash.\n"), put(home.notes / "key.md", TOKEN)
        team.by_hand(as_teammate), home.client.sync()
        home.client.feedback("team:note-2", "wrong"), home.client.delete("team:note-60")
        converse(home, home.root), home.client.sync(), home.settle()
        with served(home) as ui:
            url = urlsplit(ui.address)

            def fetch(screen):
                link = http.client.HTTPConnection(url.netloc)
                link.request("GET", url.path + screen)
                reply = link.getresponse()
                assert reply.read() and reply.status == 200, screen
                link.close()

            yield fetch, lambda: home.client.append("brain:note-9", "More.")


def main():
    with scratch() as root, ExitStack() as stack:
        pages = [stack.enter_context(page_with(root / str(size), size)) for size in SIZES]
        (small, _), (large, _) = pages
        time.sleep(10)  # for the catalogs and sync's upkeep
        results = []
        for name, screens in SCREENS.items():
            first = [median_seconds(fetch, screens[:1]) * 1e3 for fetch in (large, small)]
            results.append(
                report_ratio(name, *in_turns(large, small, (screens * RUNS)[:RUNS]), MOST)
            )
            print(f"  the first visit: {first[0]:.0f} ms against {first[1]:.0f} ms")
        for name in ("Inbox", "Records", "Activity"):
            seconds = [[], []]
            for _ in range(9):
                for taken, (fetch, change) in zip(seconds, pages, strict=True):
                    change(), taken.append(median_seconds(fetch, SCREENS[name]))
            medians = [sorted(taken)[4] for taken in reversed(seconds)]
            results.append(report_ratio(f"{name}, right after a save", *medians, MOST))
    return all(results)


if __name__ == "__main__":
    sys.exit(not main())

"""Sync's default pace over http: `python -m tests.benchmarks.pace [--small] [news] [idle]`.

Daemons with the default settings use `git http-backend` on loopback. One saves 21 records, 3 to 20
seconds apart, while another keeps searching. The idle one is left for an hour, and every HTTP
request counts.
"""

import random
import sys
import time
from argparse import ArgumentParser
from contextlib import ExitStack
from statistics import median

from tests.benchmarks import measure
from tests.benchmarks.measure import report_value
from tests.harness import put, repository, wait_until
from tests.sync.members import Team
from tests.sync.servers import LOGIN, http_server, password_gate


def teammate(stack, root, host):
    """A daemon that has joined, with its login in a credential helper."""
    home = stack.enter_context(measure.user(root)).start()
    put(root / ".gitconfig", "[credential]\nhelper = store\n")
    put(root / ".git-credentials", f"http://{LOGIN}@{host}\n")
    project = repository(root / "shop", origin=f"http://{host}/team.git")
    home.ok("share", "--yes", cwd=project)
    return home, project


def news(root, saves=21):
    """An agent saves at random moments, 3 to 20 seconds apart, while another keeps searching."""
    Team(root).new_remote("team.git")
    dice, saved, seconds = random.Random(1), {}, []
    with ExitStack() as stack:
        host = stack.enter_context(http_server(root))
        (ana, here), (bo, there) = (teammate(stack, root / name, host) for name in ("ana", "bo"))

        def look():
            for word in list(saved):
                if f"{word}.md" in bo.files(word, cwd=there):
                    seconds.append(time.monotonic() - saved.pop(word))
            time.sleep(0.05)
            return not saved

        bo.files("anything", cwd=there)
        for word in (f"walrus{number}z" for number in range(saves)):
            next_at = time.monotonic() + dice.uniform(3, 20)
            while time.monotonic() < next_at:
                look()
            saved[word] = time.monotonic()
            ana.client.write(word, word, word, cwd=here)
        wait_until(look, 60)
    print(f"The quickest of {saves} took {min(seconds):.1f} s, the slowest {max(seconds):.1f} s")
    return report_value("From a save to a teammate's search", median(seconds), "s", 8)


def idle(root, seconds=3600):
    """Every HTTP request counts, also one that is only answered with a demand for the login."""
    Team(root).new_remote("team.git")
    requests = []

    def counting(request):
        requests.append(request.path)
        return password_gate(request)

    with ExitStack() as stack:
        teammate(stack, root / "ana", stack.enter_context(http_server(root, counting)))
        requests.clear()
        time.sleep(seconds)
    return report_value("An idle machine asks", len(requests) * 3600 / seconds, "times an hour", 20)


def main():
    parts = {"news": (news, {"saves": 2}), "idle": (idle, {"seconds": 5})}
    parser = ArgumentParser()
    parser.add_argument("parts", nargs="*", help="news (four minutes), idle (an hour)")
    parser.add_argument("--small", action="store_true", help="only try that it runs")
    arguments, met = parser.parse_args(), []
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)}")
    for part, small in map(parts.get, arguments.parts or parts):
        with measure.scratch() as root:
            met.append(part(root, **small) if arguments.small else part(root))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())

"""`fix` against a hybrid search over the same patterns: python -m tests.benchmarks.fixes [COUNT]

`fix` gets a traceback, in turns with a search for the error's message.
"""

import random
import sys

from memd.fixes import patterns
from memd.records.record import PATTERNS_FOLDER
from tests.benchmarks import measure as m
from tests.harness import put

TYPES = ("KeyError", "ValueError", "TypeError", "RuntimeError", "OSError")


def error(number):
    dice = random.Random(number)
    words = " ".join(dice.choice(m.sentences()).split()[:7])
    return f"{dice.choice(TYPES)}: {words} 'item_{number}'"


def traceback(message):
    frames = "".join(f'  File "/srv/app/m{n}.py", line {n}, in run\n    go()\n' for n in range(4))
    return f"Traceback (most recent call last):\n{frames}{message}\n"


def write_patterns(store, count):
    for number in range(count):
        problem = patterns.problem_of("error", error(number))
        file = f"{PATTERNS_FOLDER}{problem.name}.md"
        text = random.Random(-number).choice(m.sentences())
        data, solution = patterns.with_solution(file, patterns.blank(problem), text)
        put(store / file, patterns.with_tally(data, solution, "one", patterns.Tally(learned=1)))


def main(count=10_000):
    with m.scratch() as root, m.user(root) as home:
        write_patterns(home.notes, count)
        client = home.configure(search={}).start().settle().client
        is_met = True
        for name, first in (("a known error", 0), ("an unknown error", count)):
            # Each gets texts of its own, so that no cache helps.
            pairs = [(traceback(error(n + 1)), error(n)) for n in range(first, first + 400, 2)]
            times = m.in_turns(
                lambda pair: client.fix(pair[0]), lambda pair: client.search(pair[1]), pairs
            )
            assert client.fix(error(first))["matches"][0]["confident"] == (first == 0)
            is_met &= m.report_ratio(f"fix of {name}, against a hybrid search", *times, 2)
    return not is_met


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

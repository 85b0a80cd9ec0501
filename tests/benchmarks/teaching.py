"""How well and how fast rules are told from remarks: python -m tests.benchmarks.teaching

The prompts are in `tests/teaching/prompts/`. Many of the remarks are made to look like rules. The
held-out ones were written after the cues were final, most without sight of them, but by the same
model.
"""

import statistics
import sys
import timeit

from memd.teaching.rules import rules_in
from tests.teaching.labelled import mistakes, prompts

MIN_CAUGHT, MAX_FALSE_ALARMS = 0.7, 0.08


def milliseconds(prompt):
    return 1000 * min(timeit.repeat(lambda: rules_in(prompt), number=1, repeat=3))


def main():
    is_met = True
    for batch in ("tuning", "held-out"):
        lasting, passing = prompts(f"{batch}-lasting"), prompts(f"{batch}-passing")
        missed, wrong = mistakes(batch)
        caught, alarms = 1 - len(missed) / len(lasting), len(wrong) / len(passing)
        print(f"{batch}: caught {caught:.1%} of {len(lasting)}", end=", ")
        print(f"false alarms {alarms:.1%} of {len(passing)}")
        is_met &= caught >= MIN_CAUGHT and alarms <= MAX_FALSE_ALARMS
    times = [*map(milliseconds, prompts("tuning-lasting") + prompts("tuning-passing"))]
    print(f"a prompt: median {statistics.median(times):.2f} ms, at most {max(times):.2f} ms")
    prose = "\n".join(prompts("tuning-passing")).replace("```", "")
    print(f"a megabyte of prose: {milliseconds((prose * 100)[: 10**6]):.0f} ms")
    return not is_met


if __name__ == "__main__":
    sys.exit(main())

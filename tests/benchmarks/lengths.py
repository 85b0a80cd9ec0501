"""Time grows with length, no faster: each pattern and each reader of text, at ten times the length.

python -m tests.benchmarks.lengths [WORD...]    only those whose place or name has a word
"""

import signal
import sys
import time

from tests.benchmarks import regexes
from tests.benchmarks.measure import report_value

SHORT, LONG = 4_000, 40_000
MOST = 30  # A linear cost gives 10, and a quadratic one 100.
NEGLIGIBLE = 0.02  # Seconds for the long text, below which a ratio is noise.
PATIENCE = 0.5


def give_up(*_):
    raise TimeoutError


def seconds(action, shape, length, patience=PATIENCE):
    """CPU time, which a busy machine changes least."""
    start, run, end = shape
    text = start + run * (length // len(run)) + end
    began = time.process_time()
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, patience)
        action(text)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except TimeoutError:
        return float("inf")
    return time.process_time() - began


def worst(action, shapes):
    """The highest ratio among the shapes that are slowest when short, its shape and its time."""
    screened = []
    for shape in shapes:
        screened.append((seconds(action, shape, SHORT), shape))
        if screened[-1][0] > NEGLIGIBLE:
            break
    results = []
    for short, shape in sorted(screened, reverse=True)[:3]:
        long = seconds(action, shape, LONG)
        short = min(short, seconds(action, shape, SHORT), PATIENCE)
        results.append((long / max(short, NEGLIGIBLE / MOST), shape, short))
        if results[-1][0] > MOST:
            break
    return max(results)


def main(words):
    signal.signal(signal.SIGVTALRM, give_up)
    for use in regexes.uses():
        if words and not any(word in use.place for word in words):
            continue
        ratio, shape, short = worst(use.run, regexes.shapes(use.pattern))
        if ratio > MOST:
            print(
                f"{use.place} {use.method} {shape!r} {short * 1e3:.0f}ms@4kB {use.pattern.pattern[:70]!r}",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])

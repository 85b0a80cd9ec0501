"""Time at ten times the length, for each pattern and each reader of text.

`python -m tests.benchmarks.lengths [WORD...]` takes only those with a word in their place or name.
"""

import importlib
import signal
import sys
import time

from tests.benchmarks import measure, regexes

SHORT, LONG = 4_000, 40_000
MOST = 30  # a linear cost gives 10, and a quadratic one 100
NEGLIGIBLE = 0.02  # seconds for the long text, below which a ratio is noise
PATIENCE = 5

# These patterns only meet text that was cut to a length, so their time at that length counts.
MOST_MICROSECONDS = 10  # for each character
CUT = {
    "code/names.py _TYPE_ARGUMENTS": 120,
    "code/source.py _GENERATED": 500,
    "fixes/assertions.py": 1000,
    "fixes/details.py": 1000,
    "fixes/edits.py _CREDENTIALS_FILE": 500,
    "fixes/ranks.py": 1000,
    "fixes/wrappers.py": 1000,
    "records/anchors.py _FILE_IN_ANY_SCRIPT": 200,
    "records/decisions.py _UNSAID": 3000,
    "records/secrets/nearby.py _FOR_WHOM": 400,
    "records/secrets/nearby.py _LEADS_ON": 400,
    "records/secrets/nearby.py _LINK": 400,
    "records/secrets/nearby.py _PUBLIC_KIND": 400,
    "sync/catalog_lines.py _NAME_OF_A_COPY": 255,
}


def give_up(*_):
    raise TimeoutError


def seconds(action, shape, length):
    """CPU time, which a busy machine changes least. The process's own is coarse under a timer."""
    start, run, end = shape
    count = length // len(run)
    middle = "".join(run.replace("№", str(n)) for n in range(count)) if "№" in run else run * count
    began = time.thread_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
    try:
        action(start + middle + end)
    except TimeoutError:
        return float("inf")
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.thread_time() - began


def slowest(action, shapes, length, count):
    timed = []
    for shape in shapes:
        timed.append((seconds(action, shape, length), shape))
        if timed[-1][0] > PATIENCE / 10:
            break
    return [shape for _, shape in sorted(timed, reverse=True)[:count]]


def growth(action, shape):
    """A high ratio must show twice, since a collection of garbage can cause one."""
    ratios = []
    while len(ratios) < 2 and min(ratios, default=MOST) > MOST / 2:
        short = min(seconds(action, shape, SHORT), PATIENCE)  # first, or caches would favour it
        long = seconds(action, shape, LONG)
        ratios.append(long / max(short, NEGLIGIBLE / 10))
    return min(ratios)


def worst_growth(action, shapes):
    worst = 0, shapes[0]
    for shape in shapes:
        worst = max(worst, (growth(action, shape), shape))
        if worst[0] > MOST:
            break
    return worst


def report(title, results, unit, most):
    """Every miss, or else the worst of the results."""
    print(f"{len(results)} {title}")
    results = sorted(results, reverse=True)
    misses = [result for result in results if result[0] > most]
    for value, shape, name in misses or results[:1]:
        measure.report_value(f"  {name}, on {shape!r:.60}", value, unit, most)
    return not misses


def main(words):
    def is_wanted(name):
        return not words or any(word in name for word in words)

    signal.signal(signal.SIGVTALRM, give_up)
    with regexes.noted() as compiled:
        readers = importlib.import_module("tests.benchmarks.readers")
        for action, _ in readers.READERS.values():
            action(readers.SAMPLE)
    free, cut, whole = [], [], []
    for use in regexes.uses(compiled):
        if not is_wanted(use.place):
            continue
        shapes = regexes.shapes(use.pattern)
        if length := CUT.get(use.place) or CUT.get(use.place.split()[0]):
            [shape] = slowest(use.run, shapes, length, 1)
            cut.append((seconds(use.run, shape, length) / length * 1e6, shape, use.place))
        else:
            free.append((*worst_growth(use.run, slowest(use.run, shapes, SHORT, 3)), use.place))
    for name, (action, shapes) in readers.READERS.items():
        if is_wanted(name):
            whole.append((*worst_growth(action, shapes), name))
    return all(
        [
            report("patterns", free, "times as long", MOST),
            report("patterns for cut text", cut, "µs a character", MOST_MICROSECONDS),
            report("readers", whole, "times as long", MOST),
        ]
    )


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1:]) else 1)

"""What the benchmarks share: a corpus, clocks, and a report of ratios against their targets."""

import json
import os
import random
import re
import subprocess
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics
from statistics import median

from tests.harness import Home, put


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(
        prefix="memd-", dir="/tmp", ignore_cleanup_errors=True
    ) as path:
        yield Path(path).resolve()


@contextmanager
def user(root):
    """A `Home` whose daemon, once started, is stopped at the end."""
    home = Home(root)
    try:
        yield home
    finally:
        home.stop()


@cache
def sentences():
    """English prose that every Python ships with."""
    text = " ".join(" ".join(topics.values()).split())
    return sorted(set(re.findall(r"(?<=\. )[A-Z][a-zA-Z ,\"()-]{60,180}\.(?= )", text)))


def write_corpus(folder, size, seed=1, prefix="note"):
    """Records of about 60 words, each different."""
    dice = random.Random(seed)
    for i in range(size):
        summary = json.dumps(dice.choice(sentences())[:60])
        header = f"name: {prefix}-{i}\ndescription: {summary}\ntags: [t{i % 40}]"
        body = " ".join(dice.sample(sentences(), 3))
        put(folder / f"{prefix}-{i}.md", f"---\n{header}\n---\n{body}\n")


def questions(count, words=7, seed=2):
    dice = random.Random(seed)
    picked = (re.findall(r"[a-z]+", s.lower()) for s in dice.choices(sentences(), k=count))
    return [" ".join(sentence[1 : 1 + words]) for sentence in picked]


def timings(action, inputs):
    """The seconds that the action takes for each input."""
    seconds = []
    for each in inputs:
        start = time.perf_counter()
        action(each)
        seconds.append(time.perf_counter() - start)
    return seconds


def median_seconds(action, inputs=(None,)):
    return median(timings(action, inputs))


def in_turns(one, other, inputs, run=1):
    """Each action's median. They alternate every `run` inputs, since a machine's speed drifts."""
    first, second = [], []
    for start in range(0, len(inputs), run):
        first += timings(one, inputs[start : start + run])
        second += timings(other, inputs[start : start + run])
    return median(first), median(second)


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


def resident_megabytes(pid):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024


def cpu_seconds(pid):
    """Of a process and its threads. Linux only."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def idle_share(pid, seconds=30):
    """The share of a core that a process uses while nothing happens."""
    before = cpu_seconds(pid)
    time.sleep(seconds)
    return (cpu_seconds(pid) - before) / seconds


def report_ratio(name, ours, baseline, most):
    ratio = ours / baseline
    verdict = "ok" if ratio <= most else "MISSED"
    times = f"{ours * 1e3:.2f} ms against {baseline * 1e3:.2f} ms"
    print(f"{name}: {times}, {ratio:.2f}x (at most {most}x) {verdict}", flush=True)
    return ratio <= most


def report_value(name, value, unit, most):
    verdict = "ok" if value <= most else "MISSED"
    print(f"{name}: {value:.2f} {unit} (at most {most}) {verdict}", flush=True)
    return value <= most

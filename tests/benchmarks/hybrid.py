"""A hybrid query against the model alone: python -m tests.benchmarks.hybrid [RECORDS]

The search goes over the socket, in turns with the model on the same question in this process.
"""

import argparse
import shutil
import sys
from pathlib import Path

from memd.config import SearchConfig
from memd.search import encoders
from tests.benchmarks import measure as m

# A few words as in a search, and a sentence as in a prompt.
LENGTHS = (7, 20)
QUESTIONS = 300


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", nargs="?", type=int, default=10_000)
    parser.add_argument("--vectors", type=Path, help="a folder that keeps them between runs")
    arguments = parser.parse_args()
    with m.scratch() as root, m.user(root / "home") as home:
        m.write_corpus(home.notes, arguments.records)
        vectors = home.dir / "cache/vectors"
        if arguments.vectors and arguments.vectors.is_dir():
            shutil.copytree(arguments.vectors, vectors)
        home.configure(search={"embeddings": True}).start().settle()
        encoder = encoders.load(SearchConfig(), print)
        assert home.client.search("list")["mode"] == "hybrid"

        met = []
        for words in LENGTHS:
            questions = m.questions(QUESTIONS, words)
            seconds = m.in_turns(
                home.client.search, lambda text: encoder.encode([text], 1), questions, run=20
            )
            met.append(m.report_ratio(f"Up to {words} words, against the model", *seconds, 1.5))
            alone = m.median_seconds(lambda text: home.files(text, mode="keyword"), questions)
            print(f"By keywords alone: {alone * 1e3:.2f} ms")
        home.stop()
        if arguments.vectors:
            shutil.copytree(vectors, arguments.vectors, dirs_exist_ok=True)
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())

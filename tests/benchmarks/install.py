"""The size of a fresh install: python -m tests.benchmarks.install

It runs `python -m venv` and `pip install .`, and so needs the package index. A size is the blocks
on disk, bytecode included, in the MB of `du -sm`: 2**20 bytes. The model is not part of it.
"""

import subprocess
import sys
from collections import Counter
from importlib.metadata import distributions
from pathlib import Path

from tests.benchmarks import measure as m

MOST_MEGABYTES = 300
INSTALLERS = ("pip", "setuptools")
LISTED = 12


def megabytes(paths):
    return sum(path.lstat().st_blocks for path in paths) * 512 / 2**20


def files_by_package(venv):
    (packages,) = venv.glob("lib/*/site-packages")
    return {
        package.name: {Path(file.locate()).resolve() for file in package.files}
        for package in distributions(path=[str(packages)])
    }


def main():
    with m.scratch() as venv:
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        checkout = Path(__file__).parents[2]
        subprocess.run([venv / "bin/pip", "install", "--quiet", checkout], check=True)
        files = files_by_package(venv)
        sizes = Counter({name: megabytes(paths) for name, paths in files.items()})
        for name, size in sizes.most_common(LISTED):
            print(f"{name}: {size:.1f} MB")
        grammars = sum(size for name, size in sizes.items() if name.startswith("tree-sitter-"))
        print(f"all grammars: {grammars:.1f} MB")

        whole = set(venv.rglob("*"))
        bare = whole.difference(*(files.get(name, ()) for name in INSTALLERS))
        kinds = {
            "the venv": whole,
            "without pip and setuptools, as pipx makes it": bare,
            "and without bytecode, as uv makes it": {
                path for path in bare if "__pycache__" not in path.parts
            },
        }
        verdicts = [
            m.report_value(kind, megabytes(paths), "MB", MOST_MEGABYTES)
            for kind, paths in kinds.items()
        ]
    return not all(verdicts)


if __name__ == "__main__":
    sys.exit(main())

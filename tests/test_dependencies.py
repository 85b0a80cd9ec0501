"""What an install asks for on each kind of machine."""

import os
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging import tags
from packaging.markers import default_environment
from packaging.requirements import Requirement

from tests.harness import put

CHECKOUT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
CONFIG = PYPROJECT["tool"]["hatch"]["metadata"]["hooks"]["custom"]
dependencies = runpy.run_path(CHECKOUT / CONFIG["path"])["dependencies"]
RUNTIME, PYTHON, KOTLIN = "onnxruntime", "tree-sitter-python", "tree-sitter-kotlin"
ALL = {RUNTIME, PYTHON, KOTLIN}  # one of each group that has wheels alone


def glibc(minor, machine="x86_64"):
    return "linux", machine, [f"manylinux_2_{each}_{machine}" for each in range(5, minor + 1)]


def musl(machine):
    return "linux", machine, [f"musllinux_1_{each}_{machine}" for each in range(3)]


def macos(version, machine):
    return "darwin", machine, list(tags.mac_platforms((version, 0), machine))


def described(system, python):
    """The values of a machine's markers, and its tags."""
    name, machine, platforms = system
    version = python.removesuffix("t")
    environment = default_environment() | {
        "implementation_name": "cpython",
        "platform_machine": machine,
        "python_version": version,
        "sys_platform": name,
    }
    abi = "cp" + python.replace(".", "")
    return environment, set(tags.cpython_tags((3, int(version[2:])), [abi], platforms))


def asked_for(requirements, environment):
    parsed = map(Requirement, requirements)
    return {each.name for each in parsed if not each.marker or each.marker.evaluate(environment)}


SEEN_BY_MARKERS = [
    (glibc(36), "3.11", ALL),
    (glibc(27, "aarch64"), "3.14", ALL),
    (glibc(36), "3.15", {PYTHON, KOTLIN}),
    (glibc(36, "armv7l"), "3.11", set()),
    (glibc(36, "i686"), "3.11", set()),
    (glibc(36, "ppc64le"), "3.12", set()),
    (macos(14, "arm64"), "3.14", ALL),
    (macos(13, "arm64"), "3.13", ALL),
    (macos(13, "x86_64"), "3.13", ALL),
    (macos(15, "x86_64"), "3.14", {PYTHON, KOTLIN}),
    (("freebsd14", "amd64", ["freebsd_14_3_release_amd64"]), "3.11", set()),
]
SEEN_BY_TAGS = [
    (musl("x86_64"), "3.12", {PYTHON, KOTLIN}),
    (musl("aarch64"), "3.12", {PYTHON}),
    (glibc(26), "3.11", {PYTHON, KOTLIN}),
    (glibc(36), "3.14t", {RUNTIME}),
    (("linux", "aarch64", glibc(36, "armv7l")[2]), "3.11", set()),
    (macos(12, "arm64"), "3.12", {PYTHON, KOTLIN}),
    (macos(13, "arm64"), "3.14", {PYTHON, KOTLIN}),
    (macos(15, "arm64"), "3.14t", set()),
]


@pytest.mark.parametrize(("system", "python", "expected"), SEEN_BY_MARKERS + SEEN_BY_TAGS)
def test_an_install_asks_only_for_wheels_that_exist(system, python, expected):
    environment, supported = described(system, python)
    names = asked_for(dependencies(CONFIG, environment, supported), environment)
    assert names & ALL == expected and "tantivy" in names


@pytest.mark.parametrize(("system", "python", "expected"), SEEN_BY_MARKERS)
def test_a_wheel_is_the_same_for_all_machines_that_markers_tell_apart(system, python, expected):
    usual = dependencies(CONFIG, *described(glibc(36), "3.11"))
    assert dependencies(CONFIG, *described(system, python)) == usual


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can disown manylinux")
def test_a_build_on_a_linux_without_glibc_leaves_the_runtime_to_an_extra(root):
    put(root / "_manylinux.py", "def manylinux_compatible(*_): return False")  # PEP 600
    build = f"import hatchling.build as b; b.prepare_metadata_for_build_wheel({str(root)!r})"
    env = os.environ | {"PYTHONPATH": str(root)}
    subprocess.run([sys.executable, "-c", build], check=True, cwd=CHECKOUT, env=env)
    lines = next(root.glob("*.dist-info/METADATA")).read_text().splitlines()
    required = [line.partition(" ")[2] for line in lines if line.startswith("Requires-Dist:")]
    assert asked_for(required, {"extra": ""}) & {RUNTIME, "tantivy"} == {"tantivy"}
    assert RUNTIME in asked_for(required, {"extra": "model"})

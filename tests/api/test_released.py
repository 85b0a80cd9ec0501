"""A program that was written against a release keeps working."""

import tomllib
from pathlib import Path

import pytest

from tests.api.surface import surface

RELEASED = tomllib.loads(Path(__file__).with_name("released.toml").read_text())


@pytest.mark.parametrize("kind", RELEASED)
def test_nothing_that_was_released_has_gone(kind):
    present, gone = surface()[kind], []
    for name, words in RELEASED[kind].items():
        if name not in present:
            gone.append(name)
            continue
        # A parameter may become optional, but not the other way round.
        kept = {*present[name], *(word.removesuffix("?") for word in present[name])}
        gone += [f"{name}: {word}" for word in words.split() if word not in kept]
    assert gone == []


def test_no_released_method_requires_a_new_parameter():
    present = surface()["parameters"]
    for name, words in RELEASED["parameters"].items():
        required = {word for word in present[name] if not word.endswith("?")}
        assert required <= set(words.split()), name

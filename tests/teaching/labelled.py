"""Model-labelled prompts, one a line, with `\\n` for a line break."""

from pathlib import Path

from memd.teaching.rules import rules_in

FOLDER = Path(__file__).parent / "prompts"


def prompts(name):
    lines = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines]


def mistakes(batch):
    """The lasting rules that are missed, and the passing remarks that are taken for rules."""
    missed = [each for each in prompts(f"{batch}-lasting") if not rules_in(each)]
    return missed, [each for each in prompts(f"{batch}-passing") if rules_in(each)]

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.teaching.rules import rules_in
from tests.teaching.labelled import mistakes, prompts


def test_the_prompts_that_the_cues_were_made_with_are_told_apart():
    missed, wrong = mistakes("tuning")
    assert len(missed) <= 0.07 * len(prompts("tuning-lasting")), missed
    assert len(wrong) <= 0.04 * len(prompts("tuning-passing")), wrong


@pytest.mark.parametrize(
    ("prompt", "rules"),
    [
        ("Fix the build. Never pin `urllib3`. Then push.", ["Never pin `urllib3`."]),
        ("You deleted my .env. Never do that again.", None),
        ("Don't use moment. It is huge. Use dayjs instead.", None),
        ("I told you already. Use the logger, not print.", None),
        ("Never migrate by hand. The only exception is the local db.", None),
        ("Look at the billing service. Never use floats there.", None),
        ("Always run this before committing:\n\n```\nmake lint\n```", None),
        (
            "Always run this first:\r\n    make lint\r\nFix it.",
            ["Always run this first:\n\n    make lint"],
        ),
        ("House rules:\n- no console.log\n- small commits", None),
        ("Always rebase.\n\nFix it.\n\nNever squash.", ["Always rebase.", "Never squash."]),
        ("Always rebase. Never squash.", ["Always rebase.", "Never squash."]),
        ("```\nalways rebase\n```\nError: always rebase\nnever squash", ["never squash"]),
        ("The wiki says:\n\nAlways rebase.\nNever merge.\n\nNever squash.", ["Never squash."]),
        ("Never squash.\r\n  at Foo.bar(Foo.java:12)\r\nKeyError: 'it'", ["Never squash."]),
    ],
)
def test_a_rule_comes_with_what_it_needs_and_no_more(prompt, rules):
    assert rules_in(prompt) == (rules or [prompt])


@pytest.mark.parametrize(
    "paste", ["a log\n", "word ", '"', "' ", "<a>\n</a>\n", ". ", "<user_query> a\n"]
)
def test_a_rule_is_found_after_a_huge_paste(paste):
    assert rules_in(f"{paste * 200_000}\n\nNever squash commits.") == ["Never squash commits."]


@given(st.lists(st.sampled_from([*":.\n\"'`-? ", "never ", "rule", "```", "push", "以后"])))
def test_a_rule_has_only_words_of_the_prompt(pieces):
    prompt = "".join(pieces)
    for rule in rules_in(prompt):
        assert all(word in prompt for word in rule.replace("\n- ", " ").split())

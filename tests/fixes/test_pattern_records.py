"""A pattern as a file."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd import MemdError
from memd.fixes import patterns
from memd.fixes.patterns import Solution, Tally
from memd.records.merge import merge
from memd.records.solutions import key_of
from memd.records.times import DAY

FILE = "patterns/a.md"
PROBLEM = patterns.problem_of("error", "KeyError: 'PORT'")
BLANK = patterns.blank(PROBLEM)


def learned(data, member, text, example=""):
    data, solution = patterns.with_solution(FILE, data, text, example)
    tally = solution.tallies.get(member, Tally()).plus(Tally(member, learned=1))
    return patterns.with_tally(data, solution, member, tally)


def confidence(*tallies, now=0):
    return Solution("", "", dict(enumerate(tallies))).confidence(now)


def test_confidence_follows_the_evidence_and_fades():
    taught = confidence(Tally(learned=1))
    assert confidence(Tally(observed=1)) < 0.5 < taught < confidence(Tally(learned=2))
    assert confidence(Tally(learned=1, failed=1)) < taught < confidence(Tally(learned=1, worked=1))
    assert confidence(Tally(learned=1, last=1), now=365 * DAY) == pytest.approx(taught / 2)


@given(st.lists(st.text("ab #>`~-:\n", min_size=1).filter(str.strip), min_size=1, max_size=4))
def test_solutions_come_back_as_they_were_given(texts):
    data = BLANK
    for text in texts:
        data = learned(data, "one", text, example=text)
    first_of_each = {}
    for text in texts:
        first_of_each.setdefault(key_of(text), text.strip())
    solutions = patterns.solutions_in(FILE, data)
    assert [solution.text for solution in solutions] == list(first_of_each.values())
    assert patterns.occurrences(solutions) == len(texts)


LESSONS = st.lists(
    st.tuples(
        st.sampled_from(["Set PORT.", "Copy `.env`.\n\nSet PORT.", "```\nexport PORT=1\n```"]),
        st.sampled_from(["", "Traceback\nKeyError", "in worker\nKeyError"]),
    ),
    max_size=3,
)


@given(LESSONS, LESSONS.filter(bool), LESSONS.filter(bool))
def test_what_two_members_learn_at_once_adds_up(shared, ours, theirs):
    def after(data, member, lessons):
        for lesson in lessons:
            data = learned(data or BLANK, member, *lesson)
        return data

    base = after(None, "one", shared)
    merged = merge(FILE, base, after(base, "one", ours), after(base, "two", theirs))
    solutions = patterns.solutions_in(FILE, merged)
    assert {solution.text for solution in solutions} == {text for text, _ in shared + ours + theirs}
    assert patterns.occurrences(solutions) == len(shared + ours + theirs)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_counting_keeps_what_a_person_wrote_and_how_they_saved_it(encoding):
    text = (
        "---\r\nkind: error # mine\r\ndescription: KeyError: 'PORT'\r\n---\r\nSet PORT – now.\r\n"
    )
    after = learned(text.encode(encoding), "one", "Set PORT – now.")
    lines = after.decode(encoding).splitlines(keepends=True)
    assert "".join(line for line in lines if "count" not in line and "by:" not in line) == text
    assert patterns.solutions_in(FILE, after)[0].tallies["one"].learned == 1


def test_a_newer_format_is_refused():
    with pytest.raises(MemdError, match="newer memd"):
        patterns.solutions_in(FILE, BLANK.replace(b"format: 1", b"format: 2"))

import pytest

from memd.teaching.gist import gist_of, is_same, opposes, states


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("we use pnpm here, not npm", "Use pnpm instead of npm!"),
        ("we use pnpm here, not npm", "how many times do I have to tell you: never use npm"),
        ("always run the linter before you commit", "from now on, before committing, run lint"),
        ("never push to main", "I told you twice, don’t push directly to main"),
        ("in tests, never sleep", "no sleeping in tests, because it is slow"),
        (
            "stop adding docstrings to private functions",
            "don't add docstrings to private functions",
        ),
        ("always squash commits when merging", "remember to squash your commits when you merge"),
        ("never edit the generated folder", "never edit the generated folder again"),
    ],
)
def test_two_wordings_of_a_rule_are_the_same(one, other):
    assert is_same(gist_of(one), gist_of(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("always squash commits", "never squash commits"),
        ("use pnpm, not npm", "use npm, not pnpm"),
        ("never push to main", "never force push to main"),
        ("always run the tests before committing", "always run the linter before committing"),
        ("always lint before testing", "always test before linting"),
        ("always lint before committing", "always lint after committing"),
        ("use tabs in Go, spaces in Python", "use spaces in Go, tabs in Python"),
        ("use tabs in Go and spaces in Python", "use spaces in Go and tabs in Python"),
        ("always indent with 2 spaces", "always indent with 4 spaces"),
        ("releases go out on Tuesdays", "releases go out on Thursdays"),
        ("always use pnpm", "never use yarn"),
        ("always use make for builds", "always use just for builds"),
        ("always build with make", "always build with just"),
        ("new tools are written in C++", "new tools are written in C#"),
        ("always convert from UTC to local time", "no! always convert from local time to UTC"),
        ("never use moment, use dayjs", "never use moment, use luxon"),
        ("never run migrations on the staging database", "always run migrations on staging"),
    ],
)
def test_other_rules_are_not(one, other):
    assert not is_same(gist_of(one), gist_of(other))
    assert not states(gist_of(other), gist_of(one))


def test_only_what_is_ruled_out_opposes():
    rule = gist_of("we use pnpm here, not npm")
    assert opposes(rule, gist_of("Install packages with npm."))
    assert not opposes(rule, gist_of("Install packages with pnpm. Do not use npm."))

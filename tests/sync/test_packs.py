from dulwich.pack import apply_delta
from hypothesis import given
from hypothesis import strategies as st

from memd.sync.git import deltas
from tests.harness import git
from tests.sync.members import numbered

pieces = st.lists(
    st.sampled_from([b"", b"a", bytes(70_000), bytes(range(256)), b"note.md" * 9]), max_size=8
)


@given(pieces, pieces, st.binary(min_size=1))
def test_a_delta_makes_its_target(old, new, noise):
    base, target = b"".join(old), noise.join([*new, b"end"])
    assert b"".join(apply_delta(base, deltas.make_delta(base, target))) == target


def test_scattered_changes_make_a_small_delta():
    lines = [b"%d is entry %d\n" % (hash((number, 1)), number) for number in range(10_000)]
    changed = [b"new\n" if number % 1000 == 7 else line for number, line in enumerate(lines)]
    assert len(deltas.make_delta(b"".join(lines), b"".join(changed))) < 1000


def test_upkeep_leaves_one_small_pack_that_git_finds_sound(team, monkeypatch):
    monkeypatch.setattr(deltas, "MAX_CHAIN", 12)
    [ana] = team.start(numbered(300), size=1)
    private = ana.state / "repo.git"

    def size():
        return sum(path.stat().st_size for path in private.glob("objects/*/*"))

    for number in range(30):
        ana.put(f"n{number}.md", "changed\n" * number), ana.sync()
        if number % 10 == 9:
            assert number > 9 or not ana.outcome.untidy
            ana.upkeep()
    assert sorted(path.suffix for path in private.glob("objects/*/*")) == [".idx", ".pack"]
    assert git(private, "rev-parse", "main").strip() == team.tip()
    git(private, "fsck", "--strict")
    [index] = private.glob("objects/pack/*.idx")
    chains = git(private, "verify-pack", "-s", index)
    assert "chain length = 12:" in chains and "chain length = 13:" not in chains
    ours = size()
    git(private, "repack", "-adfq")
    assert ours < 2 * size()

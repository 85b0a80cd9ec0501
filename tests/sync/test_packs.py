import random

from dulwich.pack import apply_delta

from memd.sync.git import deltas
from memd.sync.git.tree_entries import differing_entries
from tests.harness import git
from tests.sync.members import numbered

LINES = [b"%d is entry %d\n" % (hash((number, 1)), number) for number in range(10_000)]
BASE = b"".join(LINES)


def test_scattered_changes_make_a_small_delta():
    target = b"".join(b"new\n" if number % 1000 == 7 else line for number, line in enumerate(LINES))
    delta = deltas.make_delta(BASE, target)
    assert len(delta) < 1000 and b"".join(apply_delta(BASE, delta)) == target


def test_a_rewritten_file_is_stored_whole_and_a_big_one_without_a_search(monkeypatch):
    assert deltas.make_delta(b"old words\n", b"quite another text\n") is None
    assert deltas.make_delta(b"old words\n", b"") is None
    monkeypatch.delattr(deltas, "create_delta")
    assert deltas.make_delta(BASE, BASE.replace(b"\n", b"\r\n")) is None
    assert deltas.make_delta(BASE, b"".join(reversed(LINES))) is None


def test_trees_are_compared_rightly_even_if_their_ids_look_like_entries():
    dice = random.Random(1)
    ids = [bytes(20), b"100644 a\0" * 2 + b"10", b"x" * 11 + b"100644 b\0", b"y" * 20]
    names = [b"100644 a", b"100644 b", b"40000 b", b"100644 b100644 c", b"100644 c", b"100644 cc"]

    def tree():
        return [b"%s\0%s" % (name, dice.choice(ids)) for name in names if dice.random() < 0.7]

    for _ in range(5000):
        old, other, cut = tree(), tree(), dice.randrange(6)
        new = dice.choice([other, old[:cut] + old[cut + 1 :], old[:cut] + other[cut:]])
        if len(set(new)) == len(new):
            expected = set(old) - set(new), set(new) - set(old)
            assert differing_entries(b"".join(old), b"".join(new)) == expected
            assert differing_entries(b"".join(new), b"".join(old)) == expected[::-1]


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

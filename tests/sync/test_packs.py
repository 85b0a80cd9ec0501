from dulwich.pack import apply_delta

from memd.sync.git import deltas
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

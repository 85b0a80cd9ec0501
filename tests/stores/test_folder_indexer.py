import os
import shutil
import sys
import threading

import pytest
import watchfiles

from memd.records.rules import StoreRules
from memd.records.scan import UNSURE, scan
from memd.stores.folder_indexer import FolderIndexer
from memd.stores.looks import Pace
from memd.stores.watcher import Watcher
from tests.harness import put, wait_until


class Mirror:
    """The simplest index: each file's text."""

    def __init__(self, root):
        self.root, self.texts, self.stamps, self.reads = root, {}, {}, []
        self.has_writers = False
        self.may_update = threading.Event()
        self.may_update.set()

    def stamp(self, file):
        return self.stamps.get(file)

    def files(self):
        return list(self.stamps)

    def update(self, changed, removed):
        self.has_writers = True
        self.may_update.wait()
        for file in removed:
            del self.texts[file], self.stamps[file]
        for file, state in changed.items():
            try:
                self.texts[file], self.stamps[file] = (self.root / file).read_text(), state.stamp
            except FileNotFoundError:
                continue
            self.reads.append(file)

    def release_writers(self):
        self.has_writers = False

    def becomes(self, texts):
        wait_until(lambda: self.texts == texts, 20)


@pytest.fixture
def follow():
    watcher, mirrors = Watcher(), []
    watcher.start()

    def start(folder, wait=True, stuck=False):
        mirror = Mirror(folder)
        if stuck:
            mirror.may_update.clear()
        mirror.indexer = FolderIndexer(folder, StoreRules(), mirror, watcher)
        mirrors.append(mirror)
        mirror.indexer.start()
        if wait:
            mirror.indexer.caught_up.wait()
        return mirror

    start.watcher = watcher
    yield start
    for mirror in mirrors:
        mirror.may_update.set()
        mirror.indexer.stop()
    watcher.stop()


@pytest.fixture
def store(root):
    # Under a name that watchfiles' own filter would hide.
    return put(root / ".venv/store/a.md", "one").parent


def test_edits_replacements_and_deletions(follow, store):
    mirror = follow(store)
    put(store / "a.md", "two")
    mirror.becomes({"a.md": "two"})
    os.replace(put(store / ".a.tmp", "six"), store / "a.md")
    mirror.becomes({"a.md": "six"})
    os.rename(store / "a.md", store / "flycheck_a.MD")
    mirror.becomes({"flycheck_a.MD": "six"})


def test_folders_that_arrive_move_and_come_back(follow, store, root):
    mirror = follow(store)
    put(root / "outside/deep/b.md", "b")
    os.rename(root / "outside", store / "in")
    mirror.becomes({"a.md": "one", "in/deep/b.md": "b"})
    os.rename(store / "in", store / "moved")
    put(store / "moved/deep/c.md", "c")
    mirror.becomes({"a.md": "one", "moved/deep/b.md": "b", "moved/deep/c.md": "c"})
    shutil.rmtree(store / "moved")
    put(store / "moved/deep/d.md", "d")
    mirror.becomes({"a.md": "one", "moved/deep/d.md": "d"})
    put(store / "moved/deep/d.md", "again")
    mirror.becomes({"a.md": "one", "moved/deep/d.md": "again"})


@pytest.mark.parametrize("remove", [shutil.rmtree, lambda path: path.rename(f"{path}.old")])
def test_a_replaced_root_is_watched_again(follow, store, remove):
    mirror = follow(store)
    remove(store)
    put(store / "b.md", "b")
    mirror.becomes({"b.md": "b"})
    put(store / "b.md", "again")
    mirror.becomes({"b.md": "again"})


def test_a_root_that_is_made_later(follow, root):
    mirror = follow(root / "later")
    put(root / "later/a.md", "a")
    mirror.becomes({"a.md": "a"})


@pytest.mark.skipif(sys.platform != "linux", reason="macOS refuses such names")
def test_a_name_that_is_not_utf8_stops_nothing(follow, store):
    mirror = follow(store)
    put(store / os.fsdecode(b"\xff.md"), "odd")
    wait_until(lambda: "UTF-8" in str(mirror.indexer.skipped.values()))
    put(store / "a.md", "two")
    mirror.becomes({"a.md": "two"})


def test_a_burst_is_seen_whole(follow, store):
    mirror = follow(store)
    texts = {f"n{i}.md": str(i) for i in range(6000)}
    for file, text in texts.items():
        (store / file).write_text(text)
    mirror.becomes(texts | {"a.md": "one"})


class Hints(set):
    __hash__ = object.__hash__
    hint = look_again = set.update

    def tick(self):
        pass


def test_no_change_falls_between_two_sets_of_watches(follow, root):
    hints, folders = Hints(), [f"f{i}" for i in range(20)]
    hints.root = root
    for count, folder in enumerate(folders, 1):
        (root / folder).mkdir()
        follow.watcher.watch(hints, folders[:count], ())
        follow.watcher.hurry(hints)
        put(root / folder / "a.md", "a")
    wait_until(lambda: hints >= {f"{folder}/a.md" for folder in folders}, 20)


def test_a_refused_watch_is_told(follow, store, monkeypatch):
    def refuse(*paths, **options):
        yield from ()
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr("watchfiles.watch", refuse)
    assert follow(store).indexer.polling


def test_without_watches_it_polls(follow, store, monkeypatch):
    monkeypatch.setattr(follow.watcher, "_renew", lambda: False)
    mirror = follow(store)
    put(store / "a.md", "two")
    mirror.becomes({"a.md": "two"})
    assert mirror.indexer.polling


def test_only_folders_that_matter_are_watched_and_no_link_is_followed(follow, store, root):
    for folder in (".git/objects", "node_modules/x", "sub"):
        put(store / folder / "b.md", "b")
    (store / "link").symlink_to(put(root / "secret/c.md", "c").parent)
    mirror = follow(store)
    assert set(mirror.texts) == {"a.md", "sub/b.md"}
    assert set(follow.watcher._folders[mirror.indexer]) <= {f"{store}/", f"{store}/sub"}
    assert list(mirror.indexer.skipped) == ["link"]


def test_unchanged_files_are_not_read_again(follow, store):
    wait_until(lambda: scan(store, StoreRules()).files["a.md"].stamp != UNSURE)
    mirror = follow(store)
    threads = [threading.Thread(target=mirror.indexer.reconcile) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert mirror.reads == ["a.md"]


def many(follow, root, count, file="a.md", **options):
    folders = [root / f"many/{i}" for i in range(count)]
    for folder in folders:
        put(folder / file, "a")
    return [follow(folder, wait=False, **options) for folder in folders]


def test_many_folders_share_their_renewals_of_watches_and_lose_no_change(follow, root, monkeypatch):
    renewals, watch = [], watchfiles.watch
    monkeypatch.setattr("watchfiles.watch", lambda *a, **o: renewals.append(1) or watch(*a, **o))
    mirrors = many(follow, root, 100, "deep/er/a.md")
    for mirror in mirrors:
        mirror.indexer.caught_up.wait()
        put(mirror.root / "deep/er/a.md", "b")
    for mirror in mirrors:
        mirror.becomes({"deep/er/a.md": "b"})
    assert len(renewals) < 50


def test_only_the_last_few_to_write_keep_their_writers(follow, root, monkeypatch):
    monkeypatch.setattr("memd.stores.folder_indexer._RELEASE_SECONDS", 3600)
    mirrors = many(follow, root, 30)
    for mirror in mirrors:
        mirror.becomes({"a.md": "a"})
    wait_until(lambda: 0 < sum(mirror.has_writers for mirror in mirrors) <= 3)


def test_long_imports_hold_up_neither_an_edit_nor_a_store_that_is_asked(follow, store, root):
    edited = follow(store)
    stuck = many(follow, root, 8, stuck=True)
    wait_until(lambda: sum(mirror.has_writers for mirror in stuck) == 5)
    put(store / "a.md", "two")
    edited.becomes({"a.md": "two"})
    asked = follow(put(root / "asked/b.md", "b").parent, wait=False)
    asked.indexer.expect_fill()
    asked.indexer.await_fill()
    assert asked.texts == {"b.md": "b"}
    for mirror in stuck:
        mirror.may_update.set()
    for mirror in stuck:
        mirror.becomes({"a.md": "a"})


def test_one_of_many_is_followed_after_the_folder_around_it_was_replaced(follow, root):
    many(follow, root, 20)
    mirror = follow(put(root / "disk/store/a.md", "one").parent)
    (root / "disk").rename(root / "old")
    put(root / "disk/store/b.md", "b")
    mirror.becomes({"b.md": "b"})


def test_a_tree_that_takes_all_watches_leaves_the_others_theirs(follow, store, root, monkeypatch):
    def limited(*paths, watch=watchfiles.watch, **options):
        if len(paths) > 10:
            raise OSError("OS file watch limit reached")
        yield from watch(*paths, **options)

    monkeypatch.setattr("watchfiles.watch", limited)
    monkeypatch.setattr("memd.stores.watcher._RECURSIVE", False)
    for number in range(20):
        put(root / f"tree/{number}/a.md", "a")
    put(store / "sub/b.md", "b")
    tree, small = follow(root / "tree", wait=False), follow(store)
    wait_until(lambda: tree.indexer.polling)
    put(root / "tree/7/a.md", "b")
    wait_until(lambda: tree.texts.get("7/a.md") == "b")
    assert not small.indexer.polling


def test_sweeps_share_one_budget_and_a_small_folder_does_not_wait_for_a_large_one():
    pace = Pace(120, 0.001)
    assert pace.rest_after("large", 8) == 8000
    assert pace.rest_after("small", 0.001) == 120
    rests = [pace.rest_after(number, 0.1) for number in [*range(200), *range(200)]][200:]
    assert sum(0.1 / rest for rest in rests) <= 0.001


def test_folders_that_keep_vanishing_cost_nobody_their_watches(follow, store, monkeypatch):
    failures = iter(range(5))

    def unlucky(*paths, watch=watchfiles.watch, **options):
        if next(failures, None) is not None:
            raise FileNotFoundError
        yield from watch(*paths, **options)

    monkeypatch.setattr("watchfiles.watch", unlucky)
    mirror = follow(store)
    for text in ("two", "six"):
        put(store / "a.md", text)
        mirror.becomes({"a.md": text})
    assert not mirror.indexer.polling

"""One branch of a remote: fetching it, and pushing to it only if it has not moved."""

import os
import shutil
import tempfile
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from dulwich.client import GitClient
from dulwich.file import FileLocked
from dulwich.objects import ZERO_SHA, ObjectID
from dulwich.pack import REF_DELTA, UnpackedObject
from dulwich.protocol import CAPABILITY_THIN_PACK
from dulwich.refs import Ref
from dulwich.repo import Repo

from memd.sync.addresses import is_local
from memd.sync.contents import Damaged
from memd.sync.git.deltas import history_objects, snapshot_objects
from memd.sync.git.failures import Refusal, RemoteError, explained, refusal_of
from memd.sync.git.host_words import without_secrets
from memd.sync.git.limits import PastLimit
from memd.sync.git.objects import Objects, Raw
from memd.sync.git.packs import LacksBase, add_fetched
from memd.sync.git.transport import Transport, path_of
from memd.sync.git.trees import measure
from memd.sync.git.unpacking import BLOB
from memd.sync.ledger import Id

# What is done inside it must end in time, or the whole process does.
Deadline = Callable[[], AbstractContextManager[object]]

_RECEIVE_HOOKS = ("pre-receive", "update", "post-receive", "post-update")
_SPOOL_BYTES = 8 * 2**20


class Remote:
    """Every failure is raised as a `RemoteError`, with its remedy."""

    def __init__(self, url: str, branch: str, transport: Transport, deadline: Deadline) -> None:
        self._url = url
        self._ref = Ref(b"refs/heads/" + branch.encode())
        self._transport, self._settings = transport, transport.settings
        self._deadline = deadline
        self.last_words = ""  # all that the host printed when it last refused a push
        self.last_tip: Id | None = None  # of the last fetch, also if that then failed

    def tip(self) -> Id | None:
        url = self._settings.url(self._url, push=False)
        with explained(url), self._deadline():
            if is_local(url):
                with _opened(url) as repository:
                    return self._tip_of(repository)
            listed = self._transport.call(
                url, lambda client, path: client.get_refs(path, None, [self._ref])
            )
            return listed.refs.get(self._ref)

    def fetch(
        self, into: Objects, known: Container[Id], haves: list[Id], depth: int | None = None
    ) -> Id | None:
        """Gets the tip, with its history. `into` has all of each `known` commit.

        The server is told of those in `haves` only. With a `depth`, a longer history is cut off if
        the server can do that.
        """
        url = self._settings.url(self._url, push=False)
        if is_local(url):
            with explained(url), self._deadline(), _opened(url) as repository:
                return self._copy_from(repository, into, known, depth)
        self.last_tip = None
        try:
            return self._download(url, [self._ref], into, known, haves, depth)
        except PastLimit:
            raise
        except RemoteError as error:
            if depth is None or self.last_tip is None or error.pause_seconds:
                raise
            return self.fetch(into, known, haves)  # it named its tip, so the depth may be why

    @contextmanager
    def glance(self) -> Iterator[tuple[Objects, Id | None]]:
        """The tip without its history, for as long as it takes to look at it.

        For a `main` or `master` that is not there, it is that of the default branch.
        """
        url = self._settings.url(self._url, push=False)
        names = [self._ref]
        if self._ref in (b"refs/heads/main", b"refs/heads/master"):
            names.append(Ref(b"HEAD"))
        if is_local(url):
            with explained(url), _opened(url) as repository:
                tips = (repository.refs.follow(name)[1] for name in names)
                with closing(Objects(repository.object_store, Path(tempfile.gettempdir()))) as own:
                    yield own, next(filter(None, tips), None)
            return
        with (
            tempfile.TemporaryDirectory() as folder,
            Repo.init_bare(folder) as repository,
            closing(Objects(repository.object_store)) as objects,
        ):
            yield objects, self._download(url, names, objects, (), [], 1)

    def push(self, objects: Objects, new: list[Raw], old_tip: Id | None) -> None:
        """Sends the commit that ends `new`. A `Refusal` is a sure no; other failures are not."""
        url = self._settings.url(self._url, push=True)
        tip = ObjectID(new[-1].id)
        with explained(url):
            if is_local(url) and not _has_hooks(url):
                with self._deadline(), _opened(url) as repository:
                    return self._copy_to(repository, new, old_tip)
            # The remote has all that the old tip holds, so deltas may rest on any of that.
            fresh = {raw.id for raw in new}
            thin = history_objects(objects, [tip], lambda id: None if id in fresh else 0)
            records = list(map(_unpacked, thin))
            said: list[bytes] = []

            def update(refs: dict[Ref, ObjectID]) -> dict[Ref, ObjectID]:
                if refs.get(self._ref) != old_tip:  # dulwich would force the push
                    raise Refusal("the branch has moved", passing=True)
                return {self._ref: tip}

            def pack(*_: Any, **__: Any) -> tuple[int, Iterator[UnpackedObject]]:
                return len(records), iter(records)

            with self._deadline():
                result = self._transport.call(
                    url, lambda c, path: c.send_pack(path, update, pack, said.append)
                )
            if reason := (result.ref_status or {}).get(self._ref):
                blobs = [raw.data for raw in new if raw.kind == BLOB]
                self.last_words = without_secrets(b"".join(said).decode(errors="replace"), blobs)
                raise refusal_of(without_secrets(reason, blobs), self.last_words.encode())
        return None

    def _download(
        self,
        url: str,
        names: list[Ref],
        into: Objects,
        known: Container[Id],
        haves: list[Id],
        depth: int | None,
    ) -> Id | None:
        """Gets the first of the branches that the remote has."""

        def choose(refs: Mapping[Ref, ObjectID], depth: int | None = None) -> list[ObjectID]:
            # The refs in the result may be newer than what was downloaded. These are not.
            self.last_tip = tip = next(filter(None, map(refs.get, names)), None)
            return [tip] if tip and tip not in known else []

        def download(client: GitClient, path: bytes) -> None:
            if not may_be_thin:
                client._fetch_capabilities.discard(CAPABILITY_THIN_PACK)
            pack.truncate(pack.seek(0))
            walker = _Haves(haves)
            client.fetch_pack(path, choose, walker, pack.write, depth=depth, ref_prefix=names)

        folder = str(into.folder)
        with explained(url), tempfile.SpooledTemporaryFile(_SPOOL_BYTES, dir=folder) as pack:
            for may_be_thin in (True, False):
                with self._deadline():
                    self._transport.call(url, download)
                if not pack.tell():
                    break
                try:  # indexing it is our own work, so a big first fetch may take its time
                    add_fetched(into, pack, is_whole_history=not haves and depth is None)
                    if self.last_tip and haves:  # an oversized delta may have been a commit
                        into.commits_after(known, self.last_tip)
                except (LacksBase, Damaged):
                    if not may_be_thin:
                        raise
                else:
                    break
        return self.last_tip

    def _tip_of(self, repository: Repo) -> Id | None:
        return repository.refs.follow(self._ref)[1]

    def _copy_from(
        self, repository: Repo, into: Objects, known: Container[Id], depth: int | None
    ) -> Id | None:
        """dulwich's local fetch would read the whole history each time."""
        self.last_tip = tip = self._tip_of(repository)
        if tip is None or tip in known:
            return tip
        with closing(Objects(repository.object_store, into.folder)) as source:
            measure(source, source.commit(tip).tree)  # before a million files are copied in vain
            if depth and source.goes_deeper(tip, depth):
                into.add(snapshot_objects(source, tip))
            else:
                into.add(history_objects(source, source.commits_after(known, tip), lambda id: None))
        return tip

    def _copy_to(self, repository: Repo, new: list[Raw], old_tip: Id | None) -> None:
        """dulwich's local push would leave one more pack each time, which nothing gathers up."""
        if self._ref in _checked_out(repository):
            raise Refusal(
                "the branch is checked out there; use a bare repository or another branch"
            )
        if self._tip_of(repository) == old_tip:
            Objects(repository.object_store).add(new)
            expected = ObjectID(old_tip or ZERO_SHA)
            try:
                if repository.refs.set_if_equals(self._ref, expected, ObjectID(new[-1].id)):
                    return
            except FileLocked as locked:
                lock = os.fsdecode(locked.lockfilename)
                raise Refusal(f"{lock} exists; delete it if no git is running", True) from locked
        raise Refusal("the branch has moved", passing=True)


class _Haves:
    """dulwich's own walker names every commit, since it hears no answer until it is done."""

    def __init__(self, commits: list[Id]) -> None:
        self._rest = map(ObjectID, commits)

    def __next__(self) -> ObjectID | None:
        return next(self._rest, None)

    def ack(self, commit: ObjectID) -> None:
        """They are too few for an answer to be worth heeding."""

    def nak(self) -> None:
        """Likewise."""


@contextmanager
def _opened(url: str) -> Iterator[Repo]:
    with Repo(path_of(url)) as repository:
        if repository.object_format.name != "sha1":
            raise ValueError("memd syncs with SHA-1 repositories only")
        yield repository


def _has_hooks(url: str) -> bool:
    """Whether a local repository has hooks that would judge a push, and a git to run them."""
    folders = (path_of(url) / "hooks", path_of(url) / ".git/hooks")
    hooks = (folder / name for folder in folders for name in _RECEIVE_HOOKS)
    return any(os.access(hook, os.X_OK) for hook in hooks) and bool(shutil.which("git"))


def _checked_out(repository: Repo) -> set[bytes]:
    common = Path(repository.commondir())
    is_bare = repository.get_config().get_boolean("core", "bare", repository.bare)
    heads = [*common.glob("worktrees/*/HEAD"), *([] if is_bare else [common / "HEAD"])]
    return {head.read_bytes().removeprefix(b"ref:").strip() for head in heads}


def _unpacked(raw: Raw) -> UnpackedObject:
    return UnpackedObject(
        REF_DELTA if raw.base else raw.kind,
        delta_base=bytes.fromhex(raw.base.decode()) if raw.base else None,
        sha=bytes.fromhex(raw.id.decode()),
        decomp_chunks=[raw.data],
    )

"""Connecting and disconnecting an agent. All of its files are understood before one is written."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from memd.agents.codex_trust import CodexTrust
from memd.agents.known_agents import Agent
from memd.agents.settings import Settings
from memd.errors import InvalidInput, StaleRevision, StorageError
from memd.paths import Paths
from memd.records.encoding import decode
from memd.records.files import MAX_RECORD_BYTES, write_atomic


class SettingsChange(NamedTuple):
    """`None` stands for no file."""

    path: Path
    old: bytes | None
    new: bytes | None


def plan(agent: Agent, paths: Paths, connect: bool) -> list[SettingsChange]:
    by_file: dict[Path, list[Settings]] = {}
    for part in agent.settings:
        by_file.setdefault(part.path, []).append(part)
    changes = []
    for path, parts in by_file.items():
        old = _read(path)
        new = _edited(old, parts, connect)
        if new == old:
            continue
        if not connect:
            new = _restored(new, parts, paths)
        changes.append(SettingsChange(path, old, new))
    return _with_trust_moved(changes, agent.trust) if agent.trust else changes


def apply(change: SettingsChange, paths: Paths) -> str | None:
    """Returns where the old content is backed up."""
    backup = None
    if change.old is not None:
        backup = _backup_folder(change.path, paths) / f"{time.time_ns()}-{change.path.name}"
        paths.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomic(backup, change.old, new_mode=0o600)
    target = change.path.resolve()  # people link these files from a dotfiles repository
    stale = StaleRevision(f"{change.path} was saved meanwhile. Run this again.")
    try:
        if _read(target) != change.old:
            raise stale
        if change.new is None:
            target.unlink()
        else:
            # A last check reads no more than a record's size, which `.claude.json` can outgrow.
            expected = change.old if len(change.old or b"") <= MAX_RECORD_BYTES else None
            absent = change.old is None
            write_atomic(target, change.new, exclusive=absent, expected=expected, new_mode=0o600)
    except FileExistsError:
        raise stale from None
    except OSError as error:  # its own message would name a temporary file
        raise StorageError(
            f"Cannot write {target}: {error.strerror}. If another tool manages it, "
            "`--dry-run` shows the change to make there."
        ) from error
    return str(backup) if backup else None


def registered_programs(agent: Agent) -> list[set[str]]:
    """What each part of the wiring runs. Call it once a plan has shown that the files parse."""
    return [part.programs(part.begun(_text(_read(part.path)))) for part in agent.settings]


def obstacle(agent: Agent, changes: Sequence[SettingsChange] = ()) -> str | None:
    """Why the agent does not run memd's hooks, with `changes` made. Call it after a plan, too."""
    if agent.trust is None:
        return None
    hooks, config = _change_to(agent.trust.hooks, changes), _change_to(agent.trust.config, changes)
    with _understanding(config.path):
        return agent.trust.obstacle(_text(hooks.new), _text(config.new))


def _edited(data: bytes | None, parts: Sequence[Settings], connect: bool) -> bytes | None:
    source = decode(data or b"")
    text = start = parts[0].begun(source.text)
    with _understanding(parts[0].path):
        if source.encode(source.text) != (data or b""):
            raise ValueError("its encoding is damaged")
        for part in parts:
            text = part.connected(text) if connect else part.disconnected(text)
    return data if text == start else source.encode(text)


def _restored(disconnected: bytes | None, parts: Sequence[Settings], paths: Paths) -> bytes | None:
    """If only memd's entries have changed since, a file goes back to the byte, or goes away.

    The entries are left out of the comparison, since another version of memd may have written them.
    """
    backups = sorted(_backup_folder(parts[0].path, paths).glob("[0-9]*"), reverse=True)
    contents = (backup.read_bytes() for backup in backups)
    unconnected = (data for data in contents if _edited(data, parts, connect=False) == data)
    for earlier in (next(unconnected, None), None):
        if _edited(_edited(earlier, parts, connect=True), parts, connect=False) == disconnected:
            return earlier
    return disconnected


def _with_trust_moved(changes: list[SettingsChange], trust: CodexTrust) -> list[SettingsChange]:
    hooks, config = _change_to(trust.hooks, changes), _change_to(trust.config, changes)
    source = decode(config.new or b"")
    with _understanding(config.path):
        moved = trust.moved(source.text, _text(hooks.old), _text(hooks.new))
    if moved == source.text:
        return changes
    # Last, so that no entry moves if the hooks cannot be written.
    others = [change for change in changes if change.path != config.path]
    return [*others, config._replace(new=source.encode(moved))]


def _change_to(path: Path, changes: Sequence[SettingsChange]) -> SettingsChange:
    """The planned change, or one that leaves the file as it is."""
    for change in changes:
        if change.path == path:
            return change
    data = _read(path)
    return SettingsChange(path, data, data)


@contextmanager
def _understanding(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise InvalidInput(
            f"{path} was left alone: {error}. Mend the file, and run this again."
        ) from error


def _text(data: bytes | None) -> str:
    return decode(data or b"").text


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _backup_folder(path: Path, paths: Paths) -> Path:
    return paths.state / "backups" / hashlib.sha256(bytes(path)).hexdigest()[:8]

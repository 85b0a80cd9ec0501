"""Connecting and disconnecting an agent. All of its files are understood before one is written."""

import hashlib
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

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
            # If nothing else has changed since, the file goes back to the byte, or goes away.
            backups = sorted(_backup_folder(path, paths).glob("[0-9]*"))
            latest = [backup.read_bytes() for backup in backups[-1:]]
            new = next((data for data in (*latest, None) if _led_to(data, old, parts)), new)
        changes.append(SettingsChange(path, old, new))
    return changes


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
    return [p.programs(p.begun(decode(_read(p.path) or b"").text)) for p in agent.settings]


def _edited(data: bytes | None, parts: Sequence[Settings], connect: bool) -> bytes | None:
    source = decode(data or b"")
    text = start = parts[0].begun(source.text)
    try:
        if source.encode(source.text) != (data or b""):
            raise ValueError("its encoding is damaged")
        for part in parts:
            text = part.connected(text) if connect else part.disconnected(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(
            f"{parts[0].path} was left alone: {error}. Mend the file, and run this again."
        ) from error
    return data if text == start else source.encode(text)


def _led_to(earlier: bytes | None, now: bytes | None, parts: Sequence[Settings]) -> bool:
    """Whether `now` is just what connecting makes of an unconnected `earlier`."""
    unconnected = _edited(earlier, parts, connect=False) == earlier
    return unconnected and _edited(earlier, parts, connect=True) == now


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _backup_folder(path: Path, paths: Paths) -> Path:
    return paths.state / "backups" / hashlib.sha256(bytes(path)).hexdigest()[:8]

"""Reads what Boring (boring-gemini) keeps. Its files are never changed.

Its formats have varied, so each entry is read by itself, and one that makes no sense is reported.
"""

import json
import math
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from memd.api import Json
from memd.api.fixes import PatternKind
from memd.config import PolicyConfig
from memd.errors import MemdError
from memd.records import header
from memd.records.encoding import decode
from memd.records.files import is_markdown, read_file
from memd.records.foreign import Pattern
from memd.records.scan import printable
from memd.records.score import Score
from memd.stores.policy import valid_glob
from memd.transfer.neighbours import Said

_FOLDERS = (".boring", ".boring/brain", ".boring/memory", ".boring_brain", ".boring_memory")
LEVEL_FILE = ".boring_shadow_mode"
_MAX_FILE_BYTES = 32 * 2**20
_MAX_VALUES = 10**6  # each takes up to a hundred bytes of memory, however short its text
_MAX_ENTRIES = 100_000
_MAX_DATABASE_BYTES = 2**30
_TOP_SCORE = 5
_GLOB_KEYS = {"auto_approve_patterns": "auto_approve", "always_block_patterns": "always_block"}
_SPEAKERS_THAT_ASK = ("user", "human")
_SESSION_FACTS = ("session_id", "id", "goal", "created_at", "updated_at")


class Rubric(NamedTuple):
    file: str
    data: bytes
    modified: float


class Session(NamedTuple):
    source: Path
    id: str
    project: Path | None
    turns: list[Said]


class Source(NamedTuple):
    path: Path  # a folder, or a `LEVEL_FILE`
    project: Path | None = None  # none for the user's own brain


@dataclass
class Findings:
    patterns: list[Pattern] = field(default_factory=list)
    rubrics: list[Rubric] = field(default_factory=list)
    policies: list[Json] = field(default_factory=list)
    scores: list[tuple[Path | None, Score]] = field(default_factory=list)  # with their project
    sessions: list[Session] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def usual_sources(home: Path, brain: Path | None, project: Path | None) -> list[Source]:
    """The user's own folders, then those of a project."""
    sources = [Source(brain)] if brain else []
    sources += [Source(home / name) for name in _FOLDERS if not brain or name != ".boring/brain"]
    if project and project != home:
        sources += [Source(project / name, project) for name in _FOLDERS]
    return [source for source in sources if source.path.is_dir()] + _level_files(home, project)


def sources_at(folder: Path, home: Path) -> list[Source]:
    """A folder that the user named: one of Boring's own, or a project that holds some."""
    owners = (folder.parents[name.count("/")] for name in _FOLDERS if folder.match(name))
    owner = next(owners, None)
    inner = [folder / name for name in _FOLDERS if (folder / name).is_dir()]
    if inner or (not owner and _level_files(folder)):
        sources = [Source(each, None if folder == home else folder) for each in inner]
        return sources + _level_files(folder)
    own = (folder, folder / "brain", folder / "memory")
    sources = [Source(each, None if owner == home else owner) for each in own if each.is_dir()]
    return sources + _level_files(owner) if sources else []


def _level_files(*projects: Path | None) -> list[Source]:
    files = (project / LEVEL_FILE for project in projects if project)
    return [Source(file) for file in files if os.path.lexists(file)]


def read(sources: list[Source]) -> Findings:
    found = Findings()
    for source in sources:
        if source.path.name == LEVEL_FILE:
            _Reader(source, found).read_level()
        else:
            _Reader(source, found).read({other.path for other in sources})
    return found


@dataclass
class _Reader:
    source: Source
    found: Findings

    def read(self, folders: set[Path]) -> None:
        readers: dict[str, Callable[[Path], None]] = {
            "patterns/*.json": self._pattern_file,
            "learned_patterns/patterns.json": self._pattern_file,
            "global_patterns.json": self._pattern_file,
            "db.sqlite": self._database,
            "memory.db": self._database,
            "rubrics/*": self._rubric,
            "shadow_config.json": self._policy,
            "quality_history.json": self._scores,
            "sessions/*.json": self._session,
        }
        folder, known = self.source.path, set(folders)
        for glob, reader in readers.items():
            for path in sorted(folder.glob(glob)):
                known |= {path, Path(f"{path}-wal"), Path(f"{path}-shm")}
                with self._skipping(str(path)):
                    reader(path)
        entered = {folder / glob.partition("/")[0] for glob in readers if "/" in glob}
        for path in sorted(p for each in (folder, *entered) for p in each.glob("[!.]*")):
            if path not in known | entered and (path.is_file() or any(path.glob("*"))):
                self.found.skipped.append(f"{printable(str(path))}: memd has no use for it.")

    def read_level(self) -> None:
        """A project's level may tighten memd's, which holds for all projects, but not loosen it."""
        with self._skipping(str(self.source.path)):
            level = decode(read_file(self.source.path.resolve())).text.strip().upper()
            if level == "STRICT":
                self.found.policies.append({"level": "strict"})
            elif level == "DISABLED":
                raise ValueError("DISABLED is not taken: memd's level holds for all projects")
            elif level != "ENABLED":
                raise ValueError("It holds none of DISABLED, ENABLED and STRICT")

    @contextmanager
    def _skipping(self, what: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, OverflowError, RecursionError, OSError, sqlite3.Error, MemdError) as e:
            self.found.skipped.append(f"{printable(what)}: {str(e).rstrip('.')}.")

    def _pattern_file(self, path: Path) -> None:
        content = _json(path)
        if not isinstance(content, dict):
            self._patterns(str(path), content, "error")
        elif "solution" in content:
            self._patterns(str(path), [content], "error")
        else:
            lists = {name: rows for name, rows in content.items() if isinstance(rows, list)}
            if not lists:
                raise ValueError("It holds no list of patterns")
            for name, rows in lists.items():
                self._patterns(f"{path}, {name}", rows, name)

    def _database(self, path: Path) -> None:
        if path.stat().st_size > _MAX_DATABASE_BYTES:
            raise ValueError(f"It is over the limit of {_MAX_DATABASE_BYTES >> 30} GiB")
        # Even a reader makes files beside a database that has a write-ahead log, so use a copy.
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copyfile(path, f"{scratch}/copy")
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{path}-wal", f"{copy}-wal")
            with closing(sqlite3.connect(copy)) as database:
                database.row_factory = sqlite3.Row
                database.text_factory = lambda data: decode(data).text
                named = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
                if not (tables := [row["name"] for row in named]):
                    raise ValueError("It has no tables")
                for table in tables:
                    if table in ("error_patterns", "brain_patterns"):
                        query = f"SELECT * FROM {table} LIMIT {_MAX_ENTRIES + 1}"
                        rows = [*map(dict, database.execute(query))]
                        self._patterns(f"{path}, {table}", rows, "error")
                    elif not table.startswith("sqlite_"):
                        self.found.skipped.append(f"{path}, {table}: memd has no use for it.")

    def _patterns(self, source: str, rows: object, usual_type: str) -> None:
        for number, row in enumerate(_list(rows), 1):
            place = printable(f"{source}, entry {number}")
            with self._skipping(place):
                self.found.patterns.append(_pattern(place, _object(row), usual_type))

    def _rubric(self, path: Path) -> None:
        if is_markdown(path.name):
            name, data = path.name, read_file(path.resolve())
        elif path.suffix == ".json":
            name, data = f"{path.stem}.md", _checklist(_object(_json(path))).encode()
        else:
            raise ValueError("It is neither markdown nor JSON")
        self.found.rubrics.append(Rubric(f"rubrics/{name}", data, path.stat().st_mtime))

    def _policy(self, path: Path) -> None:
        content = _object(_json(path))
        policy: Json = {}
        if level := _text(content, "level", "mode").lower():
            with self._skipping(f"{path}, level"):
                policy["level"] = msgspec.convert({"level": level}, PolicyConfig).level
        for theirs, ours in _GLOB_KEYS.items():
            globs = content.get(theirs) or []
            if isinstance(globs, str):
                globs = [globs]
            for glob in _list(globs):
                with self._skipping(f"{path}, {theirs}"):
                    policy.setdefault(ours, []).append(valid_glob(msgspec.convert(glob, str)))
        self.found.policies.append(policy)

    def _scores(self, path: Path) -> None:
        rows = _list(_json(path))
        values = [_number(row.get("score")) or 0 for row in rows if isinstance(row, dict)]
        scale = 1 if any(_TOP_SCORE < value <= 100 for value in values) else 100 / _TOP_SCORE
        for number, row in enumerate(rows, 1):
            with self._skipping(f"{path}, entry {number}"):
                self.found.scores.append((self.source.project, _score(_object(row), scale)))

    def _session(self, path: Path) -> None:
        content = _json(path)
        log = {"messages": content} if isinstance(content, list) else _object(content)
        start = _time(log, "created_at", "started_at", "timestamp") or path.stat().st_mtime
        turns = [Said(start, "prompt", goal)] if (goal := _text(log, "goal")) else []
        messages = next(filter(None, map(log.get, ("messages", "history", "conversation"))), None)
        if messages is not None:
            turns += _turns(_list(messages), start)
        elif turns:  # a guided session, which has its plan and its steps in place of messages
            facts = {key: value for key, value in log.items() if key not in _SESSION_FACTS}
            turns.append(Said(_time(log, "updated_at") or start, "reply", _outline(facts)))
        if not any(turn.text for turn in turns):
            raise ValueError("It has neither messages nor a goal")
        id = _text(log, "session_id", "id") or printable(path.stem)
        kept = [turn for turn in turns if turn.text]
        self.found.sessions.append(Session(path, id, self.source.project, kept))


def _pattern(source: str, row: Json, usual_type: str) -> Pattern:
    label = (_text(row, "pattern_type") or usual_type).lower()
    kind: PatternKind = "refactoring" if "refactor" in label else "code"
    if "error" in label or "error" in row:
        kind = "error"
    description = _text(row, "description")
    problem = _text(row, "error", "error_message", "context") or description
    error_type = _text(row, "error_type")
    if error_type and error_type not in problem:
        problem = f"{error_type}: {problem}".removesuffix(": ")
    solution = _text(row, "solution")
    if not (problem and solution):
        raise ValueError(f"It has no {'solution' if problem else 'error or situation'}")
    if description and description not in problem and description not in solution:
        if kind == "error":  # more words would change its signature
            solution += f"\n\n({description})"
        else:
            problem = f"{description}: {problem}"
    counts = (_number(row.get(key)) for key in ("occurrences", "occurrence_count", "success_count"))
    count = int(min(max(next(filter(None, counts), 1), 1), 10**6))
    confidence = _number(row.get("confidence"))
    if confidence is not None:
        confidence = min(max(confidence / 100 if confidence > 1 else confidence, 0), 1)
    last_used = _time(row, "last_used", "last_seen", "created_at")
    return Pattern(source, kind, problem, solution, count, confidence, last_used)


def _checklist(rubric: Json) -> str:
    lines = []
    for criterion in map(_object, _list(rubric.get("criteria"))):
        words = ": ".join(filter(None, (_text(criterion, "name"), _text(criterion, "description"))))
        weight = _number(criterion.get("weight")) or 1
        weight = max(round(weight * 100 if weight < 1 else weight), 1)
        weighted = f" (weight {weight})" if weight > 1 else ""
        lines.append(f"- [ ] {' '.join(words.split())}{weighted}\n")
    fields = {key: _text(rubric, key) or None for key in ("name", "description")}
    return header.patch("", fields, "".join(lines))


def _score(row: Json, scale: float) -> Score:
    value, time = _number(row.get("score")), _time(row, "timestamp", "date")
    if value is None or time is None:
        raise ValueError("It lacks a score or a time")
    fields = {
        "time": time,
        "project": None,
        "rubric": "boring",
        "score": round(value * scale, 1),
        "issues": int(min(max(_number(row.get("issues_count")) or 0, 0), 10**6)),
        "commit": _text(row, "commit_hash") or None,
        "note": _text(row, "context"),
    }
    return msgspec.convert(fields, Score)


def _turns(messages: list[Any], time: float) -> Iterator[Said]:
    for message in messages:
        row = message if isinstance(message, dict) else {"content": message}
        time = _time(row, "timestamp", "time", "created_at") or time
        content = next(filter(None, map(row.get, ("content", "text", "message", "parts"))), "")
        parts = content if isinstance(content, list) else [content]
        texts = (part.get("text", part) if isinstance(part, dict) else part for part in parts)
        is_prompt = _text(row, "role", "type").lower() in _SPEAKERS_THAT_ASK
        text = "\n".join(map(_outline, texts)).strip()
        yield Said(time, "prompt" if is_prompt else "reply", text)


def _outline(value: object) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_outline(inner)}" for key, inner in value.items() if inner)
    if isinstance(value, list):
        return "; ".join(_outline(inner).replace("\n", ", ") for inner in value)
    return _sound(str(value))


def _json(path: Path) -> Any:
    data = read_file(path.resolve(), _MAX_FILE_BYTES)
    if sum(map(data.count, b",[{")) > _MAX_VALUES:
        raise ValueError(f"It has over {_MAX_VALUES:,} commas and brackets")
    try:
        return json.loads(decode(data).text, strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(f"It is not valid JSON ({error})") from None


def _object(value: object) -> Json:
    if not isinstance(value, dict):
        raise ValueError("An object was expected")
    return value


def _list(value: object) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError("A list was expected")
    if len(value) > _MAX_ENTRIES:
        raise ValueError(f"It has over {_MAX_ENTRIES:,} entries")
    return value


def _text(row: Json, *keys: str) -> str:
    """The first of these values that has words in it."""
    values = (row.get(key) for key in keys)
    return next((_sound(v.strip()) for v in values if isinstance(v, str) and v.strip()), "")


def _sound(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no file can hold."""
    return text.encode(errors="replace").decode()


def _number(value: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        return float(value) if math.isfinite(float(value)) else None
    return None


def _time(row: Json, *keys: str) -> float | None:
    """Boring writes seconds since 1970, or local time without a zone."""
    for value in map(row.get, keys):
        with suppress(TypeError, ValueError, OverflowError, OSError):
            seconds = _number(value) or datetime.fromisoformat(value or "").timestamp()
            if 0 < seconds < 10**11:
                return seconds
    return None

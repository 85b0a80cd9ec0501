"""The import from Boring. All goes to the brain, so that nothing reaches a team unasked."""

from pathlib import Path

from msgspec.structs import replace

from memd.api import Json
from memd.api.transfer import BoringParams
from memd.config import BRAIN
from memd.errors import MemdError, NotFound
from memd.paths import optional_absolute
from memd.records.foreign import Pattern
from memd.records.names import digest
from memd.stores.layout import project_key, real
from memd.stores.projects import project_of
from memd.transfer import boring
from memd.transfer.boring import Findings, Session, Source
from memd.transfer.importing import ImportRun
from memd.transfer.neighbours import Conversations, Fixes
from memd.transfer.writing import Writer

_NAME = "Boring"


def sources_of(params: BoringParams) -> list[Source]:
    home = real(Path.home())
    path = _real_folder(params.path, "path")
    brain = _real_folder(params.brain, "brain")
    cwd = _real_folder(params.cwd, "cwd")
    if path:
        sources = boring.sources_at(path, home)
    else:
        project = project_of(cwd) if cwd else None
        sources = boring.usual_sources(home, brain, project.root if project else cwd)
    if not sources:
        place = path or f"{brain or home / '.boring'} or in this project"
        raise NotFound(f"Boring has no folder at {place}. Name one: memd import --from boring DIR")
    return list({source.path: source for source in sources}.values())


def take(found: Findings, run: ImportRun, fixes: Fixes, conversations: Conversations) -> None:
    run.report.skipped += found.skipped
    _take_policies(found.policies, run)
    for (signature, _), pattern in _distinct(found.patterns, run, fixes).items():
        _take_pattern(signature, pattern, run, fixes)
    writer = Writer(run, BRAIN, run.stores.get(BRAIN).path, run.config.value.policy)
    for file, data, modified in found.rubrics:
        writer.put(file, data, modified, run.report.part("rubrics"))
    for session in found.sessions:
        _take_session(session, run, conversations)
    run.add_scores(
        [replace(s, project=project_key(str(at)) if at else None) for at, s in found.scores]
    )


def _take_policies(policies: list[Json], run: ImportRun) -> None:
    if any(policy.get("level") == "strict" for policy in policies):
        policies = [policy | {"level": "strict"} for policy in policies]
    elif run.config.value.policy.level != "strict":
        run.report.notes.append(
            f"Boring keeps a level in each project's {boring.LEVEL_FILE}, and none that was read "
            "is STRICT. If another project's is, import there too; see `memd policy`."
        )
    run.add_settings([{"policy": policy} for policy in policies])


def _real_folder(typed: str | None, parameter: str) -> Path | None:
    path = optional_absolute(typed, parameter)
    return real(path) if path else None


def _distinct(found: list[Pattern], run: ImportRun, fixes: Fixes) -> dict[tuple[str, str], Pattern]:
    """Boring copies a pattern from file to file, so the highest count stands, not the sum."""
    distinct: dict[tuple[str, str], Pattern] = {}
    for pattern in found:
        try:
            identity = fixes.identify(pattern)
        except MemdError as error:
            run.report.skipped.append(f"{pattern.source}: {error}")
            continue
        first = distinct.get(identity, pattern)
        distinct[identity] = first._replace(
            occurrences=max(first.occurrences, pattern.occurrences),
            confidence=pattern.confidence if first.confidence is None else first.confidence,
            last_used=max(first.last_used or 0, pattern.last_used or 0) or None,
        )
    return distinct


def _take_pattern(signature: str, pattern: Pattern, run: ImportRun, fixes: Fixes) -> None:
    part = run.report.part("patterns")
    receipt = (_NAME, signature, pattern.solution, pattern.occurrences)
    is_new = not run.receipts.has(*receipt)
    if is_new and not run.dry_run:
        try:
            is_new = fixes.adopt(pattern, _NAME)
        except MemdError as error:
            run.report.skipped.append(f"{pattern.source}: {error}")
            return
    run.receipts.add(*receipt)
    part["added" if is_new else "present"] += 1


def _take_session(session: Session, run: ImportRun, conversations: Conversations) -> None:
    cwd = str(session.project) if session.project else None
    if not conversations.captures(cwd):
        run.report.skipped.append(f"{session.source}: Conversations are not logged here.")
        return
    # Boring's ids are unique in one folder only.
    id = f"{_NAME.lower()}-{digest(str(cwd), 4)}-{session.id}"
    is_new = not run.receipts.has(id)
    if is_new and not run.dry_run:
        is_new = conversations.adopt(id, _NAME, cwd, session.turns)
    run.receipts.add(id)
    run.report.part("conversations")["added" if is_new else "present"] += 1

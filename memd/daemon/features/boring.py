"""The import from Boring. All goes to the brain, so that nothing reaches a team unasked."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from memd.config import BRAIN
from memd.daemon.feature import Feature, Params, method
from memd.daemon.features.conversations import Conversations
from memd.daemon.features.moving import ImportRun, absolute_path, importing
from memd.daemon.features.patterns import Patterns
from memd.daemon.features.quality import project_key
from memd.errors import MemdError, NotFound
from memd.fixes import patterns
from memd.records.names import digest
from memd.stores.layout import real
from memd.stores.projects import project_of
from memd.transfer.report import Report

if TYPE_CHECKING:
    from memd.transfer.boring import Findings, Pattern, Session, Source

_NAME = "Boring"


class FromBoring(Params, kw_only=True):
    path: str | None = None
    brain: str | None = None  # the client's BORING_BRAIN_PATH
    cwd: str | None = None
    store_dir: str | None = None
    dry_run: bool = False


class BoringImport(Feature):
    @method("import.boring")
    def convert(self, params: FromBoring) -> Report:
        from memd.transfer import boring

        sources = _sources(params)
        found = boring.read(sources)
        with importing(self.core, params.dry_run) as run:
            run.report.skipped += found.skipped
            run.report.notes.append(f"Read {', '.join(str(each.folder) for each in sources)}.")
            run.add_settings([{"policy": policy} for policy in found.policies])
            self._patterns(run, found.patterns)
            self._rubrics(run, found)
            self._conversations(run, found.sessions)
            run.add_scores(
                [replace(s, project=project_key(str(at)) if at else None) for at, s in found.scores]
            )
        return run.report

    def _patterns(self, run: ImportRun, found: list["Pattern"]) -> None:
        for problem, pattern in _distinct(found, run.report):
            tally = run.report.part("patterns")
            receipt = (_NAME, problem.signature, pattern.solution, pattern.occurrences)
            is_new = not run.receipts.has(*receipt)
            try:
                if is_new and not run.dry_run:
                    _, is_new = self.core.feature(Patterns).adopt(
                        problem,
                        pattern.solution,
                        source=_NAME,
                        occurrences=pattern.occurrences,
                        confidence=pattern.confidence,
                        last_used=pattern.last_used,
                    )
            except MemdError as error:
                run.report.skipped.append(f"{pattern.source}: {error}")
                continue
            run.receipts.add(*receipt)
            tally.added += is_new
            tally.present += not is_new

    def _rubrics(self, run: ImportRun, found: "Findings") -> None:
        writer = run.writer(BRAIN, self.core.store(BRAIN).path, self.core.config.policy)
        for file, data, modified in found.rubrics:
            writer.put(file, data, modified, run.report.part("rubrics"))

    def _conversations(self, run: ImportRun, sessions: list["Session"]) -> None:
        log = self.core.feature(Conversations)
        for session in sessions:
            cwd = str(session.project) if session.project else None
            if not log.captures(cwd):
                run.report.skipped.append(f"{session.source}: Conversations are not logged here.")
                continue
            # Boring's ids are unique in one folder only.
            id = f"{_NAME.lower()}-{digest(str(cwd), 4)}-{session.id}"
            is_new = not run.receipts.has(id)
            if is_new and not run.dry_run:
                is_new = log.adopt(id, _NAME, cwd, session.turns)
            run.receipts.add(id)
            tally = run.report.part("conversations")
            tally.added += is_new
            tally.present += not is_new


def _sources(params: FromBoring) -> list["Source"]:
    from memd.transfer import boring

    home = real(Path.home())
    path, brain, cwd = (
        real(absolute_path(typed)) if typed else None
        for typed in (params.path, params.brain, params.cwd)
    )
    if path:
        sources = boring.sources_at(path, home)
    else:
        project = project_of(cwd) if cwd else None
        sources = boring.usual_sources(home, brain, project.root if project else cwd)
    if not sources:
        place = path or f"{brain or home / '.boring'} or in this project"
        raise NotFound(f"Boring has no folder at {place}. Name one: memd import --from boring DIR")
    return list({source.folder: source for source in sources}.values())


def _distinct(found: list["Pattern"], report: Report) -> list[tuple[patterns.Problem, "Pattern"]]:
    """Boring copies a pattern from file to file, so the highest count stands, not the sum."""
    distinct: dict[tuple[str, str], tuple[patterns.Problem, Pattern]] = {}
    for pattern in found:
        try:
            problem = patterns.problem_of(pattern.kind, pattern.problem)
        except MemdError as error:
            report.skipped.append(f"{pattern.source}: {error}")
            continue
        key = (problem.signature, patterns.key_of(pattern.solution))
        problem, first = distinct.get(key, (problem, pattern))
        united = first._replace(
            occurrences=max(first.occurrences, pattern.occurrences),
            confidence=pattern.confidence if first.confidence is None else first.confidence,
            last_used=max(first.last_used or 0, pattern.last_used or 0) or None,
        )
        distinct[key] = problem, united
    return list(distinct.values())

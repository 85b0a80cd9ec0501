"""Finding rubrics, and keeping approvals and scores. The client runs a rubric's commands."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta

from memd.daemon.feature import Feature, Params, Scoped, method
from memd.daemon.store import Store
from memd.errors import InvalidInput, MemdError, NotFound
from memd.protocol import Json
from memd.records.files import is_record
from memd.records.names import fold
from memd.records.record import stem_of
from memd.records.scan import scan
from memd.records.times import format_time
from memd.rubrics import checklists as rubrics
from memd.rubrics.scores import History, Outcome, Score, percentage
from memd.stores.layout import real
from memd.stores.projects import project_of, slug_of

if TYPE_CHECKING:
    from memd.daemon.core import Core


class Named(Scoped, kw_only=True):
    name: str


class Approval(Params, kw_only=True):
    id: str
    commands: list[str]


class Located(Params, kw_only=True):
    cwd: str | None = None
    store_dir: str | None = None


class Evaluation(Located, kw_only=True):
    rubric: str
    items: tuple[Outcome, ...]
    commit: str | None = None
    dirty: bool = False
    note: str = ""


class Trend(Located, kw_only=True):
    rubric: str | None = None
    all: bool = False
    limit: Annotated[int, Meta(ge=1)] = 30


class Rubrics(Feature):
    def __init__(self, core: "Core") -> None:
        super().__init__(core)
        self._approvals = rubrics.Approvals(core.paths.state / "approved-commands.json")

    @method("rubric.list")
    def list_rubrics(self, params: Scoped) -> Json:
        return {"rubrics": [rubric for _, _, rubric in self._rubrics(params)]}

    @method("rubric.get")
    def get(self, params: Named) -> Json:
        """By id or by name. A project's rubric hides a global one of the same name."""
        if ":" in params.name and params.name.partition(":")[0] in self.core.stores:
            return self._read(*self.core.locate(params.name))
        known, wanted = self._rubrics(params), fold(params.name)
        named = [
            (store, rubric)
            for store, file, rubric in known
            if wanted in map(fold, (rubric["name"], *_spellings(file)))
        ]
        found = [r for store, r in named if not store.spec.is_global] or [r for _, r in named]
        if not found:
            ids = ", ".join(rubric["id"] for _, _, rubric in known[:20])
            remedy = f"There are: {ids}." if ids else "Put a checklist in a store's rubrics/."
            raise NotFound(f"There is no rubric {params.name!r} here. {remedy}")
        if len(found) > 1:
            ids = " or ".join(rubric["id"] for rubric in found)
            raise InvalidInput(f"{params.name!r} could be {ids}. Give the id.")
        return found[0]

    @method("rubric.approve")
    def approve(self, params: Approval) -> None:
        self._approvals.add(params.id, params.commands)

    def _rubrics(self, params: Scoped) -> list[tuple[Store, str, Json]]:
        """From the disk, so that a rubric saved a moment ago is among them."""
        found = []
        for store in self.core.scope(params):
            for file in sorted(scan(store.path, store.rules, rubrics.FOLDER).files):
                if is_record(file) and ".conflict-" not in file:
                    with suppress(MemdError, OSError):  # `status` names an unreadable record
                        found.append((store, file, self._read(store, file)))
        return found

    def _read(self, store: Store, file: str) -> Json:
        record, id = store.load(file)[1], store.index.id_of(file)
        if file in store.index.withheld:
            raise NotFound(f"The team has taken {id} back. `memd status` says more.")
        items = rubrics.items_in(record.body)
        approved = self._approvals.among(id, (item.command for item in items if item.command))
        return {
            "id": id,
            "name": record.header.name,
            "description": record.header.description,
            "items": [item._asdict() | {"approved": item.command in approved} for item in items],
        }


class Quality(Feature):
    def __init__(self, core: "Core") -> None:
        super().__init__(core)
        self.history = History(core.paths.state / "quality.json")

    @method("quality.add")
    def add(self, params: Evaluation) -> Json:
        score = Score(
            time=time.time(),
            project=_project(params.cwd),
            rubric=params.rubric,
            score=percentage(params.items),
            issues=sum(item.result == "fail" for item in params.items),
            commit=params.commit,
            dirty=params.dirty,
            note=params.note,
            items=params.items,
        )
        self.history.add([score])
        return _shown(score)

    @method("quality.list")
    def trend(self, params: Trend) -> Json:
        """The latest scores for each rubric and project, oldest first."""
        projects = (None, _project(params.cwd))
        series: dict[tuple[str | None, str], list[Score]] = {}
        for score in self.history.oldest_first():
            names = (score.rubric, score.rubric.rpartition("/")[2])
            is_wanted = params.rubric is None or fold(params.rubric) in map(fold, names)
            if is_wanted and (params.all or score.project in projects):
                series.setdefault((score.project, score.rubric), []).append(score)
        latest = (score for scores in series.values() for score in scores[-params.limit :])
        return {"scores": [_shown(score) for score in sorted(latest, key=lambda s: s.time)]}


def project_key(folder: str) -> str:
    """What a folder's scores are kept under."""
    project = project_of(real(folder))
    return project.slug if project else slug_of(str(real(folder)))


def _project(cwd: str | None) -> str | None:
    return project_key(cwd) if cwd else None


def _spellings(file: str) -> tuple[str, ...]:
    inner = file.removeprefix(f"{rubrics.FOLDER}/")
    return file, inner, file.rpartition(".")[0], inner.rpartition(".")[0], stem_of(file)


def _shown(score: Score) -> Json:
    fields: Json = msgspec.to_builtins(score)
    return fields | {"time": format_time(score.time)}

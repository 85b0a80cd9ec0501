"""Scores against rubrics, and their history."""

import threading
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import cast

import msgspec

from memd.api.rubrics import QualityAddParams, QualityListParams, ScoreEntry, ScoreListing
from memd.errors import InvalidInput
from memd.records import state
from memd.records.names import fold
from memd.records.score import Outcome, Score
from memd.records.times import format_time
from memd.stores.layout import project_key, real
from memd.stores.lineage import Lineage
from memd.stores.projects import project_of

_VERSION = 1


def percentage(outcomes: Sequence[Outcome]) -> float:
    """The share that passed, by weight. Skipped items count for neither side."""
    total = sum(outcome.weight for outcome in outcomes if outcome.result != "skip")
    if not total:
        raise InvalidInput("Every item was skipped, so there is no score. Answer at least one.")
    return round(100 * sum(o.weight for o in outcomes if o.result == "pass") / total, 1)


class ScoreHistory:
    def __init__(self, path: Path, lineage: Lineage | None = None) -> None:
        self._path, self._lineage = path, lineage
        self._lock = threading.Lock()

    def oldest_first(self) -> list[Score]:
        return state.load(self._path, _VERSION, list[Score]) or []

    def add(self, scores: Iterable[Score], dry_run: bool = False) -> int:
        """Returns how many of them were new."""
        with self._lock:
            known = self.oldest_first()
            united = sorted(dict.fromkeys([*known, *scores]), key=lambda score: score.time)
            if len(united) > len(known) and not dry_run:
                state.save(self._path, _VERSION, united)
            return len(united) - len(known)

    def keep(self, params: QualityAddParams) -> ScoreEntry:
        outcomes = tuple(Outcome(**answer) for answer in params.items)
        score = Score(
            time=time.time(),
            project=next(iter(self._keys(params.cwd)), None),
            rubric=params.rubric,
            score=percentage(outcomes),
            issues=sum(item.result == "fail" for item in outcomes),
            commit=params.commit,
            dirty=params.dirty,
            note=params.note,
            items=outcomes,
        )
        self.add([score])
        return _shown(score)

    def trend(self, params: QualityListParams) -> ScoreListing:
        projects = (None, *self._keys(params.cwd))
        series: dict[tuple[str | None, str], list[Score]] = {}
        for score in self.oldest_first():
            names = (score.rubric, score.rubric.rpartition("/")[2])
            is_wanted = params.rubric is None or fold(params.rubric) in map(fold, names)
            if is_wanted and (params.all or score.project in projects):
                series.setdefault((score.project, score.rubric), []).append(score)
        latest = (score for scores in series.values() for score in scores[-params.limit :])
        return {"scores": [_shown(score) for score in sorted(latest, key=lambda s: s.time)]}

    def _keys(self, cwd: str | None) -> tuple[str, ...]:
        """What a folder's scores are kept under, now and earlier."""
        if not cwd:
            return ()
        project = project_of(real(cwd))
        if project and self._lineage:
            slugs = self._lineage.slugs_of(project)
            return slugs.sure + slugs.doubtful
        return project_key(cwd), *(project.origin_slugs if project else ())


def _shown(score: Score) -> ScoreEntry:
    return cast(ScoreEntry, msgspec.to_builtins(score) | {"time": format_time(score.time)})

"""Draws scores as bars, a chart for each rubric."""

import math
import shutil

from memd.api.rubrics import ScoreEntry
from memd.cli.output import day, one_line, say, table, verbatim, warn, when
from memd.cli.wrapping import whole
from memd.wording import counted

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_ROWS = 5
_AXIS_WIDTH = 5
_LISTED = 5


def show_trends(scores: list[ScoreEntry], with_project: bool) -> None:
    series: dict[tuple[str, str | None], list[ScoreEntry]] = {}
    for score in scores:
        series.setdefault((score["rubric"], score["project"]), []).append(score)
    for position, ((rubric, project), own) in enumerate(series.items()):
        place = f" in {whole(project)}" if with_project and project else ""
        change = f" ({own[-1]['score'] - own[-2]['score']:+.4g})" if len(own) > 1 else ""
        title = one_line(f"{rubric}{place}: {own[-1]['score']:g}{change}")
        if position:
            print()
        say(title, "bold")
        _draw(own[-max(1, (shutil.get_terminal_size().columns - _AXIS_WIDTH) // 2) :])
        columns = "when", "score", "commit", "failed", "note"
        table(columns, map(_row, own[-_LISTED:]), prose=("failed", "note"))
    if not scores:
        warn("There are no scores here yet. `memd evaluate NAME` makes one.")


def bars(values: list[float]) -> list[str]:
    """Rows from the top, on a scale from 0 to 100."""
    heights = [math.ceil(value / 100 * _ROWS * 8) for value in values]
    return [
        " ".join(_EIGHTHS[min(max(height - row * 8, 0), 8)] for height in heights)
        for row in reversed(range(_ROWS))
    ]


def _draw(scores: list[ScoreEntry]) -> None:
    for row, line in enumerate(bars([score["score"] for score in scores])):
        verbatim(f"{100 - row * 100 // _ROWS:3} ┤{line}".rstrip())
    verbatim(f"  0 └{'─' * (2 * len(scores) - 1)}")
    days = dict.fromkeys(day(score["time"]) for score in (scores[0], scores[-1]))
    say(f"{' ' * _AXIS_WIDTH}{counted(len(scores), 'score')}, {' to '.join(days)}")


def _row(score: ScoreEntry) -> tuple[str, ...]:
    commit = (score["commit"] or "")[:8] + ("*" if score["dirty"] else "")
    failed = [item["text"] for item in score["items"] if item["result"] == "fail"]
    issues = "; ".join(failed) or str(score["issues"] or "")
    return when(score["time"]), f"{score['score']:g}", commit, issues, score["note"]

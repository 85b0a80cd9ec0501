"""The stores, sync, the model, the findings of `memd doctor`, and the trend of scores."""

from collections.abc import Sequence

from starlette.responses import Response

from memd.api.rubrics import ScoreEntry
from memd.client import Client
from memd.errors import MemdError
from memd.paths import Paths
from memd.service.check import Check
from memd.service.doctor_checks import check_remotes, local_checks
from memd.ui.visit import Notice, Visit
from memd.wording import sync_notes


def show(visit: Visit, remotes: Sequence[Check] = ()) -> Response:
    checks = [*local_checks(Paths.from_environment(), visit.status)]
    trends: dict[tuple[str, str | None], list[ScoreEntry]] = {}
    try:
        for score in visit.client.quality_list(all=True)["scores"]:
            trends.setdefault((score["rubric"], score["project"]), []).append(score)
    except MemdError as error:
        checks.append(Check("scores", "failure", str(error)))
    return visit.page(
        "health.html",
        findings=[*remotes, *(check for check in checks if check.status != "ok")],
        passed=[check for check in checks if check.status == "ok"],
        trends=trends,
        sync_notes=sync_notes,
    )


def try_remotes(visit: Visit) -> Response:
    return show(visit, [*check_remotes(visit.status, visit.client)])


def sync(visit: Visit) -> Response:
    [store] = visit.client.sync(visit.required("store"))["stores"]
    state, notes = store["sync"]["state"], [*sync_notes(store["sync"])]
    if state == "error":
        return visit.done(Notice(f"`{store['name']}` was not synced.", notes, is_failure=True))
    return visit.done(Notice(f"`{store['name']}` is {state}.", notes))


def start_daemon(visit: Visit) -> Response:
    Client(autostart=True, timeout=60).status()
    return visit.done(Notice("memd is running again."))

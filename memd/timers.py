"""Jobs that run later, or again and again, on a few shared threads."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.background import BackgroundScheduler


class Timers:
    """No job runs before `start`. Each trigger names UTC: APScheduler crashes on some TZ values."""

    def __init__(self) -> None:
        defaults = {"misfire_grace_time": None, "coalesce": True}
        self._scheduler = BackgroundScheduler(timezone=UTC, job_defaults=defaults)

    def start(self) -> None:
        self._scheduler.start()

    def stop(self) -> None:
        self._scheduler.shutdown(wait=False)

    def every(self, seconds: float, job: Callable[[], object]) -> None:
        self._scheduler.add_job(job, "interval", seconds=seconds, timezone=UTC)

    def later(self, seconds: float, job: Callable[[], object], id: str) -> None:
        """Runs a job once. Another call with the same id before then moves it."""
        when = datetime.now(UTC) + timedelta(seconds=seconds)
        # Without the extra instances, APScheduler drops a job whose last run has not ended.
        options = {"id": id, "replace_existing": True, "max_instances": 4, "timezone": UTC}
        self._scheduler.add_job(job, "date", run_date=when, **options)

"""The periods that a query names, and the days that a record is about."""

import calendar
import functools
import re
import time
from typing import NamedTuple

from memd.records.record import strings_in
from memd.records.times import DAY
from memd.search.graph import IndexedRecord

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_MONTH = "|".join([*_MONTHS.split(), *_MONTH_NUMBERS, "sept"])
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_DATE = re.compile(
    r"(?<!\d)(?P<iso>(?:19|20)\d\d-[01]\d(?:-[0-3]\d)?)(?!\d)"
    rf"|\b(?:(?P<before>{_DAY})(?: of)? |(?P<lead>in |during |of ))?(?P<month>{_MONTH})\b\.?"
    rf"(?: (?P<after>{_DAY})\b)?(?:(?:, ?| of | )(?P<year>(?:19|20)\d\d)\b)?"
    r"|\b(?:in|during) (?P<whole_year>(?:19|20)\d\d)\b(?!-)"
)
_RECENT = {"today": 1, "yesterday": 2, "this week": 7, "last week": 14, "last month": 62}
_CLUE = re.compile(rf"\d|day|week|month|\b(?:in|during|of) (?:{'|'.join(_MONTH_NUMBERS)})", re.I)
_RECENT_WORDS = re.compile(rf"\b({'|'.join(_RECENT)})\b")
_DATE_KEYS = ("date", "created", "updated", "published")
_LATE_DAYS = 7  # things are often written down some days after they happened


class Period(NamedTuple):
    """A part left out is 0: "in May" has no year and no day."""

    year: int
    month: int
    day: int
    days: int = 0  # its length, if not that of its smallest part

    def closeness(self, moment: float) -> float:
        """1 for a moment inside the period, falling to 0 over the week after it."""
        year = self.year or time.gmtime(moment).tm_year
        start = _midnight(year, self.month or 1, self.day or 1)
        whole = calendar.monthrange(year, self.month)[1] if self.month else 366
        late = (moment - start) / DAY - (self.days or (1 if self.day else whole))
        return 0.0 if moment < start else min(1.0, max(0.0, 1 - (late + 1) / (_LATE_DAYS + 1)))


def periods_in(text: str, now: float) -> list[Period]:
    if not _CLUE.search(text):
        return []
    periods = _dates_in(text)
    for words in _RECENT_WORDS.findall(text.lower()):
        year, month, day = time.gmtime(now - (_RECENT[words] - 1) * DAY)[:3]
        periods.append(Period(year, month, day, _RECENT[words]))
    return periods[:4]


def moments_of(record: IndexedRecord, edited: float) -> list[float]:
    """The days in a record's header and file name or, without any, its last edit."""
    dated = (text for key in _DATE_KEYS for text in strings_in(record.meta.get(key)))
    text = "\n".join((record.file, record.meta.name, record.meta.description, *dated))
    return _days_in(text) or [edited]


@functools.lru_cache(maxsize=1024)
def _days_in(text: str) -> list[float]:
    return [_midnight(p.year, p.month, p.day) for p in _dates_in(text) if p.year and p.day]


def _dates_in(text: str) -> list[Period]:
    found = []
    for date in _DATE.finditer(text.lower()):
        if date["iso"]:
            year, month, day = [*map(int, date["iso"].split("-")), 0][:3]
        elif date["whole_year"]:
            year, month, day = int(date["whole_year"]), 0, 0
        else:
            year, month = int(date["year"] or 0), _MONTH_NUMBERS[date["month"][:3]]
            day = int((date["before"] or date["after"] or "0").rstrip("stndrh"))
            if not (year or day or date["lead"]):  # "may" and "march" are verbs too
                continue
        if month <= 12 and day <= 31:
            found.append(Period(year, month, day))
    return found


def _midnight(year: int, month: int, day: int) -> float:
    return calendar.timegm((year, month or 1, day, 0, 0, 0))

"""Dates as people spell them, and times as memd prints them. Those are UTC."""

import re
import time
from datetime import UTC, date, datetime, timedelta

DAY = 86400
_NO_EXPIRY = {"", "never", "none", "null", "~", "no", "false", "n/a", "-"}
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0}
_SPAN = re.compile(r"(\d{1,6}) ?(mo|[mhdwy])(?:in|inute|our|r|ay|eek|k|nth|ear)?s?(?: ago)?")
_SPAN_SECONDS = {"m": 60, "h": 3600, "d": DAY, "w": 7 * DAY, "mo": 30 * DAY, "y": 365 * DAY}


def parse_expiry(text: str) -> float | None:
    return None if text.strip().lower() in _NO_EXPIRY else parse_time(text)


def parse_time(text: str) -> float:
    """Seconds since 1970. It raises `ValueError`, with the cause, rather than guess."""
    text = re.sub("[\u2010-\u2015\u2212]", "-", text.strip())
    text = re.sub(r"(?<!\d)(\d+)年(\d+)月(\d+)日", r"\1-\2-\3", text)
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", "", text)  # dateutil would turn the sign round
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        moment = _parse_spelled(text)
    try:
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp()
    except OverflowError:
        raise ValueError(f"{text[:60]!r} is out of range") from None


def parse_since(text: str, now: float) -> float:
    """A time in the past: also `today` and `yesterday` by the local clock, or a span as `7d`."""
    word = " ".join(text.lower().split())
    if word in ("today", "yesterday"):
        return start_of_day(date.fromtimestamp(now) - timedelta(word == "yesterday"))
    if span := _SPAN.fullmatch(word):
        return now - int(span[1]) * _SPAN_SECONDS[span[2]]
    return parse_time(text)


def start_of_day(day: date) -> float:
    return time.mktime(day.timetuple())


def format_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds)).zfill(20)


def age(modified: float, now: float) -> str:
    days = int(max(now - modified, 0) // DAY)
    return {0: "today", 1: "yesterday"}.get(days, f"{days} days ago")


def staleness(expires: float | None, now: float) -> str | None:
    if expires is None or expires > now:
        return None
    return f"This record expired {age(expires, now)}. Check that it still holds before using it."


def _parse_spelled(text: str) -> datetime:
    from dateutil import parser  # slow to import, and most dates are ISO

    def zone(name: str | None, offset: int | None) -> int | None:
        if name and offset is None and name not in _ZONES:
            raise ValueError("a zone's abbreviation can mean several offsets")
        return _ZONES.get(name or "", offset) if offset is None else offset

    # Read both ways, on two defaults: any part that is missing or unclear makes them differ.
    day_may_lead = not re.match(r"\d{4}", text)
    try:
        one = parser.parse(text[:80], default=datetime(2000, 1, 1), tzinfos=zone)
        other = parser.parse(
            text[:80], default=datetime(2004, 3, 2), dayfirst=day_may_lead, tzinfos=zone
        )
    except (ValueError, ArithmeticError):
        raise ValueError(f"{text[:60]!r} is no date; write it as YYYY-MM-DD") from None
    if one != other or not re.search(r"\d{4}", text):
        raise ValueError(f"{text[:60]!r} could mean several dates; write it as YYYY-MM-DD")
    return one

"""The templates, and what they may call.

All that they print is escaped, and its invisible characters are spelled out. What a form sends back
must stay as it is, so it goes through `exact`.
"""

from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from memd.invisible import revealed
from memd.records.privacy import privacy_of
from memd.wording import ago, counted

_LINE_KINDS = {"+": "added", "-": "removed", "@": "gap"}


class DiffLine(NamedTuple):
    kind: str
    text: str


def environment() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("memd.ui"),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals.update(address=address, counted=counted)
    templates.filters.update(
        ago=ago,
        local=_local,
        day=_day,
        sentence=_sentence,
        diff_lines=_diff_lines,
        privacy=lambda text: privacy_of(text.encode()),
        exact=Markup.escape,
        short_path=_short_path,
        thousands="{:,}".format,
    )
    return templates


def address(screen: str, /, **fields: object) -> str:
    """It is relative, so the secret stands nowhere in a page. Empty fields are left out."""
    query = urlencode({name: value for name, value in fields.items() if value}, errors="replace")
    return (screen or "./") + (f"?{query}" if query else "")


def _shown(value: object) -> object:
    return revealed(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _local(time: str, format: str = "%d %b %Y, %H:%M") -> str:
    try:
        return datetime.fromisoformat(time).astimezone().strftime(format).lstrip("0")
    except (ValueError, OverflowError):  # a teammate's verdict may hold any text as its time
        return time


def _day(time: str) -> str:
    day = datetime.fromisoformat(time).astimezone().date()
    near = {0: "Today", 1: "Yesterday"}.get((date.today() - day).days)
    return near or f"{day:%A}, {day.day} {day:%B %Y}"


def _sentence(text: str) -> Markup:
    """One of memd's own, with what it quotes in backticks as code."""
    text = revealed(text)
    parts = text.split("`")
    if len(parts) % 2 == 0:
        return Markup.escape(text)
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if i % 2 else part for i, part in enumerate(parts))


def _diff_lines(diff: str) -> list[DiffLine]:
    lines = diff.split("\n")[:-1]
    first = next((i for i, line in enumerate(lines) if line.startswith("@@")), len(lines))
    return [DiffLine(_LINE_KINDS.get(line[:1], "same"), line[1:]) for line in lines[first + 1 :]]


def _short_path(path: str) -> str:
    if Path(path).is_relative_to(Path.home()):
        return str("~" / Path(path).relative_to(Path.home()))
    return path

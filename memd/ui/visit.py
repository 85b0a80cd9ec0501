"""One request to the page: what it sent, the daemon that answers it, and the ways to respond."""

import re
import secrets
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from starlette.responses import HTMLResponse, RedirectResponse, Response

from memd.api.daemon import Status
from memd.api.records import Doubts, Record, Written
from memd.client import Client
from memd.errors import InvalidInput, MemdError, NotFound, StaleRevision, Unavailable
from memd.ui import waiting
from memd.ui.templating import address, environment

_DAEMON_SECONDS = 300  # a round of sync may be slow
_MAX_NOTICES = 50
_OWN_ADDRESS = re.compile(r"(?:\./|[a-z]+)(?:\?[!-~]*)?")


class Offer(NamedTuple):
    """A button in a notice."""

    label: str
    action: str
    fields: dict[str, str]


class Notice(NamedTuple):
    text: str
    details: Sequence[str] = ()
    offer: Offer | None = None
    is_failure: bool = False


class Site:
    """What outlasts a request."""

    def __init__(self, cwd: str) -> None:
        self.cwd = cwd
        # A tab that is left open must not undo `memd stop`.
        self.client = Client(autostart=False, timeout=_DAEMON_SECONDS)
        self.templates = environment()
        self.notices: deque[tuple[str, Notice]] = deque(maxlen=_MAX_NOTICES)


class Visit:
    def __init__(
        self, site: Site, name: str, fields: dict[str, list[str]], is_action: bool
    ) -> None:
        self.client, self.cwd = site.client, site.cwd
        self._site, self._name, self._fields, self._is_action = site, name, fields, is_action

    def __getitem__(self, name: str) -> str:
        """A field of the form or of the address. One that is missing is empty."""
        return self._fields.get(name, [""])[-1].replace("\r\n", "\n")

    def required(self, name: str) -> str:
        if not self[name]:
            raise InvalidInput(f"`{name}` is missing.")
        return self[name]

    def all(self, name: str) -> list[str]:
        return self._fields.get(name, [])

    def number(self, name: str, default: int) -> int:
        typed = self[name]
        return max(int(typed), 1) if typed.isdecimal() and len(typed) < 7 else default

    @cached_property
    def status(self) -> Status:
        return self.client.status(cwd=self.cwd)

    @cached_property
    def doubts(self) -> Doubts:
        return self.client.doubts(all=True)

    @property
    def here(self) -> str:
        """The screen to come back to after an action."""
        if self._is_action:
            return self["back"] if _OWN_ADDRESS.fullmatch(self["back"]) else "./"
        return self.but()

    def but(self, **changes: object) -> str:
        """This screen's address, with some fields changed."""
        fields = {name: self[name] for name in self._fields if name != "notice"}
        return address(self._name, **(fields | changes))

    def record(self, id: str, text: bool = False) -> Record | None:
        try:
            return self.client.get(id, text=text)
        except NotFound:
            return None

    def records(self, ids: Iterable[str], text: bool = False) -> dict[str, Record | None]:
        found: dict[str, Record | None] = dict.fromkeys(ids)
        for id in found:
            with suppress(MemdError):  # one that cannot be read must not hide the others
                found[id] = self.client.get(id, text=text)
        return found

    def require_as_shown(self) -> None:
        """An action on a record holds only for the version that the page showed."""
        if self["revision"] and self.client.get(self["id"])["revision"] != self["revision"]:
            raise StaleRevision(f"`{self['id']}` has changed meanwhile. Read it again first.")

    def page(self, template: str, code: int = 200, **values: object) -> Response:
        values.setdefault("notice", dict(self._site.notices.copy()).get(self["notice"]))
        values["waiting"] = waiting.count(self.status, self.doubts)
        return self._rendered(template, code, values)

    def done(self, notice: Notice, to: str | None = None) -> Response:
        """Goes on to a screen, so that a reload does not repeat the action."""
        key, target = secrets.token_hex(4), to or self.here
        self._site.notices.append((key, notice))
        return RedirectResponse(f"{target}{'&' if '?' in target else '?'}notice={key}", 303)

    def failure(self, text: str, code: int) -> Response:
        """The script shows only the notice, and leaves the screen with all that was typed."""
        notice = Notice(text, is_failure=True)
        values: dict[str, object] = {"cause": text, "notice": notice if self._is_action else None}
        try:
            return self.page("failure.html", code, **values)
        except Unavailable:
            if self._is_action and self._name != "start":
                values["notice"] = Notice("Nothing was done: memd is not running.", is_failure=True)
            return self._rendered("away.html", 503, values | {"waiting": 0})
        except MemdError:
            return self._rendered("failure.html", code, values | {"waiting": 0})

    def _rendered(self, template: str, code: int, values: dict[str, object]) -> Response:
        text = self._site.templates.get_template(template).render(values, visit=self)
        return HTMLResponse(text.encode(errors="replace"), code)


def notice_of(text: str, entry: Written, offer: Offer | None = None) -> Notice:
    """With all that the daemon says of a write."""
    details = [*entry["problems"], *entry.get("notes", ())]
    if "held" in entry:
        details.append(f"It is held back from the team. {entry['held']}")
    details += [f"It nearly repeats `{id}`." for id in entry.get("similar", ())]
    return Notice(text, details, offer)

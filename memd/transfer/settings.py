"""Settings on the move: what leaves the old config, and what enters the new one."""

import json
import re
import tomllib
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

from memd import config
from memd.api import Json
from memd.errors import TooLarge
from memd.records.encoding import with_newlines
from memd.records.secrets import redact
from memd.transfer.report import Report

# Without an @, the rest of the word is passed over, or each `://` in it would search it again.
_PASSWORD = re.compile(r"""(://[^\s/:@"']*):(?:[^\s"']*(@)|[^\s"']*)""")
_TOKEN_AS_USER = re.compile(r"""(https?://)(?:[^\s/:@"']{20,})?@""", re.IGNORECASE)
_TOKEN_IN_QUERY = re.compile(r"""([?&][\w-]*(?:key|token|secret|password)=)[^\s&"']+""", re.I)
_NO_SYNTAX = re.compile(r""""(?:\\.|[^"\\\n])*+"?|'[^'\n]*+'?|#.*""")
_MAX_KEY_PARTS = 20
_LONG_KEY = re.compile(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{_MAX_KEY_PARTS}}}")
_MAX_LISTED = 2000


def check_limits(text: str, path: Path) -> None:
    """Parsing a key costs the square of its parts, and uniting lists that of their items."""
    syntax = _NO_SYNTAX.sub("s", text)
    if _LONG_KEY.search(syntax):
        raise TooLarge(f"{path} has a key of over {_MAX_KEY_PARTS} parts.")
    if syntax.count(",") > _MAX_LISTED:
        raise TooLarge(f"{path} lists over {_MAX_LISTED:,} values.")


def without_credentials(text: str) -> str:
    text = _PASSWORD.sub(lambda found: f"{found[1]}@" if found[2] else found[0], text)
    for pattern in (_TOKEN_AS_USER, _TOKEN_IN_QUERY):
        text = pattern.sub(r"\1", text)
    # Comments only: a marker in place of a value could break the TOML.
    return re.sub(r"(?m)(?:^|(?<=\s))#[^\r\n]*", lambda comment: redact(comment[0]), text)


def rehomed(value: Any, old_home: str, new_home: str) -> Any:
    """Settings with each path under the old home moved under the new one."""
    if isinstance(value, dict):
        return {key: rehomed(inner, old_home, new_home) for key, inner in value.items()}
    if isinstance(value, list):
        return [rehomed(inner, old_home, new_home) for inner in value]
    is_inside = isinstance(value, str) and f"{value}/".startswith(f"{old_home}/")
    return new_home + value.removeprefix(old_home) if is_inside else value


def document_of(path: Path) -> Json:
    """A config's keys as they are written, without the defaults."""
    text = with_newlines(config.read_text(path))
    config.parse(text, path)
    return tomllib.loads(text)


def add_settings(document: MutableMapping[str, Any], incoming: Json, report: Report) -> None:
    """Adds what the document lacks, and to its lists. A value that it has is never replaced."""
    own, theirs = document.get("policy", {}), incoming.get("policy", {})
    if own.get("always_block") and theirs.get("level") == "disabled":
        own.setdefault("level", "enabled")  # or paths that were blocked would start to sync
    if own.get("level") == "strict":  # or changes that wait today would reach agents unseen
        known = own.get("auto_approve", ())
        if new := [glob for glob in theirs.get("auto_approve", ()) if glob not in known]:
            report.notes.append(f"{_shown(new)} still need review here; see `memd policy allow`.")
            incoming = incoming | {"policy": theirs | {"auto_approve": []}}
    _add(document, incoming, report, "")


def _add(document: MutableMapping[str, Any], incoming: Json, report: Report, prefix: str) -> None:
    for key, value in incoming.items():
        if value in ({}, []):
            continue
        if isinstance(value, dict):
            _add(config.table(document, key), value, report, f"{prefix}{key}.")
        elif key not in document:
            document[key] = value
            report.settings.append(f"{prefix}{key} = {_shown(value)}")
        elif isinstance(value, list):
            if new := [item for item in value if item not in document[key]]:
                # In front: the last glob decides, so an exception cannot undo one of the user's.
                for place, item in enumerate(new):
                    document[key].insert(place, item)
                report.settings.append(f"{prefix}{key} += {_shown(new)}")
        elif document[key] != value and _shown(document[key]) != _shown(value):
            report.notes.append(
                f"{prefix}{key} stays {_shown(document[key])}, not {_shown(value)}."
            )


def _shown(value: object) -> str:
    return without_credentials(json.dumps(value, ensure_ascii=False, default=str))

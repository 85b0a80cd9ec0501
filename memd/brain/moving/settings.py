"""Settings on the move: what leaves the old config, and what enters the new one."""

import json
import re
from collections.abc import MutableMapping
from typing import Any

from memd.protocol import Json
from memd.records.secrets import redact

_PASSWORD = re.compile(r"""(://[^\s/:@"']*):[^\s"']*@""")
_TOKEN_AS_USER = re.compile(r"""(https?://)(?:[^\s/:@"']{20,})?@""", re.IGNORECASE)
_TOKEN_IN_QUERY = re.compile(r"""([?&][\w-]*(?:key|token|secret|password)=)[^\s&"']+""", re.I)


def without_credentials(config: str) -> str:
    for pattern, kept in ((_PASSWORD, r"\1@"), (_TOKEN_AS_USER, r"\1"), (_TOKEN_IN_QUERY, r"\1")):
        config = pattern.sub(kept, config)
    # Comments only: a marker in place of a value could break the TOML.
    return re.sub(r"(?m)(?:^|(?<=\s))#[^\r\n]*", lambda comment: redact(comment[0]), config)


def rehomed(value: Any, old_home: str, new_home: str) -> Any:
    """Settings with each path under the old home moved under the new one."""
    if isinstance(value, dict):
        return {key: rehomed(inner, old_home, new_home) for key, inner in value.items()}
    if isinstance(value, list):
        return [rehomed(inner, old_home, new_home) for inner in value]
    is_inside = isinstance(value, str) and f"{value}/".startswith(f"{old_home}/")
    return new_home + value.removeprefix(old_home) if is_inside else value


def add_settings(
    document: MutableMapping[str, Any], incoming: Json, prefix: str = ""
) -> tuple[list[str], list[str]]:
    """Adds what the document lacks, and to its lists. A value that it has is never replaced.

    Returns a line for each setting that was added, and one for each that differs.
    """
    added: list[str] = []
    kept: list[str] = []
    for key, value in incoming.items():
        if value in ({}, []):
            continue
        if isinstance(value, dict):
            if key not in document:
                document[key] = {}
            inner_added, inner_kept = add_settings(document[key], value, f"{prefix}{key}.")
            added += inner_added
            kept += inner_kept
        elif key not in document:
            document[key] = value
            added.append(f"{prefix}{key} = {_shown(value)}")
        elif isinstance(value, list):
            new = [item for item in value if item not in document[key]]
            document[key].extend(new)
            added += [f"{prefix}{key} += {_shown(new)}"] if new else []
        elif _shown(document[key]) != _shown(value) and document[key] != value:
            kept.append(f"{prefix}{key} stays {_shown(document[key])}, not {_shown(value)}.")
    return added, kept


def _shown(value: object) -> str:
    return without_credentials(json.dumps(value, ensure_ascii=False, default=str))

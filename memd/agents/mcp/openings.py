"""What the SDK answered when a conversation opened, to say again while no host is ready."""

import json
import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from memd.api import VERSION, Json

_METHODS = ("initialize", "server/discover", "tools/list")
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_KEPT = 24


class Openings:
    def __init__(self, cache: Path) -> None:
        self._file = cache / "mcp.json"
        self._history: list[object] = [VERSION, _stamp("mcp"), _stamp("memd.agents.tools")]

    def question(self, request: Json) -> str | None:
        """All that decides the answer to a request, if it is one whose answer can be kept.

        That is the installation, the versions of the protocol, and what was asked before. Of
        other parameters only the names count, so nothing of one client is kept for another.
        """
        method, params = request["method"], request.get("params") or {}
        if method not in _METHODS or not isinstance(params, dict):
            return None
        if not isinstance(meta := params.get("_meta") or {}, dict):
            return None
        versions = [params.get("protocolVersion"), meta.get(_VERSION_KEY)]
        asked = [request.get("jsonrpc"), method, versions, sorted(params), sorted(meta)]
        if asked not in self._history:
            self._history.append(asked)
        return json.dumps([self._history, asked])

    def recall(self, question: str) -> Json | None:
        result = self._load().get(question)
        return result if isinstance(result, dict) else None

    def keep(self, question: str, result: Json) -> None:
        from memd.records.files import write_atomic

        newest = [*self._load().items(), (question, result)][-_KEPT:]
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomic(self._file, json.dumps(dict(newest)).encode(), new_mode=0o600)

    def _load(self) -> Json:
        try:
            kept = json.loads(self._file.read_bytes())
        except (OSError, ValueError):
            return {}
        return kept if isinstance(kept, dict) else {}


def _stamp(module: str) -> object:
    """Changes when a module is installed anew or edited, and does not import it."""
    spec = find_spec(module)
    return spec and spec.origin and [spec.origin, os.stat(spec.origin).st_mtime_ns]

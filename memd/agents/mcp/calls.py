"""Running a tool in the relay, where the folder and the environment are its agent's."""

from memd.agents import roots, tools
from memd.api import VERSION, Json
from memd.client import Client
from memd.errors import MemdError
from memd.records.blobs import readable

_TIMEOUT_SECONDS = 120


def offer() -> Json:
    """The relay names its own tools, so that they still fit when its host is a newer one."""
    return {"version": VERSION, "instructions": tools.INSTRUCTIONS, "tools": tools.listing()}


def outcome_of(params: Json, folder: str, offered_roots: list[str]) -> Json:
    """A failure is an outcome too, so that the model reads it and can do better."""
    failed = True
    try:
        project = roots.project_among(offered_roots, folder)
        client = Client(timeout=_TIMEOUT_SECONDS)
        text = tools.call(params["name"], params.get("arguments") or {}, client, project)
        failed = False
    except MemdError as error:
        text = readable(str(error))
    except Exception as error:  # the agent would otherwise wait for ever
        text = f"memd failed: {error!r}"
    return {"text": text.encode(errors="replace").decode(), "failed": failed}

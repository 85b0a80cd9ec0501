"""Whether an agent's tool failed, and with which errors."""

from memd.api.conversations import AgentEventParams
from memd.fixes.diagnosis import Diagnosis, diagnose


def errors_in(event: AgentEventParams) -> list[Diagnosis]:
    return diagnose(event.text) if event.kind == "tool_failed" else []

import pytest

from memd.records.record import parse

TITLE = "# 4. Use Kafka\n\nDate: 2024-03-01\n\n"
REST = "\n\n## Context\n\nOur queue was superseded by newer ones.\n"


@pytest.mark.parametrize(
    "text",
    [
        "---\nstatus: superseded\n---\nText",
        '---\nStatus: "Superseded by [ADR-0009](0009-nats.md)"\n---\nText',
        "---\nstatus: accepted\nsuperseded_by: 0009-nats\n---\nText",
        f"{TITLE}## Status\n\nSuperseded by [9. Use NATS](0009-nats.md){REST}",
        f"{TITLE}## Status\r\n\r\nAccepted\r\n\r\nSuperceded by [9. NATS](0009.md){REST}",
        f"{TITLE}## Status\n\n~~Accepted~~ Superseded by ADR 9{REST}",
        f"{TITLE}### Status:\n**SUPERSEDED** (2025-01-01){REST}",
        f"{TITLE}## Status\n\nThis decision has been superseded by ADR 9.{REST}",
        f"{TITLE}## Status\n\n- [ ] Accepted\n- [x] Superseded{REST}",
        f"{TITLE}## Status: Superseded{REST}",
        f"{TITLE}* Status: superseded by [ADR-0009](0009-nats.md)\n* Deciders: ops{REST}",
        f"{TITLE}**Status:** Accepted, superseded by ADR 9{REST}",
        f"{TITLE}- **Status**: ❌ Superseded{REST}",
        f"{TITLE}| Status | Superseded |\n| Owner | ops |{REST}",
        f"Use Kafka\n=========\n\nStatus\n------\n\nSuperseded{REST}",
    ],
)
def test_a_superseded_decision_is_told_by_its_status(text):
    assert parse("0004.md", text.encode()).header.superseded


@pytest.mark.parametrize(
    "text",
    [
        "---\nstatus: accepted\nsuperseded_by:\nsupersedes: 0002\n---\nText",
        "---\nstatus: accepted\nsuperseded-by: n/a\n---\n## Status\n\nSuperseded",
        '---\nstatus: "{proposed | accepted | superseded by ADR-0123}"\n---\nText',
        f"{TITLE}## Status\n\nAccepted{REST}",
        f"{TITLE}## Status\n\nAccepted\n\nSupersedes [2. Use RabbitMQ](0002.md){REST}",
        f"{TITLE}## Status\n\nAccepted. ADR 2 is superseded by this one.{REST}",
        f"{TITLE}## Status\n\nAccepted\n\nSuperseded by: none{REST}",
        f"{TITLE}## Status\n\nAccepted\n\n- **Superseded by:**{REST}",
        f"{TITLE}## Status\n\nPartially superseded by ADR 9{REST}",
        f"{TITLE}## Status\n\nSuperseded in part by ADR 9{REST}",
        f"{TITLE}## Status\n\nProposed | Accepted | Superseded{REST}",
        f"{TITLE}## Status\n\n- Proposed\n- Accepted\n- Superseded{REST}",
        f"{TITLE}## Status\n\n- [x] Accepted\n- [ ] Superseded{REST}",
        f"{TITLE}## Status\n\nAccepted\n<!--\nSuperseded by ADR N\n-->{REST}",
        f"{TITLE}Status: not superseded{REST}",
        "# Retiring an ADR\n\nSet this:\n\n```\nStatus: Superseded\n```\n",
        "# Decisions\n\n| Status | Superseded by | Title |\n|---|---|---|\n| done | | Kafka |\n",
        "# Options\n\n## Kafka\n\nText.\n\nStatus: superseded\n\n## NATS\n\nStatus: accepted\n",
        "Our queue was superseded.",
    ],
)
def test_any_other_stays(text):
    assert not parse("0004.md", text.encode()).header.superseded

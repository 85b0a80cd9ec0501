"""A known fix, worded for an agent's context."""

import html
import re

from memd.fixes.output import plain
from memd.protocol import Json

_SOLUTION_CHARACTERS = 900
_MAX_OFFERS = 2
_WRAPPER = re.compile(r"<(?=\s*/?\s*(?:known-fix|memory|system))", re.IGNORECASE)


def offer_text(matches: list[Json]) -> str:
    """The best solutions among sure matches. Their text can neither close nor open a wrapper."""
    others = [match | other for match in matches for other in match["alternatives"]]
    distinct: dict[str, Json] = {}
    for offer in [
        *matches,
        *(o for o in others if o["confidence"] >= matches[0]["confidence"] / 2),
    ]:
        distinct.setdefault(offer["solution"], offer)
    blocks = "\n".join(map(_block, list(distinct.values())[:_MAX_OFFERS]))
    return (
        "This error has been seen before. memd has the following on record, and has run none of "
        f"it.\n{blocks}\n`memd fix --worked ID` or `memd fix --failed ID` records the outcome."
    )


def _block(offer: Json) -> str:
    attributes = {
        "id": offer["id"],
        "error": offer["error"],
        "author": offer["author"] or "unknown",
        "confidence": f"{offer['confidence']:.2f}",
        "occurrences": offer["occurrences"],
        **({} if offer["reviewed"] else {"reviewed": "no"}),
    }
    one_line = {name: " ".join(plain(str(v)).split())[:200] for name, v in attributes.items()}
    opening = " ".join(
        f'{name}="{html.escape(value, False).replace(chr(34), "&quot;")}"'
        for name, value in one_line.items()
    )
    solution = _WRAPPER.sub("&lt;", plain(offer["solution"]))
    if len(solution) > _SOLUTION_CHARACTERS:
        solution = f"{solution[:_SOLUTION_CHARACTERS]}… (`memd show ID` has the rest)"
    return f"<known-fix {opening}>\n{solution}\n</known-fix>"

"""A known fix, worded for an agent's context."""

import html
from typing import NamedTuple

from memd.api.fixes import Match, Offer
from memd.records.blobs import readable
from memd.records.redaction import plain
from memd.search.excerpts import inert

_SOLUTION_CHARACTERS = 900
_MAX_OFFERS = 2


class Offered(NamedTuple):
    text: str = ""
    ids: tuple[str, ...] = ()


def offered(matches: list[Match]) -> Offered:
    """The best solutions among sure matches. Their text can neither close nor open a wrapper."""
    if not matches:
        return Offered()
    offers: dict[str, tuple[Match, Offer]] = {}  # by solution
    for match in matches:
        offers.setdefault(match["solution"], (match, match))
    for match in matches:
        for other in match["alternatives"]:
            if other["confidence"] >= matches[0]["confidence"] / 2:
                offers.setdefault(other["solution"], (match, other))
    chosen = list(offers.values())[:_MAX_OFFERS]
    best = "\n".join(_block(match, offer) for match, offer in chosen)
    text = (
        "This error has been seen before. memd has the following on record, and has run none of "
        f"it.\n{best}\nRecord the outcome with memd's tool `feedback` (helpful or failed), or else "
        "with `memd fix --worked ID` or `memd fix --failed ID`."
    )
    return Offered(text, tuple(match["id"] for match, _ in chosen))


def _block(match: Match, offer: Offer) -> str:
    attributes = {
        "id": match["id"],
        "error": match["error"],
        "author": offer["author"] or "unknown",
        "confidence": f"{offer['confidence']:.2f}",
        "occurrences": match["occurrences"],
    }
    if not match["reviewed"]:
        attributes["reviewed"] = "no"
    one_line = {
        name: " ".join(readable(plain(str(v))).split())[:200] for name, v in attributes.items()
    }
    opening = " ".join(
        f'{name}="{html.escape(value, False).replace(chr(34), "&quot;")}"'
        for name, value in one_line.items()
    )
    solution = inert(plain(offer["solution"]))
    if len(solution) > _SOLUTION_CHARACTERS:
        solution = f"{solution[:_SOLUTION_CHARACTERS]}… (`memd show ID` has the rest)"
    return f"<known-fix {opening}>\n{solution}\n</known-fix>"

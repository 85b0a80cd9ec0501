"""Recognising credentials in text, without crying wolf at prose, hashes and placeholders.

A credential is known in one of three ways:
- by its form, such as a vendor's prefix (`patterns`);
- by its place in a command, an address or a header (`positions`);
- by a word for a secret (`mentions`) that it stands next to (`nearby`) or under (`tables`).
The last two also need a value that looks real (`values`, `randomness`).

The rules it keeps:
- Nothing here returns or logs a credential, only its kind.
- Work is linear: every repetition is bounded, or can start only once in a run of its characters.
- Ledgers store the fingerprints of allowed credentials, so an established finding keeps its span,
  and no other finding that overlaps it gets a fingerprint.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator

from memd.records.secrets.mentions import Mention, mentions_in
from memd.records.secrets.nearby import value_following, values_near
from memd.records.secrets.patterns import GENERIC_KINDS, PATTERNS, Pattern, credentials_by_form
from memd.records.secrets.positions import anything_in_sure_position, credentials_in_position
from memd.records.secrets.tables import values_in_tables
from memd.records.secrets.values import LONGEST, REDACTED, Finding, Span, Value, describes_a_secret

__all__ = ["PATTERNS", "REDACTED", "Pattern", "find_secret", "fingerprints", "redact"]

_MOST_PASSES = 4
_REST_OF_VALUE = re.compile(r"[\w+/=.~%-]*", re.ASCII)


def find_secret(text: str) -> str | None:
    """The kind of a credential that `text` holds, such as `GitHub token`."""
    kinds = [finding.kind for finding in _distinct_findings(text)]
    return kinds[0] if kinds else None


def fingerprints(text: str) -> dict[str, str]:
    """The kind of each credential by a hash of it, which tells a known one from a new one."""
    found: dict[str, str] = {}
    for kind, start, end, _ in _distinct_findings(text):
        value = "".join(text[start:end].split()).encode(errors="replace")
        found.setdefault(hashlib.blake2b(value, digest_size=8).hexdigest(), kind)
    return found


def redact(text: str, *, captured: bool = False) -> str:
    """`text` with each credential replaced by a marker.

    In `captured` text, such as commands and their output, any value goes that stands in a sure
    position, as in `--password x`.
    """
    # With a long credential gone, another may have come within reach of its word or command.
    for _ in range(_MOST_PASSES):
        spans = [(finding.start, finding.end) for finding in _findings(text, captured=captured)]
        if captured:
            spans += anything_in_sure_position(text)
        redacted = _without(text, spans)
        if redacted == text:
            break
        text = redacted
    return text


def _without(text: str, spans: Iterable[Span]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def _distinct_findings(text: str) -> list[Finding]:
    """One finding for each credential, specific kinds first."""
    findings = sorted(_findings(text), key=lambda finding: not finding.is_established)
    if not findings:
        return []
    specific_kinds = {
        each.start: each.kind for each in reversed(findings) if each.kind not in GENERIC_KINDS
    }
    taken = bytearray(len(text))
    distinct = []
    for kind, start, end, is_established in findings:
        if is_established or taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            distinct.append(Finding(specific_kinds.get(start, kind), start, end))
    return sorted(distinct, key=lambda finding: finding.kind in GENERIC_KINDS)


def _findings(text: str, *, captured: bool = False) -> Iterator[Finding]:
    lowered = text.lower()
    for finding in credentials_by_form(text, lowered):
        is_certain = captured or finding.kind not in GENERIC_KINDS
        if is_certain or not describes_a_secret(text[finding.start : finding.end]):
            yield finding
    covered = range(0)
    for kind, start, end, _ in credentials_in_position(text, lowered):
        if start not in covered:
            finding = _whole(text, kind, start, end)
            covered = range(start, finding.end)
            yield finding
    yield from _near_mentions(text)
    for mention, value in values_in_tables(text):
        yield _whole(text, _kind_of(mention), value.start, value.end)


def _near_mentions(text: str) -> Iterator[Finding]:
    covered = range(0)
    for mention in mentions_in(text):
        if mention.end in covered:
            continue
        for first in values_near(text, mention):
            value: Value | None = first
            while value and value.start not in covered:
                finding = _whole(text, _kind_of(mention), value.start, value.end)
                covered = range(first.start, finding.end)
                yield finding
                value = value_following(text, value)


def _kind_of(mention: Mention) -> str:
    return "password" if mention.is_password else "secret key"


def _whole(text: str, kind: str, start: int, end: int) -> Finding:
    """A long value was judged by its start, but all of it is the credential."""
    if end - start >= LONGEST - 10 and (rest := _REST_OF_VALUE.match(text, end)):
        end = rest.end()
    return Finding(kind, start, end)

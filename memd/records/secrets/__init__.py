"""Recognising credentials in text, without crying wolf at prose, hashes and placeholders.

A credential is known in one of three ways:
- by its form, such as a vendor's prefix (`patterns`);
- by its place in a command or an address (`positions`);
- by a word for a secret that it stands next to (`nearby`).
The last two also need a value that looks real (`values`, `randomness`).

The rules it keeps:
- Nothing here returns or logs a credential, only its kind.
- Work is linear: every repetition is bounded, or can start only once in a run of its characters.
- Ledgers store the fingerprints of allowed credentials. So the order of the three ways is fixed,
  and a finding of the last two gets no fingerprint if it overlaps an earlier one.
"""

import hashlib
from collections.abc import Iterator
from itertools import chain

from memd.records.secrets import nearby, patterns, positions
from memd.records.secrets.patterns import PATTERNS, Pattern
from memd.records.secrets.values import REDACTED, Finding

__all__ = ["PATTERNS", "REDACTED", "Pattern", "fingerprints", "redact"]


def fingerprints(text: str) -> dict[str, str]:
    """The kind of each credential by a hash of it, which tells a known one from a new one."""
    found: dict[str, str] = {}
    text = text.replace("\0", "")  # UTF-16 that lacks its mark has one beside each letter
    for kind, start, end in _distinct_findings(text):
        value = "".join(text[start:end].split()).encode(errors="replace")
        found.setdefault(hashlib.blake2b(value, digest_size=8).hexdigest(), kind)
    return found


def redact(text: str, *, captured: bool = False) -> str:
    """`text` with each credential replaced by a marker.

    In `captured` text, such as commands and their output, a value in a place meant for a
    credential goes however it looks: `--password x`. In notes, that would cry wolf.
    """
    findings = [*patterns.find(text), *positions.find(text), *nearby.find(text)]
    if captured:
        findings += positions.find_any_value(text)
    pieces, position = [], 0
    for _, start, end in sorted(findings, key=lambda finding: finding.start):
        if start >= position:
            pieces += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def _distinct_findings(text: str) -> Iterator[Finding]:
    taken: set[int] = set()
    for finding in patterns.find(text):
        taken.update(range(finding.start, finding.end))
        yield finding
    for finding in chain(positions.find(text), nearby.find(text)):
        if taken.isdisjoint(range(finding.start, finding.end)):
            taken.update(range(finding.start, finding.end))
            yield finding

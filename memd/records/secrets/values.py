"""Where a value starts and ends, and whether it looks like a real credential."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from memd.records.secrets.randomness import randomness

REDACTED = "[redacted]"


class Finding(NamedTuple):
    kind: str
    start: int
    end: int


class Look(Enum):
    """What a value looks like. The less it stands out, the more its surroundings must say."""

    DOUBTFUL = auto()  # short, a word with digits and a symbol, or bracketed like code
    HEX = auto()  # or a UUID: as likely a commit, a digest or an id
    RANDOM = auto()


_RUN = re.compile(r"[!-~]{8,}")
_NAME = r"[\w.-]{0,60}(?:[a-z]{2}|[A-Z]{2}|_\w)\d{0,3}"  # it ends as a word does, unlike most noise
_PART_OF_RUN = re.compile(
    rf"""
      </?{_NAME}>                                          # a tag
    | [?&;,:$*(\[{{]{{0,3}} {_NAME} (?:=>?|:-?) (?!=|$)     # a name, with its value still to come
    | [*(\[{{<]{{0,3}}
      (?P<value> (?: (?! [?&;,:]{_NAME}=[^=] | </{_NAME}> | \\n )   # up to the next field
                     (?: [^"'`|] | (?<=\w)["'`](?=\w) ) )++ )      # or to a closing quote or bar
    """,
    re.VERBOSE,
)
_SHORT_WORDS = re.compile(r"(?:[A-Z]?[a-z]{2,11}(?![a-z])|[A-Z]{2,11}(?![A-Za-z])|[\W_])++")
_HEX = re.compile(r"(?:0x|[a-z]{1,8}-)?[0-9a-f]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4}", re.I)
_CHOSEN = re.compile(r"(?=.*\d)(?=.*[!@#$%&*])[A-Za-z]{3}[A-Za-z0-9!@#$%&*]+")
_SYNTAX = re.compile(r"[\[\]{}\\]")
_NO_SECRET = re.compile(
    r"""
      (?i: example | placeholder | redacted | change.?me | x{6} | (?:your|fake|dummy)[_-] )
    | \*{4} | \.\.\.                                               # masked or cut short
    | ^\$[A-Z0-9_]+$ | ^\$[{(]\w{3} | ^%\w+%$                      # a variable
    | :// | ^(?:~|\.\.?)/ | ^//[\w-]+[./:] | (?:^|/)[a-z]{3,}/[a-z._-]{3,}/ | ^[A-Z]:\\  # a path
    | ^[\w./@-]+\.[a-z]{2,5}(?:[:/]|$)                             # a file or a host
    | ^[@\w.]*[a-z]{4}[(\[] | \{[a-z_]{3}                          # a call or a template
    | a-z | A-Z | 0-9\] | \{\d+,\d* | \(\?[:=P] | \\[bdws].*\\[bdws]   # a regular expression
    | ^\$(?:2[aby]|[156y]|argon2\w+)\$ | ^sha\d+- | ^(?:[0-9A-Fa-f]{2}:){5}   # a digest
    | ^(?:AAAA[BCE]|age1|pk_|ENC\[)                                # public, or encrypted
    | ^(?:req|msg|cus|acct|user|org|run|job|evt)_                  # an id
    | \d{4}-\d\d-\d\d | \d\.\d+\.\d                                # a date or a version
    """,
    re.VERBOSE,
)
_JARGON = re.compile(
    r"""
      (?<![a-z0-9])
      (?: (?:sha|aes|rsa|[ehr]s|base|ed|x|secp|pkcs)-?\d{2,5} | argon2(?:id)? | pbkdf2 | [bs]crypt
        | hmac | x?chacha20 | oauth2 | 1password | \d+[+-]?(?:char|digit|bit|byte|day)[a-z]* )
      (?![a-z0-9])
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SLUG = re.compile(r"(?:^|[-_./:])[a-z]{4,}[-_./:]")


def values_in(text: str) -> Iterator[tuple[int, int]]:
    """The span of each word that might be a credential, without its quotes, markup and `name=`."""
    for run in _RUN.finditer(text):
        if _SHORT_WORDS.fullmatch(run[0]):  # as most are, so this saves most of the time
            continue
        for part in _PART_OF_RUN.finditer(text, *run.span()):
            value = (part["value"] or "").rstrip(".,;:*)]}>\\")
            if len(value) >= 8:
                yield part.start("value"), part.start("value") + len(value)


def look_of(value: str) -> Look | None:
    """`None` for what is no credential: names, placeholders, references and public values."""
    value = value[:64]  # more would not change the verdict
    if len(value) < 8 or len(set(value)) < 5 or value.isdigit():
        return None
    if _NO_SECRET.search(value) or is_description(value) or _counts_up(value):
        return None
    if _HEX.fullmatch(value):
        return Look.HEX
    if value.islower() and _SLUG.search(value):  # pods, branches and buckets end in short ids
        return None
    bits = randomness(value)
    if len(value) >= 12 and bits > 0:
        return Look.DOUBTFUL if _SYNTAX.search(value) else Look.RANDOM
    if _CHOSEN.fullmatch(value) or (bits > 5 and not value.isalpha()):
        return Look.DOUBTFUL
    return None


def is_description(value: str) -> bool:
    """Whether it says what a secret is like or where it is kept: `SHA256-hashed`, `16+chars`."""
    rest, terms = _JARGON.subn("-", value)
    return terms > 0 and not _CHOSEN.fullmatch(value) and randomness(rest) < 8


def _counts_up(value: str) -> bool:
    """Made-up values follow the alphabet: `abc123def456`, `a1b2c3d4e5f6`."""
    steps = 0
    for is_of_kind in (str.isdigit, str.isalpha):
        for one, following in pairwise(filter(is_of_kind, value.lower())):
            steps += ord(following) == ord(one) + 1
    return steps > 0.6 * len(value)

"""Where a value ends, and whether it looks like a real credential."""

import re
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from memd.records.secrets.randomness import is_jargon, randomness, share_of_words

REDACTED = "[redacted]"
SHORTEST = 8
LONGEST = 300  # so much of a value is read to judge it

Span = tuple[int, int]


class Look(Enum):
    """What a value looks like. The less it stands out, the more its surroundings must say."""

    CHOSEN = auto()  # short, or a word with digits and a symbol, as people make up passwords
    HEX = auto()  # or a UUID: as likely a commit, a digest or an id
    PUNCTUATED = auto()  # random, with brackets or quotes: code can look like this too
    RANDOM = auto()
    SCRAMBLED = auto()  # long, in both cases and plainly random


class Finding(NamedTuple):
    kind: str
    start: int
    end: int
    is_established: bool = False  # ledgers may hold a fingerprint of this very span


class Value(NamedTuple):
    start: int
    end: int
    look: Look


_QUOTED = re.compile(r"""[(\[*_]{0,3}[bfr@]?(`+|\\?["'])([!-~]{1,300}?)\1(?![A-Za-z0-9])""")
_BOLD = re.compile(r"(\*\*|__)([!-~]{1,300}?)\1(?![A-Za-z0-9])")
FIELD = re.compile(r"""["']?[a-z][a-z_]{3,30}+=(?![=\s]|$)""")  # another name, with its own value
_BARE = re.compile(r"[!-~]{1,300}")
_NEXT_FIELD = re.compile(r"""[&;](?:[A-Z]?[a-z_]{2,20}){1,3}+=|;[A-Z][a-z]{2,}$|</[\w:.-]+>|\\n$""")
_PLAIN = re.compile(r"""[(\[{<*"'`]{0,4}([\w+/~.-]{8,}?={0,2})[)\]}>*"'`.,;:?\\]*""")

_HEX = re.compile(
    r"(?:0x(?=.{64}))?[0-9a-f]{12,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I
)
_CHOSEN = re.compile(r"(?=.*\d)(?=.*[!@#$%&*])[A-Za-z]{3}[A-Za-z0-9!@#$%&*]+")
_PLACEHOLDER = re.compile(
    r"example|placeholder|redacted|change[_-]?(?:me|this)|x{6}|\*{4}|\.\.\.|0{12}"
    r"|(?<![a-z0-9])(?:your|fake|dummy|sample|mock)[_-]|[_-]here$",
    re.I,
)
_REFERENCE = re.compile(
    r"""(?:[A-Za-z][a-z0-9+]{1,15}://                           # an address, also in a vault
      | (?:~|\.\.?|\$[A-Z_]+)/[\w.@/-]+$ | (?:/[a-z.][a-z0-9._-]+){2}|[A-Z]:\\[\w\\.-]+$
      | /(?:home|Users|tmp|var|etc|run|opt|mnt|usr)/ | [\w.-]*[a-z]{4}/[a-z_-]{4,}/
      | [\w./@+-]+\.(?:com|org|net|io|dev|internal|local|md|txt|json|ya?ml|toml|env|pem|key|pub
                     |p12|pfx|jks|crt|gpg|age|kdbx|py|[jt]sx?|go|rs|rb|sh|html|png)(?:[:/\#'].*)?$
      | \$\{[A-Za-z_][\w.]+(?:\}|:[-?=]) | \$?\{\{[\w.\ -]+(?:\}\}|$) | \$\([a-z]+$
      | (?:\$|\$env:|%)(?:[A-Z][A-Z0-9_]+|[a-z][a-z0-9_]+)%?(?:$|:\$)
      | <[\w-]+>$ | \{[\w.]+\}$
      | (?:arn|urn|vault|secret|env|file|ref|kms|ssm):[a-z/]
      | (?:[a-z_]{2,}\.)+[a-z_]\w+[(\[] | [a-z_]{4,}[(\[] | \w+\([\w,.=]*\)$      # code
      | .*(?:a-z|A-Z|0-9)(?:\]|a-[fz]|A-[FZ]|0-9) | \^\(\?= | .*\\[dwsS][{+]             # a rule
    )""",
    re.VERBOSE,
)
_PUBLIC = re.compile(
    r"""(?:(?:[\w./-]+@)?(?i:sha-?\d{1,3}|md5|blake\w+)[:=-] | \$(?:2[aby]|[156y]|argon2\w+|apr1)\$
      | \$?(?:pbkdf2|scrypt)[\w:-]*\$ | ENC\[ | (?:[0-9A-Fa-f]{2}:){7}             # digests
      | AAAA(?:B3Nz|C3Nz|E2Vj) | MIIBIjAN | MFkwEwYH | age1[a-z0-9]{58} | pk_(?:live|test)_
      | (?:[a-z]\w+-){2,}[0-9a-f]{40}(?:[0-9a-f]{24})?$                            # a cache entry
      | 0x[0-9A-Fa-f]{1,40}$ | (?:req|msg|toolu|cus|acct|user|org|run|job|evt)[_-][A-Za-z0-9]+$
      | \d{4}-\d\d-\d\d(?!\d) | \d{8}T\d{4} | (?:[\w/-]+(?:@|==|>=|[:-]))?[v^~]?\d+\.\d+\.\d
    )""",
    re.VERBOSE,
)
_RULE = re.compile(
    r"\b\d+[+-]?(?:char|digit|bit|byte|day|word)|^(?:min|max)(?:imum|_?length)?[=:-]\d", re.I
)
_SPELLED_BY_CHANCE = re.compile(r"fake|dummy|sample", re.I)
_DIGIT = re.compile(r"[0-9]")
_SYMBOL = re.compile(r"[^\w+/.=-]|=(?!=?$)")
_SYNTAX = re.compile(r"""[()\[\]{}<>"'`\\|,]""")
_EXPRESSION = re.compile(r"""\(\?[:P]|\[\^?\\|\\[sSdw][*+]|\(["']|["']\)|\(\)[.)]|![rs]\}|\)\)$""")
_WORD_IN_SLUG = re.compile(r"(?<![^-_./:])[A-Za-z]{3,}(?![^-_./:])")
_SLUG = re.compile(r"_*[A-Za-z0-9]{1,15}(?:[-_./:]{1,2}[A-Za-z0-9]{1,15})+")


def value_at(text: str, position: int) -> Value | None:
    """The value that starts at `position`, without quotes and markup, if it may be a credential."""
    span = _span_at(text, position)
    if span is None:
        return None
    start, end = span
    look = look_of(text[start:end])
    return None if look is None else Value(start, end, look)


def look_of(value: str) -> Look | None:
    """`None` for what is no credential: names, placeholders, references and public values."""
    value = value[:LONGEST]
    is_short = len(value) < 12
    if len(value) < SHORTEST or (is_short and not _DIGIT.search(value)):
        return None
    if len(set(value)) < 5 or _is_stand_in(value):
        return None
    if _HEX.fullmatch(value):
        if value.isdigit() or _counts_up(value):
            return None
        return Look.HEX
    bits = randomness(_SPELLED_BY_CHANCE.sub("", value))
    if bits < _bits_needed(value) or _is_code(value):
        return Look.CHOSEN if _CHOSEN.fullmatch(value) else None
    if _is_slug(value) or _counts_up(value):
        return None
    if is_short:
        return Look.CHOSEN
    if _SYNTAX.search(value):
        return Look.PUNCTUATED
    if not _has_one_case(value) and bits >= 4:
        return Look.SCRAMBLED
    return Look.RANDOM


def describes_a_secret(value: str) -> bool:
    """Whether it says where a secret is kept or what it is like: `bcrypt-hashed`, `16+chars`."""
    value = value[:LONGEST]
    if _RULE.search(value) or is_jargon(value):
        return look_of(value) is None
    return _REFERENCE.match(value) is not None and randomness(value) < 0


def _span_at(text: str, position: int) -> Span | None:
    if FIELD.match(text, position):
        return None
    bare = _BARE.match(text, position)
    if bare is None or len(bare[0]) < SHORTEST:
        return None
    if wrapped := _QUOTED.match(text, position) or _BOLD.match(text, position):
        return wrapped.span(2)
    end = bare.end()
    if next_field := _NEXT_FIELD.search(text, position, end):
        end = next_field.start()
    if plain := _PLAIN.fullmatch(text, position, end):
        return plain.span(1)
    return position, position + len(text[position:end].rstrip(".,;\"'`"))


def _is_stand_in(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value) or _REFERENCE.match(value) or _PUBLIC.match(value))


def _bits_needed(value: str) -> float:
    """A short value must stand out. Long names fall far below zero, so a long one need not."""
    if len(value) < 12:
        return 6
    if value.isalpha() and _has_one_case(value):
        return 2  # words of other languages come close
    return -2


def _is_code(value: str) -> bool:
    """Expressions are dense with symbols, like noise, but what stands between them is tame."""
    if not _SYMBOL.search(value):
        return False
    if _EXPRESSION.search(value) or share_of_words(value) > 0.6:
        return True
    if _SYNTAX.search(value) and len(value) < 12:
        return True
    return _has_one_case(value) and not _DIGIT.search(value)


def _has_one_case(value: str) -> bool:
    return value in (value.lower(), value.upper())


def _is_slug(value: str) -> bool:
    """Words joined to short ids, as pods, branches and buckets are named."""
    if not _SLUG.fullmatch(value):
        return False
    if _has_one_case(value) and not _DIGIT.search(value):
        return True
    words = [word for word in _WORD_IN_SLUG.findall(value) if randomness(word) < 0]
    if _has_one_case(value):
        return sum(map(len, words)) >= 4
    return sum(map(len, words)) >= len(value) / 2


def _counts_up(value: str) -> bool:
    """Made-up values follow the alphabet: `abc123def456`, `a1b2c3d4e5f6`."""
    steps = 0
    for kind in (str.isdigit, str.isalpha):
        codes = map(ord, filter(kind, value.lower()))
        steps += sum(1 for one, following in pairwise(codes) if following == one + 1)
    return steps > 0.6 * len(value)

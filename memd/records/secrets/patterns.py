"""Credentials that are known by their form.

Ledgers store a hash of what `value` matches, so a change to its span holds allowed records again.
Each pattern carries a sample that it must find. Samples are put together at run time, so that this
file holds nothing that a scanner would take for a leak.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memd.records.secrets.values import Finding, is_description

_PLACEHOLDER = re.compile(
    r"example|sample|dummy|fake|placeholder|redacted|change[_-]?(?:me|this)|your[_-]|[_-]here"
    r"|x{5}|0{8}|1234567|abcdefg|\*\*\*|\.\.\.|…|[<>{}]|^[$%]",
    re.I,
)
_WORD_FOR_PASSWORD = re.compile(r"pass|pwd|secret|token|test", re.I)
_CHARACTER_CLASSES = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_HERE = re.compile(r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?![\w.])")


def _is_filled_in(found: re.Match[str]) -> bool:
    value = found["value"][:200]
    return not _PLACEHOLDER.search(value) and len(set(value)) > 5


def _is_random(found: re.Match[str]) -> bool:
    """Tells a generated value from a name: its letters and digits do not fall into words."""
    value = found["value"][:200]
    runs = _CHARACTER_CLASSES.findall(value)
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return _is_filled_in(found) and mixed and len(runs) > 4 and len("".join(runs)) < 3.5 * len(runs)


def _is_password(found: re.Match[str]) -> bool:
    """Docs are full of `user:password@host` and of `postgres:postgres@localhost`."""
    value = found["value"]
    if value.isalpha() and value.islower() and len(value) < 16:
        return False
    if _WORD_FOR_PASSWORD.search(value) or _HERE.match(found.string, found.end()):
        return _is_random(found)
    return _is_filled_in(found)


def _is_assigned_password(found: re.Match[str]) -> bool:
    value = found["value"]
    if is_description(value):
        return False
    is_name = re.fullmatch(r"[A-Za-z_]+\d?|[A-Z0-9_]+|[a-z0-9]+(?:[-_.:][a-z0-9]+)+", value)
    is_code = re.search(r"[()\[\]]|^[~./]|^\w+://", value)
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return _is_random(found) or (mixed and not is_name and not is_code and _is_password(found))


class Pattern(NamedTuple):
    kind: str
    hint: tuple[str, ...]  # one of these is in any match, lower-cased: a quick way to rule it out
    regex: str  # its group `value` is the secret
    sample: str
    confirm: Callable[[re.Match[str]], bool] = _is_filled_in


def _noise(length: int, alphabet: str = "q7Zk2RvB9mXw4TnJ8cHd5LpF3") -> str:
    return (alphabet * length)[:length]


def _token(kind: str, prefixes: str, rest: str, sample: str, *, generic: bool = False) -> Pattern:
    """A token that starts with one of `prefixes`, which are separated by spaces."""
    starts = prefixes.split()
    regex = rf"(?<![\w-])(?P<value>(?:{'|'.join(map(re.escape, starts))}){rest})"
    hint = tuple(start.lower() for start in starts)
    return Pattern(kind, hint, regex, starts[0] + sample, _is_random if generic else _is_filled_in)


_HEX = "7c1e94b0d3a8f625"
_UPPER = "Q7ZK2RVB5MXW4TNJ"
_IS = r"""["'`*]{0,3}[ \t]{0,8}(?::=|=>|[:=])[ \t*]{0,8}["'`]?"""

PATTERNS = (
    Pattern(
        "private key",
        ("private key",),
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]|[>\"']){0,40}+"
        r"(?:[\w-]{1,20}: [^\r\n]{0,100}\s{1,40}+){0,4}"
        r"(?P<value>[A-Za-z0-9+/]{30}(?:(?:\s|\\[rn]|>){0,40}+[A-Za-z0-9+/=]++)*+)",
        f"-----BEGIN OPENSSH {'PRIVATE'} KEY-----\n{_noise(70)}\n{_noise(20)}\n-----END",
    ),
    _token("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{30,}", _noise(36)),
    _token("GitHub token", "github_pat_", r"\w{40,}", _noise(82)),
    _token("GitLab token", "glpat- gldt- glrt- glptt-", r"[\w-]{20,}", _noise(20)),
    _token("AWS access key", "AKIA ASIA", r"[A-Z0-9]{16}(?!\w)", _noise(16, _UPPER)),
    _token("Anthropic key", "sk-ant-", r"[\w-]{32,}", "api03-" + _noise(90)),
    _token("OpenAI key", "sk-", r"[\w-]{32,}", "proj-" + _noise(48), generic=True),
    _token("Stripe key", "sk_live_ rk_live_ whsec_", r"[A-Za-z0-9]{20,}", _noise(24)),
    _token(
        "Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", r"\d[\w-]{18,}", "1-" + _noise(40)
    ),
    _token("Google API key", "AIza", r"[\w-]{35,}", _noise(35)),
    _token("Google OAuth secret", "GOCSPX- ya29.", r"[\w-]{28,}", _noise(28)),
    _token("npm token", "npm_", r"[A-Za-z0-9]{36,}", _noise(36)),
    _token("PyPI token", "pypi-AgE", r"[\w-]{50,}", _noise(80)),
    _token("Hugging Face token", "hf_", r"[A-Za-z0-9]{34,}", _noise(34)),
    _token("Docker token", "dckr_pat_", r"[\w-]{24,}", _noise(27)),
    _token("DigitalOcean token", "dop_v1_ doo_v1_", r"[0-9a-f]{64,}", _noise(64, _HEX)),
    _token("Shopify token", "shpat_ shpss_ shpca_", r"[0-9a-f]{32,}", _noise(32, _HEX)),
    _token("SendGrid key", "SG.", r"[\w-]{22}\.[\w-]{40,}", f"{_noise(22)}.{_noise(43)}"),
    _token("Vault token", "hvs. hvb.", r"[\w-]{24,}", _noise(90), generic=True),
    _token("age key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{58,}", _noise(58, _UPPER)),
    _token(
        "JSON web token",
        "eyJ",
        r"[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{20,}",
        f"{_noise(20)}.eyJ{_noise(30)}.{_noise(43)}",
    ),
    Pattern(
        "webhook address",
        ("hooks.slack.com", "/api/webhooks/"),
        r"(?:hooks\.slack\.com/services/\w{1,20}/\w{1,20}|discord(?:app)?\.com/api/webhooks/\d{1,24})"
        r"/(?P<value>[\w-]{20,})",
        f"https://hooks.slack.com/{'services'}/T01/B02/{_noise(24)}",
    ),
    Pattern(
        "password in a URL",
        ("://",),
        r"://[^\s:/@]{0,100}:(?P<value>[^\s/@]{6,200})@",
        f"postgres://shop:{_noise(12)}@db.internal/shop",
        _is_password,
    ),
    Pattern(
        "authorization header",
        ("bearer ", "basic ", "authorization"),
        r"(?i:bearer|authorization: (?:basic|token)) (?P<value>[\w.~+/-]{20,}=*)",
        f"Authorization: Bearer {_noise(32)}",
        _is_random,
    ),
    Pattern(
        "secret key",
        ("key", "secret", "token"),
        r"(?i:(?:api|access|account|secret|private|auth|signing)[_ -]?key|secret|token)"
        rf"{_IS}(?P<value>[\w+/-]{{20,}}=*)",
        f"aws_secret_access_key = {_noise(40)}",
        _is_random,
    ),
    Pattern(
        "password",
        ("passw", "passphrase"),
        rf"(?i:passw(?:or)?d|passphrase){_IS}(?P<value>[^\s\"'`,;]{{8,200}})",
        f"DB_PASSWORD={_noise(12)}",
        _is_assigned_password,
    ),
)


def find(text: str) -> Iterator[Finding]:
    lowered = text.lower()
    for pattern in PATTERNS:
        if any(hint in lowered for hint in pattern.hint):
            for found in re.finditer(pattern.regex, text, re.ASCII):
                if pattern.confirm(found):
                    yield Finding(pattern.kind, *found.span("value"))

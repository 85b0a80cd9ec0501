"""Credentials that are known by their form.

Each pattern carries a sample that it must find. Samples are put together at run time, so that this
file holds nothing that a scanner would take for a leak.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from memd.records.secrets.values import Finding, look_of

# Kinds that tell only where a value stood, not whose it is.
GENERIC_KINDS = frozenset(
    {
        "authorization header",
        "password",
        "password in a command",
        "password in a URL",
        "secret key",
        "session cookie",
        "signed address",
    }
)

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
    is_name = re.fullmatch(r"[A-Za-z_]+\d?|[A-Z0-9_]+|[a-z0-9]+(?:[-_.:][a-z0-9]+)+", value)
    is_code = re.search(r"[()\[\]]|^[~./]|^\w+://", value)
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return _is_random(found) or (mixed and not is_name and not is_code and _is_password(found))


def _looks_real(found: re.Match[str]) -> bool:
    """Judges what follows the prefix, which is a word and would make the whole look like a name."""
    return look_of(found["body"]) is not None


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
    regex = rf"(?<![\w-])(?P<value>(?:{'|'.join(map(re.escape, starts))})(?P<body>{rest}))"
    hint = tuple(start.lower() for start in starts)
    return Pattern(kind, hint, regex, starts[0] + sample, _is_random if generic else _is_filled_in)


def _vendor(kind: str, prefixes: str, rest: str, sample: str) -> Pattern:
    """The same, for a prefix that a name might start with too."""
    return _token(kind, prefixes, rest, sample)._replace(confirm=_looks_real)


_HEX = "7c1e94b0d3a8f625"
_UPPER = "Q7ZK2RVB5MXW4TNJ"
_IS = r"""["'`*]{0,3}[ \t]{0,8}(?::=|=>|[:=])[ \t*]{0,8}["'`]?"""

# Ledgers hold fingerprints of what these find. Leave their spans be, and add new forms further down.
_ESTABLISHED = (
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

_ALNUM = r"[A-Za-z0-9]{30,}"
_URL_SAFE = r"[\w-]{30,}"
_HEX_DIGITS = r"[0-9a-f]{32,}"

_VENDORS = (
    _vendor("1Password token", "ops_eyJ", r"[\w+/=-]{40,}", _noise(60)),
    _vendor("Atlassian token", "ATATT3 ATCTT3 ATBB", r"[\w=-]{28,}", _noise(60)),
    _vendor("Buildkite token", "bkua_ bkct_", _ALNUM, _noise(40)),
    _vendor("CircleCI token", "CCIPAT_ CCIPRJ_", _URL_SAFE, _noise(60)),
    _vendor("Databricks token", "dapi", _HEX_DIGITS, _noise(32, _HEX)),
    _vendor("Doppler token", "dp.pt. dp.st. dp.sa. dp.ct.", r"[\w.-]{40,}", _noise(44)),
    _vendor("Figma token", "figd_", _URL_SAFE, _noise(40)),
    _vendor("Fly.io token", "fo1_ fm2_", r"[\w+/=-]{40,}", _noise(43)),
    _vendor("GitLab token", "glcbt- glsoat- gloas- glagent- glft-", r"[\w-]{20,}", _noise(20)),
    _vendor("Grafana token", "glsa_ glc_", r"[\w+/=]{32,}", _noise(41)),
    _vendor("Groq key", "gsk_", _ALNUM, _noise(52)),
    _vendor("Heroku key", "HRKU-", _URL_SAFE, _noise(60)),
    _vendor("LangSmith key", "lsv2_pt_ lsv2_sk_", _URL_SAFE, _noise(32, _HEX)),
    _vendor("Linear key", "lin_api_ lin_oauth_", _ALNUM, _noise(40)),
    _vendor("Mailgun key", "key-", r"[0-9a-z]{32}(?![\w-])", _noise(32).lower()),
    _vendor("Netlify token", "nfp_", _ALNUM, _noise(36)),
    _vendor("New Relic key", "NRAK-", r"[A-Z0-9]{27,}", _noise(27, _UPPER)),
    _vendor("Notion token", "ntn_ secret_", r"[A-Za-z0-9]{40,}", _noise(46)),
    _vendor("NVIDIA key", "nvapi-", _URL_SAFE, _noise(64)),
    _vendor("Perplexity key", "pplx-", _ALNUM, _noise(48)),
    _vendor("Pinecone key", "pcsk_", _URL_SAFE, _noise(60)),
    _vendor("PlanetScale token", "pscale_tkn_ pscale_pw_ pscale_oauth_", _URL_SAFE, _noise(43)),
    _vendor("Postman key", "PMAK-", _URL_SAFE, _noise(59)),
    _vendor("Pulumi token", "pul-", _HEX_DIGITS, _noise(40, _HEX)),
    _vendor("Render key", "rnd_", r"[A-Za-z0-9]{28,}", _noise(28)),
    _vendor("Replicate token", "r8_", _ALNUM, _noise(37)),
    _vendor("RubyGems key", "rubygems_", _HEX_DIGITS, _noise(48, _HEX)),
    _vendor("Sentry token", "sntrys_ sntryu_", r"[\w+/=]{40,}", _noise(64)),
    _vendor("Slack token", "xoxe- xoxc- xoxd-", r"[\w%+/-]{30,}", _noise(40)),
    _vendor("SonarQube token", "squ_ sqp_ sqa_", _HEX_DIGITS, _noise(40, _HEX)),
    _vendor("Square token", "sq0atp- sq0csp-", r"[\w-]{22,}", _noise(43)),
    _vendor("Stripe key", "sk_test_ rk_test_", r"[A-Za-z0-9]{20,}", _noise(24)),
    _vendor("Supabase key", "sbp_ sb_secret_", _URL_SAFE, _noise(40)),
    _vendor("Tailscale key", "tskey-", _URL_SAFE, "auth-" + _noise(44)),
    _vendor("xAI key", "xai-", _ALNUM, _noise(80)),
    Pattern(
        "Terraform token",
        (".atlasv1.",),
        r"(?<!\w)(?P<value>\w{14}\.atlasv1\.(?P<body>[\w=-]{40,}))",
        f"{_noise(14)}.atlasv1.{_noise(67)}",
        _looks_real,
    ),
    Pattern(
        "Telegram token",
        (":aa",),
        r"(?<!\d)(?P<value>\d{8,10}:AA(?P<body>[\w-]{32,}))",
        f"{_noise(10, '7305918')}:AA{_noise(33)}",
        _looks_real,
    ),
)

PATTERNS = _ESTABLISHED + _VENDORS


def credentials_by_form(text: str, lowered: str) -> Iterator[Finding]:
    # A token is a long word, and there are few of those to look for a hundred prefixes in.
    long_words = " ".join([word for word in lowered.split() if len(word) >= 20])
    for index, pattern in enumerate(PATTERNS):
        has_prefix = "?P<body>" in pattern.regex
        for found in matches(
            pattern.regex, text, pattern.hint, long_words if has_prefix else lowered
        ):
            if pattern.confirm(found):
                is_established = index < len(_ESTABLISHED)
                yield Finding(pattern.kind, *found.span("value"), is_established)
            elif has_prefix and _looks_real(found):  # it spells "fake" by chance, or has no digit
                yield Finding(pattern.kind, *found.span("value"))


def matches(regex: str, text: str, hints: tuple[str, ...], lowered: str) -> Iterable[re.Match[str]]:
    """Those of `regex` in `text`, which is spared the search unless `lowered` has a hint."""
    for hint in hints:
        if hint in lowered:
            return re.finditer(regex, text, re.ASCII)
    return ()

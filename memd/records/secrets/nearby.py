"""Values that look real and stand next to a word for a secret.

Each value is judged by its lead: the sentence up to it, or the heading of its column. A random
value counts if the word is close by. Any other must be given as the secret ("=", "for staging is"),
since notes name commits and digests next to such words all the time.
"""

import re
from collections.abc import Iterator

from memd.records.secrets.values import Finding, Look, look_of, values_in

_REACH = 160  # characters of a lead
_MOST_WORDS = 6  # between the word and a random value

# Prefixes that are a word for a secret in themselves.
_VENDOR = re.compile(
    r"""
      lin_api_ | lin_oauth_ | ntn_ | secret_ | gsk_ | xai- | pplx- | nvapi- | r8_ | pcsk_ | figd_
    | sk_test_ | sbp_ | sb_secret_ | nfp_ | rnd_ | fo1_ | fm2_ | pul- | dapi | tskey- | glsa_ | glc_
    | ATATT3 | HRKU- | NRAK- | PMAK- | CCIPAT_ | bkua_ | ops_(?=eyJ) | rubygems_ | sq[upa]_
    | sntry[su]_ | xox[cde]- | lsv2_(?:pt|sk)_ | pscale_(?:tkn|pw)_ | dp\.(?:pt|st|sa)\.
    | sq0\w{3}- | gl(?:cbt|oas|agent)- | \d{8,10}:AA
    """,
    re.VERBOSE,
)
_SECRET_WORD = re.compile(
    r"""
    (?: (?P<password> pass_?(?:word|wd|phrase|code) | pwd? | (?<=[_-])pass | pass(?==)
          | passwort | kennwort | contraseña | senha | mot[ ]de[ ]passe | пароль | 密码 )
      | secret | token | credential | (?<![a-z])(?:creds|psk) | bearer | authorization
      | (?:api|access|secret|private|master|signing|encryption|licen[sc]e|ssh)[ ]?key | (?<=[_-])key
      | (?P<vague> (?<![a-z])(?:key|pass|auth|login|pat) )     # these have everyday meanings
    ) s?(?![a-z])
    """,
    re.VERBOSE,
)
# Before a word for a secret, these make it one that anybody may know.
_PUBLIC_KIND = re.compile(
    r"""
    (?<![a-z])
    (?: (?: cache | sort | primary | foreign | partition | object | idempotency | dedup\w* | lock
          | pub | public | publishable | host | site | page | next | continuation | hashed ) [ _-]
      | (?:hash|digest|checksum|fingerprint|id|name) [ ](?:of|for)[ ] (?:\S+[ ]){0,2}
    )$
    """,
    re.VERBOSE,
)
# What is said about a secret, or stands near one, without being one.
_ABOUT = re.compile(
    r"""ids? | uuid | name | user(?:name)? | ref | arn | file | path | url | hash(?:es|ed)? | digest
      | checksum | sha\d* | md5 | etag | fingerprint | serial | version | commits? | revision | tag
      | branch | build | image | type | algorithm | pattern | regex | prefix | request | trace""",
    re.VERBOSE,
)
_FOR_WHOM = re.compile(r"\bfor [\w -]+(?: is|:)\W*$")  # "for the admin user is" gives no user
# Hex in a sentence with one of these is a commit or a digest.
_HISTORY = re.compile(r"\b(?:commit|fix|merge|revert|introduce|hash|digest|checksum|gpg)")
_FILLER = re.compile(r"is|are|was|be|been|has|now|still|set|changed|to|it|s|the|value|str|string")
# A gap with other words gives the value if it reads like "_BASE=" or " for staging is".
_QUALIFIER = re.compile(r"_|\W*(?:\(|(?:for|of|on|in|to|at|from|that|we)\b)")
_LINK = re.compile(r"(?:[:=|→—]|->|\b(?:is|are|was|now|to))\W*$")
_USER_AND_SLASH = re.compile(r"\W*: \S+ / \W*")  # login: admin / X
_ASSIGNMENT = re.compile(r"(?<![\w.-])[\w.-]+=\W?$")
_NAMED_AFTER = re.compile(
    r"""
    [`'"*]{0,2} [ ] (?:as[ ]|is[ ]|\() (?:\w+[ ]){0,3}?
    (\w+(?:[ ]key)?) (?:[.,)]|$|[ ]for)   # the last word of the phrase
    """,
    re.VERBOSE,
)

_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
# The value of a name can come on a later line, or in a field of its own.
_LEADS_ON = re.compile(
    r"""
      :\**[ \r]*\n \s*+ (?:```\w*\s+|[-*][ ])?
    | ["',]{0,2} \s*+ ["'<]? \b(?:value|default) ["']? [ ]*+ [:=>]
    | </\w+>\s*<\w+>
    """,
    re.VERBOSE,
)
_END_OF_STATEMENT = re.compile(
    r"""
      [.!?]\s | 。 | \[redacted\]
    | \n[ \t\r]*+\n(?=[^\w\n]*+\w)                               # a new paragraph
    | \n[ \t]*+(?=[-*+\#|][ ]|\d+\.[ ]|["']?[\w.-]+["']?[ ]?[:=])    # a new item, row or field
    """,
    re.VERBOSE,
)
_TABLE = re.compile(
    r"""
    ^(?P<head>.*+)\n
    (?=.*\|) [ |:]*+ - [ |:\r-]*+ \n   # the rule under the headings
    (?P<rows> (?:.*\|.*+\n?)++ )
    """,
    re.VERBOSE | re.MULTILINE,
)


def find(text: str) -> Iterator[Finding]:
    headings = _column_headings(text)
    last_end, last_look = 0, None
    for start, end in values_in(text):
        vendor = _VENDOR.match(text, start, end)
        if vendor and end - vendor.end() >= 24 and look_of(text[vendor.end() : end]):
            yield Finding("API token", start, end)
            continue
        look = look_of(text[start:end])
        if look is None:
            continue
        lead = _lead(text, start, headings)
        if _is_about(_words(lead)[-1:]) and not _FOR_WHOM.search(lead):
            continue
        kind = _kind_by_lead(lead, look)
        if kind is None and look is Look.RANDOM:
            kind = _kind_by_sequel(text[end : end + 60])
        if kind is None and look is last_look and start - last_end < 24 and "=" not in lead:
            kind = "secret key"  # the next in a series or a list
        if kind:
            last_end, last_look = end, look
            yield Finding(kind, start, end)


def _lead(text: str, start: int, headings: dict[int, str]) -> str:
    """What introduces the value at `start`: in lower case, with `apiKey` as `api_key`."""
    lead = text[max(0, start - _REACH) : start]
    in_cell = re.split(r"[|\n]", lead)[-1]
    if heading := headings.get(start - len(in_cell)):
        lead = f"{heading}: {in_cell}"
    lead = _END_OF_STATEMENT.split(_LEADS_ON.sub(": ", lead))[-1]
    return _HUMP.sub("_", lead).lower()


def _column_headings(text: str) -> dict[int, str]:
    """By where each cell starts. Under a heading such as "Value", the row says what a cell is."""
    headings: dict[int, str] = {}
    for table in _TABLE.finditer(text):
        telling = {}
        for column, heading in enumerate(table["head"].lower().split("|")):
            if _SECRET_WORD.search(heading) or _is_about(_words(heading)):
                telling[column] = heading.strip()[:_REACH]
        position = table.start("rows")
        for row in table["rows"].split("\n"):
            for column, cell in enumerate(row.split("|")):
                if column in telling:
                    headings[position] = telling[column]
                position += len(cell) + 1
    return headings


def _kind_by_lead(lead: str, look: Look) -> str | None:
    if assignment := _ASSIGNMENT.search(lead):  # in `name=value`, only that name counts
        lead = assignment[0]
    for word in reversed(list(_SECRET_WORD.finditer(lead))):
        before, gap = lead[: word.start()], lead[word.end() :]
        if _PUBLIC_KIND.search(before) or _is_about(_words(gap)[:1]):
            return None
        if _is_meant(word, gap, look):
            return _kind_of(word)
    return None


def _is_meant(word: re.Match[str], gap: str, look: Look) -> bool:
    """Whether a value with this look, `gap` after `word`, is the secret that the word names."""
    if look is Look.RANDOM and not word["vague"]:
        return len(_words(gap)) <= _MOST_WORDS
    if not _is_given(gap):
        return False
    if look is Look.DOUBTFUL:
        return bool(word["password"])
    if look is Look.HEX and "=" not in gap:
        if _HISTORY.search(word.string):
            return False
        return not word["vague"] or gap.startswith(" is ")
    return True


def _is_given(gap: str) -> bool:
    if _USER_AND_SLASH.fullmatch(gap):
        return True
    if _words(gap):
        return bool(_QUALIFIER.match(gap) and _LINK.search(gap))
    return not gap.startswith((",", " ("))  # the next item, or an aside


def _kind_by_sequel(sequel: str) -> str | None:
    """As in "use X as the API key" and "X (admin password)"."""
    if named := _NAMED_AFTER.match(sequel.lower().partition("\n")[0]):
        word = _SECRET_WORD.search(named[1])
        if word and not word["vague"] and not _is_about(_words(named[0])):
            return _kind_of(word)
    return None


def _kind_of(word: re.Match[str]) -> str:
    return "password" if word["password"] else "secret key"


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if not _FILLER.fullmatch(word)]


def _is_about(words: list[str]) -> bool:
    return any(map(_ABOUT.fullmatch, words))

"""Values that belong to a word for a secret: after it, before it, or listed below it.

The gap between the word and the value decides. Any random value counts if the gap assigns it
("=", "for staging is"). A scrambled one counts anywhere close by in the sentence. Hex is held to
more, since notes name commits and digests next to such words all the time.
"""

import re
from collections.abc import Iterator

from memd.records.secrets.mentions import DESCRIPTIONS, VARIANTS, Mention, words_of
from memd.records.secrets.values import FIELD, REDACTED, Look, Value, value_at

_REACH = 160  # characters from the word to the start of its value
_MOST_WORDS = 10

_OPERATOR = re.compile(
    r"""(?:[\]"'`*_]|\\"){0,4}+[ \t]{0,40}+
        (?: (?::=|=>|\?=|[:=])(?:(?<=:)\*\*(?=\s))? | >(?:<!\[CDATA\[)? | [(,]\ ?(?=["'`])
          | </\w+>\s{0,40}<(?:string|value)> | $ )""",
    re.VERBOSE,
)
_VALUE_LABEL = re.compile(r"""[,{]?["']?(?:value|default|body)["']?[:=]|<value>""", re.I)
_USER = re.compile(r"""[`"']?(?:admin|root|[a-z][\w.]{1,30}@[a-z.]{4,30})[:/]""")
_CHUNK = re.compile(r"[!-~]{8,300}")
_END_OF_STATEMENT = re.compile(
    r"""[.!?;](?<!e\.g\.)(?<!i\.e\.)\s(?!\s*(?:it|the\ new\ one|new\ value|value)\b) | 。 | \ \|\ 
      | \n[ \t]*(?:[-*+\#|]|\d+\.)\  | \n\s*\n[^\w`~]*\w
      | \n[ \t]*(?!["']?(?:value|default)\b)["']?[\w.-]+(?:\ \w+)?["'*]*\ ?[:=]""",
    re.VERBOSE | re.IGNORECASE,
)
_APART = re.compile(r"""[,(\[](?!\s*["'])""")  # an aside or the next item, unless it is a string
_USER_AND_SLASH = re.compile(r"(?:\**:\**| is| are| as| with) `?[\w@.-]+`? / `?")
_FENCE = re.compile(r"(?:```|~~~)[\w-]*[ \t]*\r?\n")
_TAGS = re.compile(r"</\w+>\s*<\w+>|>(?:<!\[CDATA\[)?$")
_LINK_WORDS = frozenset(
    ["is", "are", "was", "be", "to", "now", "reads", "equals", "becomes", "remains", "use", "using", "try", "ist", "lautet", "est", "es", "é", "è", "är", "er", "jest", "je", "это"]
)
_FILLERS = (
    _LINK_WORDS
    | VARIANTS
    | frozenset(
        ["default", "body", "it", "s", "the", "a", "one", "still", "currently", "just", "set", "changed", "rotated", "reset", "updated", "has", "been", "str", "string", "text", "const", "plain", "here", "below", "as", "follows", "basic", "api"]
    )
)
_LINK_SIGNS = tuple(":=→：是为は는은—–") + ("->", "=>", " -")
_QUALIFIER = re.compile(
    r"[\s*`\"']*(?:[(\[]|[^\x00-\x7f]|(?:for|of|on|in|to|at|from|that|which|we|i|you|used|is|was"
    r"|de|du|del|do|da|des|pour|para|für|fuer|voor|van|per)\b)",
    re.I,
)
_ABOUT_A_SECRET = re.compile(r"\b(\w+)\)? (?:of|for) (?:[\w'-]+ ){0,3}[*`]*$")
_HISTORY = frozenset(
    ["commit", "commits", "hash", "digest", "checksum", "fingerprint", "sha", "sha1", "sha256", "md5", "fix", "fixed", "fixes", "merged", "revert", "reverted", "introduced", "landed", "gpg", "pgp"]
)
_LEADS_TO_MENTION = re.compile(
    r"""\ (?:(?P<verb>as|is|was)\ (?:[\w'-]+\ ){0,5}|(?:for|to|[-—–←\#]|<-|//)\ (?:[\w'-]+\ ){0,3}
           |\((?:[\w'-]+\ ){0,3})[*`]*$""",
    re.VERBOSE,
)
_ENDS_PHRASE = re.compile(
    r"[*`]*(?:[^\w ]|$| (?:[^\w]|(?:for|of|on|in|to|at|from|when|and|if|that|with|we|until)\b))"
)
_OPENS_LIST = re.compile(r"[^\n:.]{0,60}+(:\**)?[ \t]*\r?\n")
_LIST_LINE = re.compile(
    r"""\s{0,40}+(?P<bullet>[-*+]\ |\d{1,2}\.\ )?
        (?P<label>["'*`]{0,2}[\w@./()\ -]{1,40}+["'*`]{0,2}(?::\**\ +|\ ?=\ ?))?""",
    re.VERBOSE,
)
_NEXT_IN_SERIES = re.compile(r"""[`"'*]{0,3},? (?:and |or )?""")


def values_near(text: str, mention: Mention) -> Iterator[Value]:
    for value in (_value_before(text, mention), _value_after(text, mention)):
        if value:
            yield value
    yield from _values_below(text, mention)


def value_following(text: str, value: Value) -> Value | None:
    """The next of a series, as in "the tokens are A, B and C"."""
    joint = _NEXT_IN_SERIES.match(text, value.end)
    following = value_at(text, joint.end()) if joint else None
    if following and following.look == value.look:
        return following
    return None


def _value_after(text: str, mention: Mention) -> Value | None:
    operator = _OPERATOR.match(text, mention.end)
    position = operator.end() if operator else mention.end
    if text.startswith(":-", mention.end):  # ${NAME:-default}, unless the dash is the value's own
        position += text.endswith("${", 0, mention.start)
    limit = position + _REACH
    while chunk := _CHUNK.search(text, position, limit + 8):
        start, position = chunk.span()
        if label := _VALUE_LABEL.match(text, start) or FIELD.match(text, start):
            start = label.end()
        gap = text[mention.end : start]
        if REDACTED in gap or len(gap.split()) > _MOST_WORDS + 1:
            return None
        if not gap:  # the name goes on, as a path or an address
            continue
        if _END_OF_STATEMENT.search(_FENCE.sub("", gap)):
            return None
        value = value_at(text, start) or _value_after_user(text, start)
        if value and _is_given(text, mention, value):
            return value
    return None


def _value_after_user(text: str, position: int) -> Value | None:
    user = _USER.match(text, position)
    return value_at(text, user.end()) if user else None


def _is_given(text: str, mention: Mention, value: Value) -> bool:
    """Whether the sentence gives `value` as the secret that it mentions."""
    gap = _FENCE.sub("\n", text[mention.end : value.start])
    gap = _TAGS.sub("=", gap)
    words = [word for word in re.findall(r"[^\W_]+", gap.lower()) if word not in _FILLERS]
    clause = _clause_before(text, mention.start)
    if _is_described(clause, words):
        return False
    if _USER_AND_SLASH.fullmatch(gap):
        return True
    is_linked = _ends_with_link(gap)
    if value.look is Look.HEX:
        return _is_hex_given(mention, clause, gap, words)
    if value.look is Look.CHOSEN:
        if mention.is_vague:
            return mention.is_password and not words and is_linked
        return mention.is_password and (not words or is_linked)
    if value.look is Look.PUNCTUATED and not is_linked:
        return not words and not mention.is_vague and not _APART.search(gap)
    if not words and (is_linked or not _APART.search(gap)):
        return True
    if _is_assigned_to_another(gap):
        return False
    if is_linked and _QUALIFIER.match(gap):
        return True
    return value.look is Look.SCRAMBLED and not mention.is_vague


def _is_hex_given(mention: Mention, clause: str, gap: str, words: list[str]) -> bool:
    if not words and "=" in gap:
        return True
    if mention.is_topic or not _HISTORY.isdisjoint(words_of(clause) + words):
        return False
    if not words:
        if _ends_with_link(gap):
            return not (mention.is_vague and mention.is_password and clause.strip(" -*\"'"))
        return not mention.is_vague and not _APART.search(gap)
    return _ends_with_link(gap) and _QUALIFIER.match(gap) is not None


def _ends_with_link(gap: str) -> bool:
    gap = gap.rstrip(" \t\r\n*`\\\"'“‘«「|").lower()
    words = gap.replace("'s", " is").split()
    if gap.endswith(_LINK_SIGNS):
        return True
    return not _LINK_WORDS.isdisjoint(words[-2:]) and words[-1] in _FILLERS


def _is_assigned_to_another(gap: str) -> bool:
    """As in `password: none, request: X`."""
    parts = re.split(r"[:=]", gap.rstrip(" \"'"))
    return len(parts) > 2 and not parts[-1] and len(re.findall(r"\w+", parts[-2])) > 1


def _is_described(clause: str, words_between: list[str]) -> bool:
    """Whether the value is only something about the secret: "the key's id", "the hash of a key"."""
    nouns = [word for word in words_between if word not in ("in", "of", "at")]
    if nouns and not DESCRIPTIONS.isdisjoint(words_of(nouns[-1])):
        return True
    about = _ABOUT_A_SECRET.search(clause)
    return about is not None and about[1].lower() in DESCRIPTIONS


def _clause_before(text: str, position: int) -> str:
    return re.split(r"[.,;!?] |\n", text[max(0, position - 60) : position])[-1]


def _value_before(text: str, mention: Mention) -> Value | None:
    """As in "use X as the API key" and "X (admin password)"."""
    lead = _LEADS_TO_MENTION.search(text, max(0, mention.start - 60), mention.start)
    if lead is None or not _ENDS_PHRASE.match(text, mention.end):
        return None
    if not DESCRIPTIONS.isdisjoint(words_of(lead[0])):
        return None
    chunks = text[max(0, lead.start() - 2000) : lead.start()].rsplit(maxsplit=1)
    if not chunks or not text.endswith(chunks[-1], 0, lead.start()):
        return None
    start = lead.start() - len(chunks[-1])
    value = value_at(text, start)
    label = words_of(_clause_before(text, start))[-1:]
    if value is None or not DESCRIPTIONS.isdisjoint(label):
        return None
    if value.look is Look.SCRAMBLED:
        return value
    if value.look is Look.CHOSEN and not mention.is_password:
        return None
    if value.look is Look.HEX and not _HISTORY.isdisjoint(label + words_of(lead[0])):
        return None
    return value if lead["verb"] and not mention.is_vague else None


def _values_below(text: str, mention: Mention) -> Iterator[Value]:
    """The items under "Passwords:", and values that stand alone under such a heading."""
    opening = _OPENS_LIST.match(text, mention.end)
    if opening is None or mention.is_vague:
        return
    line_start = text[max(0, mention.start - 80) : mention.start].rpartition("\n")[2]
    if not opening[1] and not line_start.startswith("#"):
        return
    if not DESCRIPTIONS.isdisjoint(words_of(opening[0])):
        return
    indent = len(line_start) - len(line_start.lstrip())
    is_about_secrets = len(opening[0].strip()) <= 3
    position = opening.end()
    for line in text[position : position + 2000].split("\n", 12)[:12]:
        item = _LIST_LINE.match(line)
        if item and line.strip() and not line.lstrip().startswith(("```", "~~~")):
            is_nested = item["bullet"] or len(line) - len(line.lstrip()) > indent
            if item["label"] and not is_nested:
                return
            value = value_at(text, position + item.end())
            if value and DESCRIPTIONS.isdisjoint(words_of(item["label"] or "")[-1:]):
                stands_alone = not text[value.end : position + len(line)].strip("`*\"', \r")
                if value.look is Look.SCRAMBLED or (is_about_secrets and stands_alone):
                    yield value
            elif not is_nested and REDACTED not in line:
                return
        position += len(line) + 1

"""Words for a secret, in prose and in the names of variables."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memd.records.secrets.randomness import randomness


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These count at the end of any word: PGPASSWORD, authtoken, Datenbankpasswort.
_PASSWORD_ENDINGS = (
    *("password", "passwd", "passphrase", "passcode", "pwd", "passwort", "kennwort"),
    *("wachtwoord", "passord", "adgangskode", "salasana", "contrasena", "losenord"),
)
_ENDING = re.compile(f"(?:{'|'.join(_PASSWORD_ENDINGS)}|secret|token|credential|key|pass)$")
_PASSWORD_WORDS = _words("pw pword pswd psw mdp senha clave haslo heslo parola sifre")
_SECRET_WORDS = _words("creds bearer authorization psk secreto segredo jeton")
# These have everyday meanings too: tests pass, and a key need not unlock anything.
_VAGUE_WORDS = _words("key pass auth salt pepper login pat jwt hmac totp cookie chave authenticate")
_NO_SECRETS = _words(
    "monkey donkey turkey hockey jockey whiskey hotkey bypass compass surpass encompass oldpwd"
)
# Not written in ASCII, or not as one word, so they are not looked for within names.
_PASSWORD_PHRASES = (
    *("mot de passe", "contraseña", "lösenord", "hasło", "jelszó", "şifre", "parolă", "mật khẩu"),
    *("kata sandi", "palavra-passe", "пароль", "κωδικός", "סיסמה", "كلمة المرور", "पासवर्ड"),
    *("密码", "密碼", "口令", "パスワード", "비밀번호", "암호", "รหัสผ่าน"),
    *("токен", "секрет", "密钥", "密鑰", "令牌", "トークン", "シークレット", "토큰"),
)
_VAGUE_PHRASES = ("log in", "sign in", "schlüssel", "clé", "ключ", "キー")

# Before "key" or "token", these make it one that anybody may know.
_PUBLIC_KINDS = _words(
    """cache caching sort sorting primary foreign unique composite partition range hash row shard
    sharding index lookup map dict object s3 storage routing message event group query dedup dedupe
    deduplication idempotency idempotence lock fencing public pub publishable host site issue
    project ticket translation i18n locale react item record entry citation restore page
    pagination next continuation cursor cancellation design surrogate natural correlation"""
)
# Before "key", these leave no doubt.
_SECRET_KINDS = _words(
    """api access secret private priv master signing encryption auth license licence account app
    admin service subscription client shared session root recovery deploy webhook hmac jwt"""
)
# What is said about a secret, or stands near one, without being one.
DESCRIPTIONS = _words(
    """id ids uuid guid kid name names username label alias ref reference arn file filename path dir
    url uri endpoint address hash hashes hashed digest checksum sha sha1 sha256 sha512 md5 etag
    fingerprint thumbprint serial version commit commits revision rev branch tag build image
    type kind format algorithm alg method scheme length len size count limit ttl expiry expires
    policy pattern regex prefix suffix header field hint public pub trace nonce"""
)
# After a word for a secret, these only say which one it is.
VARIANTS = _words("prod production staging stage dev test live old new current base value 1 2")

_STEMS = re.compile(
    "pass|pw|psw|psk|secret|token|cred|key|auth|bearer|salt|pepper|login|pat(?![a-z])|jwt|hmac|totp"
    "|cookie|kennwort|wachtwoord|adgangskode|salasana|contrasena|losenord|mdp|senha|clave|chave"
    "|haslo|heslo|parola|sifre|segredo|jeton"
)
_NAME_END = re.compile(r"(?:[_.-]{0,2}[A-Za-z0-9]){0,60}+")
_NAME_START = re.compile(r"(?:[_.-]{0,2}[A-Za-z0-9]){0,40}+(?:--?)?")  # on reversed text
_BLOB = re.compile(r"[A-Za-z0-9+/]{0,24}")
_WORD = re.compile(r"[A-Z]?[a-z]+[0-9]*|[A-Z]+[0-9]*(?![a-z])|[0-9]+")
_LAST_WORD = re.compile(r"[*`]{0,2} [*`]{0,2}([A-Za-z0-9]{1,20})")  # on reversed text


class Mention(NamedTuple):
    """A word for a secret, with the whole name that it is part of."""

    start: int
    end: int
    is_password: bool  # people choose these, so the value need not be random
    is_vague: bool
    is_topic: bool = False  # as in "auth-service" or "token-refresh", which have commits


def mentions_in(text: str) -> Iterator[Mention]:
    lowered = text.replace("İ", "i").lower()  # the one letter that would become two
    end = 0
    for stem in _STEMS.finditer(lowered):
        if stem.start() < end:
            continue
        start = stem.start() - len(_read_back(_NAME_START, text, stem.start()))
        end = stem.start() + len(_read(_NAME_END, text, stem.start()))
        if mention := _mention(text, start, end):
            yield mention
    yield from _phrases(lowered)


def words_of(text: str) -> list[str]:
    """The words of a name in any style, or of a phrase, in lower case."""
    return [word.lower() for word in _WORD.findall(text)]


def _phrases(lowered: str) -> Iterator[Mention]:
    for phrase in _PASSWORD_PHRASES + _VAGUE_PHRASES:
        is_vague = phrase in _VAGUE_PHRASES
        start = lowered.find(phrase)
        while start >= 0:
            end = start + len(phrase)
            yield Mention(start, end, is_password=not is_vague, is_vague=is_vague)
            start = lowered.find(phrase, end)


def _mention(text: str, start: int, end: int) -> Mention | None:
    name = text[start:end]
    words = words_of(name.replace("assWord", "assword"))
    for index in reversed(range(len(words))):
        if words[index] in DESCRIPTIONS:
            return None
        if found := _term_in(words[index].rstrip("0123456789")):
            break
    else:
        return None
    glued, term = found
    before, after = words[:index], words[index + 1 :]
    if glued:
        before.append(glued)
    qualifier = before[-1] if before else _word_before(text, start)
    if term in ("key", "token") and (
        qualifier in _PUBLIC_KINDS or before[-2:] == ["public", "key"]
    ):
        return None
    if qualifier == "hashed" or _is_in_blob(text, end):
        return None

    is_option = name.startswith("-")
    is_variable = is_option or name.isupper() or bool(before)
    is_secret_key = term == "key" and qualifier in _SECRET_KINDS
    return Mention(
        start,
        end,
        is_password=term in _PASSWORD_ENDINGS or term in _PASSWORD_WORDS or term == "pass",
        is_vague=term in _VAGUE_WORDS and not is_variable and not is_secret_key,
        is_topic="-" in name and not is_option and not VARIANTS.issuperset(after),
    )


def _term_in(word: str) -> tuple[str, str] | None:
    """The word for a secret that `word` ends with, after whatever is glued to its front."""
    for form in (word, word.removesuffix("s")):
        if form in _NO_SECRETS:
            return None
        if form in _PASSWORD_WORDS or form in _SECRET_WORDS or form in _VAGUE_WORDS:
            return "", form
        if ending := _ENDING.search(form):
            return form[: ending.start()], ending[0]
    return None


def _is_in_blob(text: str, end: int) -> bool:
    """Encoded data spells a short word now and then."""
    run = _read_back(_BLOB, text, end)
    return len(run) >= 12 and randomness(run) > 8


def _word_before(text: str, position: int) -> str:
    words = words_of(_read_back(_LAST_WORD, text, position))
    return words[-1] if words else ""


def _read(regex: re.Pattern[str], text: str, position: int) -> str:
    found = regex.match(text, position)
    return found[0] if found else ""


def _read_back(regex: re.Pattern[str], text: str, position: int) -> str:
    """What `regex` matches from `position` leftwards."""
    return _read(regex, text[max(0, position - 48) : position][::-1], 0)[::-1]

"""Telling a generated value from a name.

A value is priced twice, in bits: as words and numbers, which are cheap if they read well, and as
noise, where every character costs the same. It is random if it is cheaper as noise.
"""

import re
from itertools import pairwise

# Each letter, and the letters that often follow it in words and identifiers.
_FOLLOWERS = """
    a:bcdfgiklmnprstuvwxy b:aceijlorsuy c:acehiklorstu d:abdegilorstuy e:abcdefgiklmnopqrstvwxy
    f:aefilortu g:aeghilnorsu h:aeiortu i:abcdefgklmnoprstvxz j:aeosu k:aeilsu l:adefilopstuy
    m:abeimopsuy n:acdefgiklnopstuvy o:abcdfgiklmnoprstuvwx p:adehiloprstuy q:u
    r:acdefgiklmnoprstuvy s:acehiklmopstuwy t:acdehilmoprstuwy u:abcdefgilmnprst v:aeio
    w:aehinors x:ceipt y:eimnopst z:aei
"""
_COMMON_PAIRS = {(row[0], follower) for row in _FOLLOWERS.split() for follower in row[2:]}

# Terms that read like noise, and are not.
_JARGON = re.compile(
    r"""(?:sha-?(?:1|224|256|384|512)|aes-?(?:128|192|256)|rsa-?[1-4]0\d\d|[ehpr]s(?:256|384|512)
      | argon2(?:id|i|d)?|pbkdf2|[bs]crypt|hmac|hkdf|blake[23][bs]?|x?chacha20|poly1305|ecdsa|ecdhe?
      | (?:ed|x|curve)25519|(?:secp|nistp|prime)\d{3}(?:[krv]1)?|pkcs\#?\d\d?|x\.?509|base(?:32|64)
      | oauth2?|oidc|fido2|utf-?8|uuid(?:v?\d)?|i18n|ipv[46]|x86[_-]64|a(?:md|rm)64|u?int(?:16|32|64)
      | 1password|https?|xxhash|scram|(?-i:URL|API|XML|JSON|SQL|UUID|JWT|TLS|SSL|SSH|AWS|RSA)
      | (?<![a-z0-9])(?:k8s|e2e|ec2|s3|md5|gcm|cbc|jwt|jwks|[2m]fa|v\d\d?)(?![a-z0-9]))""",
    re.VERBOSE | re.IGNORECASE,
)
_PIECES = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|.")
_SEPARATORS = "-_./:"
_ENOUGH = 64  # characters: more of them do not change the verdict


def randomness(value: str) -> float:
    """By how many bits `value` is likelier to be generated than written. Below zero for a name."""
    value = value[:_ENOUGH]
    noise = _bits_per_character(value)
    rest, terms = _JARGON.subn("", value)
    bits = 12.0 * terms - noise * len(value)
    starts_afresh = True
    for piece in _PIECES.findall(rest):
        if piece in _SEPARATORS:
            bits += 4
            starts_afresh = True
            continue
        if not starts_afresh:
            bits += 4
        starts_afresh = False
        if piece.isdigit():
            bits += 2 + 3.3 * len(piece)
        elif piece.isalpha():
            bits += _bits_as_word(piece)
        else:
            bits += 5
    return bits


def share_of_words(value: str) -> float:
    """How many of its letters and digits are in words that read well, from 0 to 1."""
    in_words = total = 0
    for piece in _PIECES.findall(value[:_ENOUGH]):
        if piece.isalnum():
            total += len(piece)
        if len(piece) >= 3 and _rare_pairs(piece) <= (len(piece) - 1) // 5:
            in_words += len(piece)
    return in_words / max(total, 1)


def is_jargon(value: str) -> bool:
    """Whether it names an algorithm or the like, and does not just have such letters in it."""
    terms = [term for term in _JARGON.findall(value) if len(term) >= 5]
    if len(terms) > 1:
        return True
    return any(re.search(rf"\b{re.escape(term)}\b", value) for term in terms)


def _bits_per_character(value: str) -> float:
    has_both_cases = value != value.lower() and value != value.upper()
    if has_both_cases:
        return 5.7 if value.isalpha() else 5.95
    return 4.7 if value.isalpha() else 5.2


def _bits_as_word(word: str) -> float:
    bits = 1.5 + 3.5 * len(word) + 5 * _rare_pairs(word)
    if len(word) < 3:
        bits += 1.5
    return bits


def _rare_pairs(word: str) -> int:
    return sum(pair not in _COMMON_PAIRS for pair in pairwise(word.lower()))

"""Telling a generated value from a name.

A value is priced twice, in bits: as words and numbers, which are cheap if they read well, and as
noise, where every character costs the same. It is random if it is cheaper as noise.
"""

import math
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
_PIECES = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|.")


def randomness(value: str) -> float:
    """By how many bits `value` is likelier to be generated than written. Below zero for a name."""
    bits = 0.0
    previous = "_"
    for piece in _PIECES.findall(value):
        if previous not in "-_./:" and piece not in "-_./:":
            bits += 4  # names seldom change between letters, digits and symbols without a break
        bits += _bits_as_written(piece)
        previous = piece
    return bits - len(value) * math.log2(_alphabet_size(value))


def _bits_as_written(piece: str) -> float:
    if piece.isdigit():
        return 2 + 3.3 * len(piece)
    if not piece.isalpha():
        return 4
    rare_pairs = sum(pair not in _COMMON_PAIRS for pair in pairwise(piece.lower()))
    bits = 1.5 + 3.5 * len(piece) + 5 * rare_pairs
    if len(piece) < 3:
        bits += 1.5
    return bits


def _alphabet_size(value: str) -> int:
    size = 26
    if value not in (value.lower(), value.upper()):
        size += 26
    if not value.isalpha():
        size += 10
    return size

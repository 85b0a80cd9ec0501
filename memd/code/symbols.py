"""A symbol as a query spells it, and how well a definition answers to that."""

import re
from collections.abc import Container

from memd.code.languages import language_of

_SEPARATOR = re.compile(r"::\$?|#|\??->|\\+")


def dotted(spelled: str) -> str:
    """`A#b`, `A::b`, `A->b` and `A\\b` all mean `A.b`."""
    return _SEPARATOR.sub(".", spelled.strip("`").removesuffix("()").rstrip("(")).lstrip(".")


def has_owners_of(symbol: str, name: str, file: str, defined: Container[str]) -> bool:
    """Outer owners may be left out on either side, but a bare name does not ask for a member.

    `defined` are the symbols of the symbol's file.
    """
    shorter, longer = sorted((symbol.lower(), name.lower()), key=len)
    if shorter == longer or ("." in shorter and longer.endswith(f".{shorter}")):
        return True
    if "." in name:
        return False
    language = language_of(file)
    return bool(language and language.namespaces) and symbol.rpartition(".")[0] not in defined

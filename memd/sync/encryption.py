"""The files that git would encrypt on their way to a branch, by its `.gitattributes`.

memd runs no filter, so it would send them in plain text, and could not read what others send.
"""

import os
import posixpath
import re
from collections.abc import Mapping
from io import BytesIO

from dulwich.attrs import (
    AttributeValue,
    compile_gitattributes_patterns,
    match_path,
    parse_git_attributes,
)

from memd.records.encoding import rules_text
from memd.records.scan import printable
from memd.sync.git.limits import MAX_ATTRIBUTES_BYTES, MAX_WILDCARDS, PastLimit, size_of
from memd.sync.git.objects import Objects
from memd.sync.git.unpacking import BLOB
from memd.sync.ledger import Id

_FILE = ".gitattributes"
_QUOTED = re.compile(r'^[ \t]*"([^"\n]*)"', re.MULTILINE)
_MACRO, _FILTER = b"[attr]", b"filter"
_WILDCARD = re.compile(rb"\*+")
_PLAIN_FILTERS = (None, False, True, b"lfs")  # any other may be one that encrypts


def attributes_in(files: Mapping[str, Id], objects: Objects) -> dict[str, bytes]:
    """The content of each `.gitattributes` of a tree, by its folder."""
    found = (file for file in files if file.endswith(_FILE) and posixpath.basename(file) == _FILE)
    attributes, size = {}, 0
    for file in found:
        raw = objects.raw(files[file], BLOB)
        attributes[printable(posixpath.dirname(file))] = raw.data
        size += len(file) + len(raw.data)
        if raw.is_left_out or size > MAX_ATTRIBUTES_BYTES:  # unread, it may hide a filter
            raise PastLimit(f"its {_FILE} files pass the limit of {size_of(MAX_ATTRIBUTES_BYTES)}")
    return attributes


class Encrypted:
    def __init__(self, attributes: Mapping[str, bytes]) -> None:
        self._patterns = []
        macros: dict[bytes, Mapping[bytes, AttributeValue]] = {}
        for folder in sorted(attributes, key=len):
            text = _QUOTED.sub(_unquoted, rules_text(attributes[folder]))
            rules = []
            for pattern, given in parse_git_attributes(BytesIO(text.encode())):
                values: dict[bytes, AttributeValue] = {}
                for name, value in given.items():
                    values.update(macros.get(name, {}) if value else {})
                    if name == _FILTER:
                        values[name] = value
                if pattern.startswith(_MACRO):
                    macros[pattern.removeprefix(_MACRO)] = values
                elif values and len(_WILDCARD.findall(pattern)) <= MAX_WILDCARDS:
                    rules.append((pattern, values))
                elif values.get(_FILTER) not in _PLAIN_FILTERS:  # no other rule holds a file back
                    raise PastLimit(
                        f"a pattern in {_FILE} passes the limit of {MAX_WILDCARDS} wildcards"
                    )
            self._patterns += compile_gitattributes_patterns(rules, base=os.fsencode(folder))
        self._holding = [
            pattern for pattern, values in self._patterns if values[_FILTER] not in _PLAIN_FILTERS
        ]

    def __contains__(self, file: str) -> bool:
        path = os.fsencode(file)
        if not any(pattern.match(path) for pattern in self._holding):  # LFS may have thousands
            return False
        return match_path(self._patterns, path).get(_FILTER) not in _PLAIN_FILTERS


def _unquoted(pattern: re.Match[str]) -> str:
    """dulwich knows no quotes."""
    return pattern[1].replace(" ", "[[:space:]]")

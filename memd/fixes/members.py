"""Who is counting. A person's two machines are two members, or their counts would clash."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from memd.records import state

_VERSION = 1


class Member(NamedTuple):
    key: str
    name: str


def this_member(state_folder: Path, name: str) -> Member:
    path = state_folder / "member.json"
    key = state.load(path, _VERSION, str)
    if key is None:
        key = "-".join([*re.findall(r"[a-z0-9]+", name.lower())[:1], os.urandom(3).hex()])
        state.save(path, _VERSION, key)
    return Member(key, name)

"""The files that are in a store's folder, and of which its watcher has not told yet."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from memd.records.scan import UNSURE, Rules, state_of


class _Listing(NamedTuple):
    stamp: int
    folders: list[str]
    unknown: list[str]  # when it was made


class Newcomers:
    """It lists only the folders that have changed since it last looked, and reads no file."""

    def __init__(self, root: Path, is_known: Callable[[str], bool]) -> None:
        self._root, self._is_known = root, is_known
        self._listings: dict[str, _Listing] = {}  # replaced whole

    def files(self, rules: Rules) -> list[str]:
        listings, pending = {}, [""]
        while pending:
            folder = pending.pop()
            try:
                listings[folder] = self._listing(folder)
            except OSError:  # a scan tells of that
                continue
            pending += filter(rules.enters, listings[folder].folders)
        self._listings = listings
        files = (file for listing in listings.values() for file in listing.unknown)
        return [file for file in files if not self._is_known(file) and rules.takes(file)]

    def _listing(self, folder: str) -> _Listing:
        path, prefix = f"{self._root}/{folder}", f"{folder}/" if folder else ""
        stamp, last = state_of(os.stat(path)).stamp, self._listings.get(folder)
        if last and stamp != UNSURE and stamp == last.stamp:
            return last._replace(unknown=[f for f in last.unknown if not self._is_known(f)])
        listing = _Listing(stamp, [], [])
        with os.scandir(path) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    listing.folders.append(prefix + entry.name)
                elif not self._is_known(prefix + entry.name):
                    listing.unknown.append(prefix + entry.name)
        return listing

"""Finding the project of an MCP server that was started outside it, as editors do."""

import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit


def is_project(folder: str) -> bool:
    """The home folder is none, even if it is a repository of dotfiles."""
    real = Path(folder).resolve()
    if real == Path.home().resolve():
        return False
    return any(os.path.exists(each / ".git") for each in (real, *real.parents))


def project_among(uris: Iterable[str], start: str) -> str:
    """The client's first folder, unless the server was started in one of its folders."""
    folders = [os.fsdecode(unquote_to_bytes(urlsplit(uri).path)) for uri in uris]
    folders = [folder for folder in folders if os.path.isdir(folder)]
    if any(Path(start).resolve().is_relative_to(Path(folder).resolve()) for folder in folders):
        return start
    return folders[0] if folders else start

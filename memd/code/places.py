"""Which folders can be code roots."""

import os
from collections.abc import Iterable
from pathlib import Path

from memd.errors import InvalidInput, NotFound, Refused
from memd.paths import require_absolute
from memd.records.scan import printable
from memd.stores.layout import real
from memd.stores.projects import project_of

_SHARED_FOLDERS = (
    "/Applications /Library /System /Users /Volumes /etc /home /media /mnt /opt /private /tmp /usr "
    "/var"
)
_KERNEL_FOLDERS = ("/dev", "/proc", "/sys")


def valid_root(path: str, own_folders: Iterable[Path]) -> Path:
    """The real path of a folder that is fit to index. `own_folders` are memd's cache and state."""
    root = real(require_absolute(path, "root"))
    if printable(str(root)) != str(root):
        raise InvalidInput(f"The path {printable(str(root))} is not UTF-8. Rename the folder.")
    if not root.is_dir():
        raise NotFound(f"{root} is {'not a folder' if root.exists() else 'missing'}.")
    if _is_too_wide(root):
        raise Refused(f"{root} holds far more than one project. Name a project's folder instead.")
    if any(map(root.is_relative_to, own_folders)):
        raise Refused(f"{root} holds memd's own files. Name a project's folder instead.")
    if not os.access(root, os.R_OK | os.X_OK):
        raise Refused(f"{root} cannot be read. Check its permissions.")
    return root


def root_around(cwd: str, known: Iterable[Path]) -> Path:
    """The nearest of: a known root that holds the folder, and its repository. Else the folder."""
    folder = real(require_absolute(cwd, "cwd"))
    around = [root for root in known if folder.is_relative_to(root)]
    project = project_of(folder)
    if project and not _is_too_wide(project.root):  # people keep their dotfiles in one
        around.append(project.root)
    return max(around, key=lambda root: len(root.parts), default=folder)


def _is_too_wide(folder: Path) -> bool:
    return (
        Path(os.path.realpath(Path.home())).is_relative_to(folder)
        or str(folder) in map(os.path.realpath, _SHARED_FOLDERS.split())
        or any(map(folder.is_relative_to, _KERNEL_FOLDERS))
    )

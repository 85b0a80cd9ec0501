"""Opening a file in the user's editor."""

import os
import shlex
import subprocess

from memd.errors import MemdError


def open_in_editor(path: str) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    # The editor's name is shell text, as it is for git. The path is not.
    if status := subprocess.call(f"{editor} {shlex.quote(path)}", shell=True):
        raise MemdError(f"The editor ({editor}) ended with status {status}. EDITOR names another.")

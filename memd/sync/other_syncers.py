"""A folder has one syncer. Where another carries a store's files already, memd only indexes."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from memd.records import infer
from memd.sync.git.checkout import tracking_repository


def reason_to_decline(
    root: Path, project: str | None, infer_variables: Mapping[str, str] | None = None
) -> str | None:
    """A sentence that names the other syncer and says how to hand the folder over."""
    root = root.resolve()
    for base in (Path.home(), *([Path(project)] if project else [])):
        folder, syncs = infer.settings_in(base, infer_variables)
        if syncs and root.is_relative_to(folder):
            return (
                f"infer syncs {folder}, so memd only indexes it. To hand it over, set "
                f"`backend.type: local` in {base / infer.SETTINGS_FILE} (or unset "
                f"{infer.BACKEND_VARIABLE}), move {folder / '.git'} away and run `memd adopt`; "
                "then `memd share --store NAME --remote URL --branch BRANCH` can take its remote."
            )
    top = tracking_repository(root)
    if top is None:
        return None
    if top == root:
        remedy = f"push what is left and move {top / '.git'} away"
    else:
        command = shlex.join(["git", "-C", str(top), "rm", "-r", "--cached", str(root)])
        remedy = f"run `{command}`, add the folder to .gitignore and commit"
    return (
        f"The repository {top} tracks these files and they travel with it, so memd only indexes "
        f"them. To hand them over to memd, {remedy}."
    )

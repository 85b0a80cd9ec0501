"""A folder has one syncer. Where another carries a store's files already, memd only indexes."""

import shlex
from pathlib import Path

from memd.records import loose_yaml
from memd.records.encoding import decode
from memd.sync.git.checkout import tracking_repository


def reason_to_decline(root: Path, project: str | None) -> str | None:
    """A sentence that names the other syncer and says how to hand the folder over."""
    root = root.resolve()
    for base in (Path.home(), *([Path(project)] if project else [])):
        settings = base / ".infer/memory.yaml"
        if (folder := _synced_by_infer(settings)) and root.is_relative_to(folder):
            return (
                f"infer syncs {folder}, so memd only indexes it. To hand it over, set "
                f"`backend.type: local` in {settings} and move {folder / '.git'} away; then "
                "`memd share --store NAME --remote URL --branch BRANCH` can take infer's remote."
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


def _synced_by_infer(settings: Path) -> Path | None:
    try:
        values, _ = loose_yaml.load(decode(settings.read_bytes()).text)
    except OSError:
        return None
    backend, folder = values.get("backend"), values.get("dir")
    if not isinstance(backend, dict) or str(backend.get("type")).lower() != "git":
        return None
    own = folder if isinstance(folder, str) and folder else "~/.infer/memory"
    return (settings.parent.parent / Path(own).expanduser()).resolve()

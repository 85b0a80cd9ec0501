"""Who last edited each record and when, for a store that the user's own repository tracks."""

from memd.checkout.files import read_status
from memd.checkout.git import Git, GitProcesses, fields_of
from memd.records.files import is_record
from memd.search.record_index import Authorship
from memd.stores.projects import Project

_MAX_COMMITS = 10_000
_MAX_MOVES = 5  # of records from outside the folder into it

Edit = tuple[str | None, float]


class StoreAges:
    def __init__(self) -> None:
        self._last_commit: list[str] = []
        self._committed: dict[str, Edit] = {}

    def read(self, processes: GitProcesses, project: Project, folder: str) -> Authorship:
        """Files with uncommitted edits are left out, and so go by their own time."""
        git = Git(processes, project.root)
        status = read_status(git, folder)
        if status.head is None:
            return {}
        cut_at = project.tree.shallow_ends()
        last_commit = [*_commits(git, status.head, [folder or "."], 1), *cut_at]
        if last_commit != self._last_commit:
            self._committed = _last_edits(git, status.head, folder, set(cut_at))
            self._last_commit = last_commit
        prefix = f"{folder}/" if folder else ""
        return {
            path.removeprefix(prefix): edit
            for path, edit in self._committed.items()
            if path not in status.changed
        }


def _last_edits(git: Git, head: str, folder: str, cut_at: set[str]) -> dict[str, Edit]:
    """For each path, the newest commit that gave it its content other than by moving it."""
    listing = git.run("--literal-pathspecs", "ls-tree", "-r", "-z", head, "--", folder or ".")
    sought: dict[tuple[str, str], str] = {}  # today's path, by an earlier path and the blob
    for line in fields_of(listing):
        entry, _, path = line.partition("\t")
        if is_record(path):
            sought[path, entry.split()[2]] = path
    edits: dict[str, Edit] = {}
    places = {folder or "."}
    for _ in range(_MAX_MOVES):
        if not sought:
            break
        commits = _commits(git, head, sorted(places), _MAX_COMMITS)
        for label, change in git.changes(commits, "-c", "-M100%", "--format=%H %at %aN"):
            if (change.path, change.blob) not in sought:
                continue
            if change.status == "R":
                sought[change.old_path, change.blob] = sought.pop((change.path, change.blob))
            elif change.blob != change.old_blob:  # else only its mode has changed
                commit, time, author = label.split(" ", 2)
                # The first commit of a shallow clone seems to have written everything.
                edit = (None if commit in cut_at else author or None), float(time)
                edits[sought.pop((change.path, change.blob))] = edit
        earlier = {path.rpartition("/")[0] or path for path, _ in sought}
        if earlier <= places:
            break
        places = earlier
    return edits


def _commits(git: Git, head: str, paths: list[str], most: int) -> list[str]:
    command = ("--literal-pathspecs", "rev-list", f"--max-count={most}")
    return git.words(*command, *(("--date-order",) if most > 1 else ()), head, "--", *paths)

"""Putting the user's name to a commit."""

from dulwich.objects import Commit

from memd.sync.git.settings import Settings


class Committer:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def seal(self, commit: Commit) -> None:
        """The last step in making a commit. It may raise a `Refusal`."""
        commit.author = commit.committer = self._settings.identity().encode(errors="replace")

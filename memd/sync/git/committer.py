"""Putting the user's name to a commit, and their signature if git would."""

from dulwich.objects import Commit

from memd.sync.git.settings import Settings, is_true
from memd.sync.git.signing import Signer

_SIGNING_SECONDS = 20.0


class Committer:
    def __init__(self, settings: Settings, signing_seconds: float = _SIGNING_SECONDS) -> None:
        self._settings = settings
        self._signer = Signer(settings, signing_seconds)

    def seal(self, commit: Commit) -> None:
        """The last step in making a commit. It may raise a `Refusal`."""
        commit.author = self._settings.identity("author").encode(errors="replace")
        commit.committer = self._settings.identity("committer").encode(errors="replace")
        if is_true(self._settings.get("commit", "gpgsign")):
            commit.gpgsig = self._signer.signature_of(commit.as_raw_string())

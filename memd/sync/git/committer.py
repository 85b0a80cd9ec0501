"""Putting the user's name to a commit, and their signature if git would."""

from dulwich.objects import Commit

from memd.repositories import is_true
from memd.sync.git.settings import Settings
from memd.sync.git.signing import Signer, SigningFailed

_SIGNING_SECONDS = 20.0


class Committer:
    """A key that is locked must not stop sync. A host that demands a signature will say so."""

    def __init__(self, settings: Settings, signing_seconds: float = _SIGNING_SECONDS) -> None:
        self.signing_failure: str | None = None
        self._settings = settings
        self._signer = Signer(settings, signing_seconds)

    def seal(self, commit: Commit) -> None:
        """The last step in making a commit."""
        commit.author = self._settings.identity("author").encode(errors="replace")
        commit.committer = self._settings.identity("committer").encode(errors="replace")
        if is_true(self._settings.get("commit", "gpgsign")) and not self.signing_failure:
            try:
                commit.gpgsig = self._signer.signature_of(commit.as_raw_string())
            except SigningFailed as failure:
                self.signing_failure = str(failure)

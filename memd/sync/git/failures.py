"""Turning what a transport raises into a sentence with a cause and a remedy."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from dulwich.client import HTTPUnauthorized
from dulwich.errors import NotGitRepository

from memd.errors import Unavailable
from memd.sync.addresses import masked

_LOGIN = "Store a login with a git credential helper, or in ~/.netrc."
_ADDRESS = "Check the address, and that you may read it."
_REMEDIES = (
    (r"host key", "Connect once with ssh in a terminal, to check and accept the host's key."),
    (r"permission denied \(", "Load your key with `ssh-add`, or name it in ~/.ssh/config."),
    (r"certificate", "Name the server's authority in git's setting http.sslCAInfo."),
    (r"not found|does not appear|not exported|no such repo", _ADDRESS),
    (r"resp 403|denied|read.only", "Ask for access, or set `push = false` for this store."),
    (r"a directory: .*refs/heads", "Git cannot have branches X and X/Y. Choose another branch."),
    (r"no space", "Free some room on the disk."),
)
# Causes of a refused push that no file is to blame for.
_REFUSALS = (
    (
        r"exists; cannot create|non-empty directory|refname conflict",
        "Git cannot have branches X and X/Y. Choose another branch, or rename that one.",
    ),
    (r"checked out", "Use a bare repository, or another branch."),
    (
        r"\b(unsigned|unverified) commit|(verified|valid) signature|be (gpg.)?signed|not signed",
        "The host demands signed commits: set commit.gpgsign and user.signingkey for git.",
    ),
    (
        r"protected branch|branch \S+ is protected|(through|use) a pull request",
        "Let this branch take direct pushes, or use another branch.",
    ),
    (
        r"permission (to \S+ )?denied|access denied|not allowed to push|read.only|write access",
        "Ask for access, or set `push = false` for this store.",
    ),
)
# What git says when another push has moved the branch, made it, or is doing so.
_RACE = re.compile(
    r"but expected|reference already exists|\.lock': File exists|incorrect old value"
)
READING_GOES_ON = "Reading goes on, and your edits stay on this machine."
_RETRY = "memd keeps trying by itself; if this lasts, check the address and the network."


class RemoteError(Unavailable):
    """The remote did not do what was asked. The message holds no password."""

    # The least time before memd tries again by itself. If infinite, it waits for `memd sync`.
    pause_seconds = 0.0


class Refusal(RemoteError):
    """The remote surely did not take a push. A `passing` cause is worth another try at once.

    `words` are the host's own. Unless it `may_be_about_content`, leaving files out cannot help.
    """

    def __init__(self, cause: str, passing: bool = False) -> None:
        self.words = _one_line(cause)
        self.passing = passing
        known = _remedy_in(_REFUSALS, self.words)
        self.may_be_about_content = not passing and known is None
        remedy = known or "Allow it there, or use another branch."
        advice = "memd will try again." if passing else f"{READING_GOES_ON} {remedy}"
        super().__init__(f"The remote refused the push ({self.words}). {advice}")


def refusal_of(reason: str, said: bytes) -> Refusal:
    """For a push that the host turned down, by its short reason and all that it printed."""
    words = f"{reason}: {said.decode(errors='replace')}".strip(": \n")
    return Refusal(words, passing=bool(_RACE.search(words)))


def _remedy_in(remedies: Iterable[tuple[str, str]], words: str) -> str | None:
    return next((remedy for sign, remedy in remedies if re.search(sign, words, re.I)), None)


@contextmanager
def explained(url: str) -> Iterator[None]:
    try:
        yield
    except RemoteError:
        raise
    except HTTPUnauthorized as error:
        raise RemoteError(f"{masked(url)} accepted no login that memd has. {_LOGIN}") from error
    except NotGitRepository as error:
        raise RemoteError(f"There is no git repository at {masked(url)}. {_ADDRESS}") from error
    except Exception as error:  # a server's odd reply comes out of dulwich as almost anything
        cause = _one_line(str(error) or type(error).__name__)
        remedy = _remedy_in(_REMEDIES, cause) or _RETRY
        raise RemoteError(
            f"Cannot sync with {masked(url)}: {cause.rstrip('.')}. {remedy}"
        ) from error


def _one_line(text: str) -> str:
    """A remote's words, made fit for a terminal and a log."""
    text = re.sub(r"<[\w.]+ object at \w+>:? ?", "", masked(text))
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())[-400:]

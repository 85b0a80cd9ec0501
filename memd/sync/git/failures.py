"""Turning what a transport raises into a sentence with a cause and a remedy."""

import re
from collections.abc import Iterator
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
_RETRY = "memd keeps trying by itself; if this lasts, check the address and the network."


class RemoteError(Unavailable):
    """The remote did not do what was asked. The message holds no password."""

    # The least time before memd tries again by itself. If infinite, it waits for `memd sync`.
    pause_seconds = 0.0


class Refusal(RemoteError):
    """The remote surely did not take a push. A `passing` cause is worth another try at once."""

    def __init__(self, cause: str, passing: bool = False) -> None:
        remedy = "memd will try again." if passing else "Allow it there, or use another branch."
        super().__init__(f"The remote refused the push ({_one_line(cause)}). {remedy}")
        self.passing = passing
        self.words = _one_line(cause)


def refusal_of(reason: str, said: bytes) -> Refusal:
    """For a push that the host turned down, by its short reason and all that it printed."""
    words = f"{reason}: {said.decode(errors='replace')}".strip(": \n")
    return Refusal(words, passing="lock" in words.replace("block", ""))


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
        remedy = next((text for sign, text in _REMEDIES if re.search(sign, cause, re.I)), _RETRY)
        raise RemoteError(
            f"Cannot sync with {masked(url)}: {cause.rstrip('.')}. {remedy}"
        ) from error


def _one_line(text: str) -> str:
    """A remote's words, made fit for a terminal and a log."""
    text = re.sub(r"<[\w.]+ object at \w+>:? ?", "", masked(text))
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())[-400:]

"""Turning what a transport raises into a sentence with a cause and a remedy."""

import math
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from dulwich.errors import HangupException, NotGitRepository

from memd.errors import Unavailable
from memd.records.secrets import redact
from memd.sync.addresses import masked

READING_GOES_ON = "Reading goes on, and your edits stay on this machine."
ASK_FOR_ACCESS = "Ask for access, or set `push = false` for this store."
RETRY = "memd keeps trying by itself; if this lasts, check the address and the network."
ADDRESS = "Check the address, and that you may read it."
_MAX_WORDS_LENGTH = 400

_REMEDIES = (
    (r"host key", "Connect once with ssh in a terminal, to check and accept the host's key."),
    (r"permission denied \(", "Load your key with `ssh-add`, or name it in ~/.ssh/config."),
    (
        r"certificate.required|alert (bad certificate|unknown ca)",
        "Name a certificate that the server accepts in git's settings http.sslCert and sslKey.",
    ),
    (r"certificate", "Name the server's authority in git's setting http.sslCAInfo."),
    (r"proxy|socks", "Check git's setting http.proxy, and the daemon's proxy variables."),
    (r"SHA-1 repositories", "Use a repository made with `git init --object-format=sha1`."),
    (r"not found|does not appear|not exported|no such repo|cannot find repo", ADDRESS),
    (r"denied|read.only", ASK_FOR_ACCESS),
    (r"a directory: .*refs/heads", "Git cannot have branches X and X/Y. Choose another branch."),
    (r"no space", "Free some room on the disk."),
)
_MAC_REMEDIES = (
    (
        r"no route to host",
        "If the host is on your own network, allow memd's Python in System Settings, under "
        "Privacy & Security, Local Network.",
    ),
)
# Causes of a refused push that no file is to blame for.
_REFUSALS = (
    (
        r"exists; cannot create|non-empty directory|refname conflict",
        "Git cannot have branches X and X/Y. Choose another branch, or rename that one.",
    ),
    (r"checked out", "Use a bare repository, or another branch."),
    (
        r"\b(unsigned|unverified) commit|(verified|valid) signature|be (gpg.)?signed(?!.off)"
        r"|not signed(?!.off)",
        "The host demands signed commits: set commit.gpgsign and user.signingkey for git, with a "
        "key that the host knows.",
    ),
    (
        r"protected branch|branch \S+ is protected(?! from changing)|(through|use) a pull request",
        "Let this branch take direct pushes, or use another branch.",
    ),
    (
        r"permission (to \S+ )?denied(?! \()|access denied|not (allowed|authorized) to (push|write)"
        r"|(?<![/\w-])read.only(?![\w/-]|\.\w)|write access",
        ASK_FOR_ACCESS,
    ),
    (r"cannot lock ref|failed to (lock|update ref)", "Ask the host's keeper to look into it."),
)
# What git says when another push has moved the branch, made it, or is doing so.
_RACE = re.compile(
    r"but expected|reference already exists|\.lock': File exists|incorrect old value"
)
_KEY_REFUSED = re.compile(r"signing failed for .*|agent refused operation")


class RemoteError(Unavailable):
    """The remote did not do what was asked. The message holds no password."""

    # The least time before memd tries again by itself. If infinite, it waits for `memd sync`.
    pause_seconds = 0.0

    def __init__(self, message: str, *, pause_seconds: float = 0.0) -> None:
        super().__init__(message)
        self.pause_seconds = pause_seconds


class NeedsUser(RemoteError):
    """Each new try would open a browser, or ask for a touch, while nobody is there."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} memd waits until you run `memd sync`.", pause_seconds=math.inf)


class Refusal(RemoteError):
    """The remote surely did not take a push. A `passing` cause is worth another try at once.

    `words` are the host's own. Unless it `may_be_about_content`, leaving files out cannot help.
    Whoever gives a `remedy` knows that no file is the cause.
    """

    def __init__(
        self, cause: str, passing: bool = False, *, remedy: str = "", pause_seconds: float = 0.0
    ) -> None:
        self.words = one_line(cause)
        self.passing = passing
        remedy = remedy or _remedy_in(_REFUSALS, cause)
        self.may_be_about_content = not passing and not remedy
        advice = f"{READING_GOES_ON} {remedy or 'Allow it there, or use another branch.'}"
        if passing:
            advice = "memd will try again."
        super().__init__(
            f"The remote refused the push ({self.words}). {advice}",
            pause_seconds=pause_seconds,
        )


def refusal_of(reason: str, said: bytes) -> Refusal:
    """For a push that the host turned down, by its short reason and all that it printed."""
    words = f"{reason}: {said.decode(errors='replace')}".strip(": \n")
    return Refusal(words, passing=bool(_RACE.search(words)))


def silence(seconds: float) -> RemoteError:
    return RemoteError(
        f"The remote did not answer within {seconds:g} seconds. memd keeps trying by itself; if "
        "this lasts, check the network or raise `timeout_seconds`."
    )


def cannot_sync(url: str, cause: str, remedy: str, pause_seconds: float = 0.0) -> RemoteError:
    message = f"Cannot sync with {masked(url)}: {one_line(cause).rstrip('.')}. {remedy}"
    return RemoteError(message, pause_seconds=pause_seconds)


@contextmanager
def explained(url: str) -> Iterator[None]:
    try:
        yield
    except RemoteError:
        raise
    except NotGitRepository as error:
        raise RemoteError(f"There is no git repository at {masked(url)}. {ADDRESS}") from error
    except Exception as error:  # a server's odd reply comes out of dulwich as almost anything
        cause = words_of(error)
        if (refused := _KEY_REFUSED.search(cause)) and "Permission denied" in cause:
            raise NeedsUser(
                f"Your ssh agent or key refused to sign for {masked(url)} "
                f"({one_line(refused[0])}). Unlock it, or plug it in."
            ) from error
        remedies = (*_MAC_REMEDIES, *_REMEDIES) if sys.platform == "darwin" else _REMEDIES
        raise cannot_sync(url, cause, _remedy_in(remedies, cause) or RETRY) from error


def words_of(error: Exception) -> str:
    if isinstance(error, HangupException) and error.stderr_lines:
        return b"\n".join(error.stderr_lines).decode(errors="replace")
    return str(error) or type(error).__name__


def one_line(text: str) -> str:
    """A remote's words, made fit for a terminal and a log. Of many, the first and last stay."""
    text = re.sub(r"<[\w.]+ object at \w+>:? ?|\x1b\[[\d;]*[A-Za-z]", "", redact(masked(text)))
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    half = _MAX_WORDS_LENGTH // 2
    return line if len(line) <= _MAX_WORDS_LENGTH else f"{line[:half]} … {line[-half:]}"


def _remedy_in(remedies: Iterable[tuple[str, str]], words: str) -> str:
    return next((remedy for sign, remedy in remedies if re.search(sign, words, re.I)), "")

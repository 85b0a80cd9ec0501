"""Runs a command as if memd were not there, and keeps a copy of what it prints."""

import os
import select
import signal
import subprocess
import termios
from collections.abc import Callable, Sequence
from contextlib import suppress

_KEPT_BYTES = 16 * 2**20
_CHUNK = 2**16
_PATIENCE_SECONDS = 0.1


def relayed(command: Sequence[str], warn: Callable[[str], None]) -> tuple[int, str]:
    """The command's exit status, negative for a signal, and its output on both streams."""
    # Two streams that go to one place stay in order only if they share a channel.
    merged = os.path.sameopenfile(1, 2)
    targets = [1] if merged else [1, 2]
    channels = {target: _channel(target) for target in targets}
    try:
        process = subprocess.Popen(
            command, stdout=channels[1][1], stderr=channels[targets[-1]][1], close_fds=False
        )
    except OSError as error:
        is_missing = isinstance(error, FileNotFoundError)
        message = f"{command[0]}: {'command not found' if is_missing else error.strerror}"
        warn(message)
        return 127 if is_missing else 126, message
    finally:
        for _, theirs in channels.values():
            os.close(theirs)
    sources = {ours: target for target, (ours, _) in channels.items()}

    def forward(number: int, _frame: object) -> None:
        if number == signal.SIGWINCH:
            for ours, target in sources.items():
                _copy_size(target, ours)
        elif number not in (signal.SIGINT, signal.SIGQUIT) or not _is_in_foreground():
            process.send_signal(number)  # those two come from the keyboard, to both of us

    forwarded = signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP, signal.SIGWINCH
    handlers = {number: signal.signal(number, forward) for number in forwarded}
    output = _pump(sources, process)
    status = process.wait()
    for number, handler in handlers.items():
        signal.signal(number, handler)
    return status, output.decode(errors="replace")


def end_like(status: int) -> int:
    """A shell stops a loop only for a command that Ctrl-C really killed."""
    if status == -signal.SIGINT:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    return status if status >= 0 else 128 - status


def _channel(target: int) -> tuple[int, int]:
    """Our end and the command's. A terminal stays a terminal, with its colours and progress."""
    if not os.isatty(target):
        return os.pipe()
    ours, theirs = os.openpty()
    modes = termios.tcgetattr(theirs)
    modes[1] &= ~termios.OPOST  # the real terminal translates line ends
    termios.tcsetattr(theirs, termios.TCSANOW, modes)
    _copy_size(target, ours)
    return ours, theirs


def _copy_size(terminal: int, channel: int) -> None:
    with suppress(termios.error):
        termios.tcsetwinsize(channel, termios.tcgetwinsize(terminal))


def _is_in_foreground() -> bool:
    for descriptor in (0, 1, 2):
        with suppress(OSError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return False


def _pump(sources: dict[int, int], process: "subprocess.Popen[bytes]") -> bytearray:
    """Ends with the output, or with the command if it leaves a quiet child holding the channel."""
    kept = bytearray()
    unclosed = list(sources)
    while unclosed:
        has_ended = process.poll() is not None
        # kqueue and poll refuse macOS's terminals.
        ready, _, _ = select.select(unclosed, [], [], _PATIENCE_SECONDS)
        if has_ended and not ready:
            break
        for source in ready:
            chunk = _pass_on(source, sources[source])
            kept += chunk
            if not chunk:
                unclosed.remove(source)
                os.close(source)
        if len(kept) > 2 * _KEPT_BYTES:
            del kept[_KEPT_BYTES // 2 : -_KEPT_BYTES // 2]
    return kept


def _pass_on(source: int, target: int) -> bytes:
    """Empty once either side has closed. The command then learns of it as it would without us."""
    try:
        chunk = rest = os.read(source, _CHUNK)
        while rest:
            try:
                rest = rest[os.write(target, rest) :]
            except BlockingIOError:
                select.select([], [target], [])
    except OSError:
        return b""
    return chunk

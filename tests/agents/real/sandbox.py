"""Runs a program beside the mock model, in namespaces where it can reach nothing else.

The network is loopback alone, and whatever the program starts ends with it. memd's daemon stays
outside, since its socket is a file.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

from tests.agents.real.mock_model import MockModel

PORT = 8123
URL = f"http://127.0.0.1:{PORT}"
_UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
# Where the agents look for settings that hold for the whole machine.
_MACHINE_SETTINGS = ("claude-code", "codex", "gemini-cli", "github-copilot", "opencode")
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_SECONDS = 150


def obstacle():
    """Why this machine cannot make the namespaces, if so."""
    try:
        return subprocess.run([*_UNSHARE, "true"], capture_output=True, text=True).stderr.strip()
    except FileNotFoundError:
        return "there is no `unshare`"


def run(command, env, cwd, scripts):
    """Returns the program's output, and the requests that each script got."""
    job = {"command": command, "env": env, "cwd": str(cwd), "scripts": scripts}
    done = subprocess.run(
        [*_UNSHARE, sys.executable, "-m", __name__],
        input=json.dumps(job),
        env={"PATH": "/usr/bin:/bin"},
        cwd=Path(__file__).parents[3],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def _run_inside(command, env, cwd, scripts):
    with socket.socket() as link:
        fcntl.ioctl(link, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    for name in _MACHINE_SETTINGS:
        if Path("/etc", name).is_dir():
            subprocess.run(["mount", "-t", "tmpfs", "none", f"/etc/{name}"], check=True)
    model = MockModel(PORT, scripts)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    output = subprocess.run(
        command,
        env=env,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=sys.stderr,
        text=True,
        timeout=_SECONDS,
        process_group=0,  # as from a shell; the inherited one has no number in this namespace
    )
    print(output.stdout, file=sys.stderr)
    output.check_returncode()
    json.dump([output.stdout, model.requests], sys.stdout)


if __name__ == "__main__":
    _run_inside(**json.load(sys.stdin))

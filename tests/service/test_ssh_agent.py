import shutil
import subprocess
from contextlib import ExitStack

import pytest

from tests.harness import wait_until

pytestmark = pytest.mark.skipif(not shutil.which("ssh-agent"), reason="needs OpenSSH")


@pytest.fixture
def start_agent(root):
    key = root / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    with ExitStack() as stack:

        def start(socket, with_key):
            socket.parent.mkdir(parents=True, exist_ok=True)
            agent = subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL)
            stack.enter_context(agent)
            stack.callback(agent.terminate)
            wait_until(socket.exists)
            if with_key:
                env = {"SSH_AUTH_SOCK": str(socket), "HOME": str(root)}
                subprocess.run([shutil.which("ssh-add"), "-q", key], env=env, check=True)
            return agent

        yield start


def test_a_service_finds_the_agent_that_has_keys_and_follows_the_user_to_the_next(
    home, start_agent
):
    keyring, shells = home.root / "run/keyring/ssh", home.root / "tmp/ssh-abc/agent.12"
    start_agent(keyring, with_key=False)
    first = start_agent(shells, with_key=True)
    folders = {"XDG_RUNTIME_DIR": f"{home.root}/run", "TMPDIR": f"{home.root}/tmp"}
    home.env |= folders | {"MEMD_SERVICE": "1"}
    assert home.start().call("ssh.agent") == {"socket": str(shells), "keys": 1}

    first.terminate()
    first.wait()
    assert home.call("ssh.agent") == {"socket": str(keyring), "keys": 0}

    unusual = home.root / "vault/agent.sock"
    start_agent(unusual, with_key=True)
    home.run("doctor", env={"SSH_AUTH_SOCK": str(unusual)})
    assert home.call("ssh.agent") == {"socket": str(unusual), "keys": 1}


def test_sync_hands_the_agent_to_ssh(home, start_agent):
    socket, seen = home.root / "run/ssh-agent.socket", home.root / "seen"
    start_agent(socket, with_key=True)
    ssh = home.root / "ssh"
    ssh.write_text(f"#!/bin/sh\nssh-add -l > {seen}\nexit 255\n")
    ssh.chmod(0o755)
    home.env |= {"XDG_RUNTIME_DIR": str(socket.parent), "GIT_SSH_COMMAND": str(ssh)}
    sync = {"backend": "git", "remote": "git@example.invalid:memory.git"}
    home.configure(stores={"notes": {"path": home.notes, "sync": sync}}).start().client.sync()
    wait_until(lambda: "ED25519" in seen.read_text())

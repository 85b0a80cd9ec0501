"""A real Gitea, offline and on loopback. MEMD_TEST_GITEA names the program, or else the PATH."""

import itertools
import os
import pwd
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
import urllib3

from tests.harness import put
from tests.sync.servers import basic, free_port, listens, new_key, running

# Read before any test clears memd's variables.
PROGRAM = os.environ.get("MEMD_TEST_GITEA") or shutil.which("gitea")
OWNER, _PASSWORD = "acme", "only-for-tests"

_SETTINGS = """\
RUN_USER = {user}
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {http_port}
ROOT_URL = http://127.0.0.1:{http_port}/
OFFLINE_MODE = true
START_SSH_SERVER = true
BUILTIN_SSH_SERVER_USER = git
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = {ssh_port}
SSH_SERVER_HOST_KEYS = {folder}/host
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[actions]
ENABLED = false
[mirror]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
"""


class Gitea:
    """Its one user, `OWNER`, owns every repository."""

    def __init__(self, http_port, ssh_port, host_key):
        self.host = f"127.0.0.1:{http_port}"
        self._ssh_port, self._host_key = ssh_port, host_key
        self._names = (f"n{number}" for number in itertools.count())

    def api(self, path, **body):
        """POSTs a `body`, if there is one."""
        reply = urllib3.request(
            "POST" if body else "GET",
            f"http://{self.host}/api/v1/{path}",
            json=body or None,
            headers={"Authorization": basic(OWNER, _PASSWORD)},
            timeout=60,
        )
        assert reply.status < 300, reply.data
        return reply.json()

    def new_repository(self):
        """A private one with a README on `main`. Returns it as OWNER/NAME."""
        made = self.api(
            "user/repos",
            name=next(self._names),
            private=True,
            auto_init=True,
            default_branch="main",
        )
        return made["full_name"]

    def url(self, repository, over):
        server = f"git@127.0.0.1:{self._ssh_port}" if over == "ssh" else self.host
        return f"{over}://{server}/{repository}.git"

    def token(self, may_write=True):
        scopes = ["write:repository" if may_write else "read:repository"]
        return self.api(f"users/{OWNER}/tokens", name=next(self._names), scopes=scopes)["sha1"]

    def admit(self, home, repository, over, may_write=True):
        """Gives the user of this home folder a token or a key, and git's settings for it."""
        if over == "ssh":
            key = new_key(home / "key")
            self.api(
                f"repos/{repository}/keys",
                title=next(self._names),
                key=key,
                read_only=not may_write,
            )
            put(home / "known", f"[127.0.0.1]:{self._ssh_port} {self._host_key}")
            put(home / "ssh", f"IdentityFile {home}/key\nUserKnownHostsFile {home}/known\n")
            settings = f"[core]\nsshCommand = ssh -F {home}/ssh\n"
        else:
            put(home / ".git-credentials", f"http://{OWNER}:{self.token(may_write)}@{self.host}\n")
            settings = "[credential]\nhelper = store\n"
        with open(home / ".gitconfig", "a") as file:
            file.write(settings)


@contextmanager
def gitea_server():
    if not PROGRAM:
        pytest.skip("needs Gitea")
    # It refuses to run as root.
    user = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
    with tempfile.TemporaryDirectory(
        prefix="gitea-", dir="/tmp", ignore_cleanup_errors=True
    ) as name:
        folder, ports = Path(name), {"http_port": free_port(), "ssh_port": free_port()}
        host_key = new_key(folder / "host")
        settings = put(
            folder / "app.ini", _SETTINGS.format(user=user.pw_name, folder=folder, **ports)
        )
        options = {
            "cwd": folder,
            "env": {"HOME": name, "USER": user.pw_name, "PATH": os.environ["PATH"]},
        }
        if os.getuid() == 0:
            options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            for path in (folder, *folder.iterdir()):
                os.chown(path, user.pw_uid, user.pw_gid)
        program = [PROGRAM, "--config", settings]
        owner = ["--username", OWNER, "--password", _PASSWORD, "--email", "acme@example.com"]
        for step in (
            ["migrate"],
            ["admin", "user", "create", *owner, "--must-change-password=false"],
        ):
            done = subprocess.run([*program, *step], capture_output=True, text=True, **options)
            assert done.returncode == 0, done.stdout + done.stderr
        with running([*program, "web"], lambda: all(map(listens, ports.values())), **options):
            yield Gitea(**ports, host_key=host_key)

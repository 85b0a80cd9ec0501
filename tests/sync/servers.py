"""Real git servers on loopback, for the repositories in one folder."""

import base64
import getpass
import os
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.harness import put, wait_until

USER, PASSWORD = "ana", "s3cr:t w@rd"


@contextmanager
def http_server(folder):
    """`git http-backend` behind a password. Yields its host and port."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.body()
            login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
            if self.headers["Authorization"] != f"Basic {login}":
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="git"')
                self.end_headers()
                return
            path, _, query = self.path.partition("?")
            request = {
                "GIT_PROJECT_ROOT": str(folder),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers["Git-Protocol"] or "",
                "REMOTE_USER": USER,
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers["Content-Type"] or "",
            }
            reply = subprocess.run(
                ["git", "http-backend"], input=body, env=os.environ | request, capture_output=True
            ).stdout
            head = reply.partition(b"\r\n\r\n")[0]
            status = head[8:11] if head.startswith(b"Status: ") else b"200"
            self.wfile.write(b"HTTP/1.0 %s Done\r\n%s" % (status, reply))

        def body(self):
            if self.headers["Transfer-Encoding"] != "chunked":
                return self.rfile.read(int(self.headers["Content-Length"] or 0))
            chunks = []
            while size := int(self.rfile.readline(), 16):
                chunks.append(self.rfile.read(size + 2)[:-2])
            self.rfile.readline()
            return b"".join(chunks)

        def log_message(self, *_):
            pass

        do_GET = do_POST = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def git_daemon(folder):
    port = _free_port()
    core = subprocess.check_output(["git", "--exec-path"], text=True).strip()
    options = ["--export-all", "--enable=receive-pack", "--listen=127.0.0.1", f"--port={port}"]
    with _running(
        [f"{core}/git-daemon", f"--base-path={folder}", *options], lambda: _listens(port)
    ):
        yield f"git://127.0.0.1:{port}"


@contextmanager
def sshd(folder):
    """OpenSSH, for the key `folder/key`. `folder/config` calls it `forge`, and names no key."""
    program = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("needs OpenSSH's server")
    folder.mkdir()
    for key in ("host", "key"):
        command = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key]
        subprocess.run(command, check=True)
    port = _free_port()
    server = (
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {folder}/key.pub\nPermitUserRC no\nSetEnv HOME={folder}\n"
        "AcceptEnv GIT_PROTOCOL\nKexAlgorithms curve25519-sha256\n"
    )
    client = (
        f"Host forge\nHostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\n"
        f"IdentityFile none\nUserKnownHostsFile {folder}/known\nGlobalKnownHostsFile /dev/null\n"
    )
    put(folder / "config", client)
    put(folder / "known", f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    if os.getuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # as root, it insists on this empty folder
    command = [program, "-D", "-f", put(folder / "server", server)]
    with _running(command, lambda: _listens(port)):
        yield


@contextmanager
def ssh_agent(path, key):
    with _running(["ssh-agent", "-D", "-a", path], path.exists):
        environment = os.environ | {"SSH_AUTH_SOCK": str(path)}
        subprocess.run(["ssh-add", "-q", key], env=environment, check=True)
        yield


@contextmanager
def _running(command, is_ready):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(is_ready)
            yield
        finally:
            process.terminate()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False

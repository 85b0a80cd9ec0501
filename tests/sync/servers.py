"""Real git servers on loopback, for the repositories in one folder."""

import base64
import getpass
import os
import shutil
import signal
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import quote

import pytest

from tests.harness import put, wait_until

USER, PASSWORD = "ana", "s3cr:t w@rd"
LOGIN = f"{USER}:{quote(PASSWORD, safe='')}"
UNAUTHORIZED = (401, {"WWW-Authenticate": 'Basic realm="git"'}, "")


def basic(user=USER, password=PASSWORD):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def password_gate(request):
    return None if request.headers["Authorization"] == basic() else UNAUTHORIZED


def open_gate(request):
    return None


@contextmanager
def http_server(folder, gate=password_gate, tls=None):
    """`git http-backend`, by default behind a password. Yields its host and port.

    The `gate` sees each request first, and may answer it with a status, headers and a body.
    """

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.body()
            if own := gate(self):
                status, headers, page = own
                self.send_response(status)
                for name, value in (headers | {"Content-Length": len(page.encode())}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(page.encode())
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
            head, _, page = reply.partition(b"\r\n\r\n")
            status = head[8:11] if head.startswith(b"Status: ") else b"200"
            self.wfile.write(
                b"HTTP/1.0 %s Done\r\nContent-Length: %d\r\n%s" % (status, len(page), reply)
            )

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

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    with serving(server) as port:
        yield f"127.0.0.1:{port}"


@contextmanager
def serving(server):
    server.daemon_threads = True
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


@contextmanager
def git_daemon(folder):
    port = free_port()
    core = subprocess.check_output(["git", "--exec-path"], text=True).strip()
    options = ["--export-all", "--enable=receive-pack", "--listen=127.0.0.1", f"--port={port}"]
    with running([f"{core}/git-daemon", f"--base-path={folder}", *options], lambda: listens(port)):
        yield f"git://127.0.0.1:{port}"


@contextmanager
def sshd(folder):
    """OpenSSH, for the key `folder/key`. `folder/config` calls it `forge`, and names no key.

    Yields a list with a process for each connection so far. All of them end with the server.
    """
    program = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("needs OpenSSH's server")
    folder.mkdir()
    new_key(folder / "host"), new_key(folder / "key")
    settings = (
        f"HostKey {folder}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {folder}/key.pub\nPermitUserRC no\nSetEnv HOME={folder}\n"
        "AcceptEnv GIT_PROTOCOL\nKexAlgorithms curve25519-sha256\n"
    )
    if os.getuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # as root, it insists on this empty folder
    command = [program, "-i", "-f", put(folder / "server", settings)]
    connections, sockets = [], []

    class Handler(BaseRequestHandler):
        def handle(self):
            line = self.request
            line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            sockets.append(line)
            with subprocess.Popen(
                command, stdin=line, stdout=line, stderr=subprocess.DEVNULL, start_new_session=True
            ) as process:
                connections.append(process)

    with serving(ThreadingTCPServer(("127.0.0.1", 0), Handler)) as port:
        client = (
            f"Host forge\nHostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\n"
            f"IdentityFile none\nUserKnownHostsFile {folder}/known\n"
            "GlobalKnownHostsFile /dev/null\n"
        )
        put(folder / "config", client)
        put(folder / "known", f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
        try:
            yield connections
        finally:
            for line in sockets:
                with suppress(OSError):
                    line.shutdown(socket.SHUT_RDWR)


def new_key(path, passphrase=""):
    """Returns its public half."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", path], check=True)
    return path.with_suffix(".pub").read_text()


@contextmanager
def ssh_agent(path, key, consent=None):
    """With `consent`, a program, it asks that before each use of the key."""
    asking = {"SSH_ASKPASS": str(consent), "SSH_ASKPASS_REQUIRE": "force"} if consent else {}
    with running(["ssh-agent", "-D", "-a", path], path.exists, env=os.environ | asking):
        environment = os.environ | {"SSH_AUTH_SOCK": str(path)}
        subprocess.run(["ssh-add", "-qc" if consent else "-q", key], env=environment, check=True)
        yield


@contextmanager
def running(command, is_ready, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, start_new_session=True, **quiet, **options) as process:
        try:
            wait_until(is_ready)
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False

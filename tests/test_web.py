import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memd.errors import Unavailable
from memd.search.endpoint import post
from memd.transfer.fetching import fetch


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        logins = self.headers["Authorization"], self.headers["Proxy-Authorization"]
        self.server.asked.append((self.command, self.path, *logins))
        self.send_response(self.server.status)
        self.send_header("Location", self.server.location)
        self.end_headers()
        self.wfile.write(b"[1]")

    do_POST = do_CONNECT = do_GET


@pytest.fixture
def serve(monkeypatch):
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.setenv(name, "")
    with ExitStack() as stack:

        def start(status=200, location="", tls=None):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            server.status, server.location, server.asked = status, location, []
            server.host = f"127.0.0.1:{server.server_port}"
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


def test_each_address_takes_its_own_way_past_a_proxy(serve, monkeypatch):
    direct, behind = serve(), serve()
    proxy = serve(302, f"http://{direct.host}/b")
    monkeypatch.setenv("http_proxy", f"me:p%77@{proxy.host}")
    monkeypatch.setenv("no_proxy", direct.host)
    assert fetch(f"http://{behind.host}/a", 30).data == b"[1]"
    assert proxy.asked == [("GET", f"http://{behind.host}/a", None, "Basic bWU6cHc=")]
    assert (direct.asked, behind.asked) == ([("GET", "/b", None, None)], [])


def test_a_proxy_that_refuses_a_tunnel_is_named_without_its_password(serve, monkeypatch):
    proxy, behind = serve(407), serve()
    monkeypatch.setenv("https_proxy", f"http://me:hunter2@{proxy.host}")
    with pytest.raises(Unavailable, match="407") as failure:
        fetch(f"https://{behind.host}/", 30)
    assert proxy.asked[0][:2] == ("CONNECT", behind.host)
    assert "hunter2" not in str(failure.value)


def test_the_key_follows_no_redirect(serve, monkeypatch):
    monkeypatch.setenv("KEY", "k")
    second = serve()
    first = serve(302, f"http://{second.host}/b")
    assert post(f"http://{first.host}", "/a", {}, "KEY", 30) == [1]
    assert first.asked + second.asked == [
        ("POST", "/a", "Bearer k", None),
        ("GET", "/b", None, None),
    ]
    first.status = 307
    with pytest.raises(Unavailable, match="307"):
        post(f"http://{first.host}", "/a", {}, "KEY", 30)


def test_an_error_names_its_cause_and_no_secret(serve, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2\n")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for url, key, cause in [
            (f"http://127.0.0.1:{deaf.getsockname()[1]}/hunter2", None, "Connection refused"),
            (f"http://{serve().host}", "KEY", "Invalid header value"),
            ("http://me:hunter2@127.0.0.1:port", None, "endpoint failed"),
        ]:
            with pytest.raises(Unavailable, match=cause) as failure:
                post(url, "/a", {}, key, 30)
            assert "hunter2" not in str(failure.value)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_a_certificate_counts_once_the_environment_trusts_it(serve, root, monkeypatch):
    key, certificate = root / "key.pem", root / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    url = f"https://{serve(tls=tls).host}/"
    with pytest.raises(Unavailable, match="certificate verify failed"):
        fetch(url, 30)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert fetch(url, 30).data == b"[1]"

"""A proxy on loopback that speaks HTTP and SOCKS, and reaches nothing but loopback."""

import base64
import select
import socket
import ssl
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

from tests.sync.servers import serving


class _Handler(StreamRequestHandler):
    rbufsize = 0  # what follows the greeting is for the other end
    opening = b""

    def handle(self):
        with suppress(OSError):
            first = self.take(1)
            greet = {b"\4": self.socks4, b"\5": self.socks5}.get(first)
            if port := greet() if greet else self.http(first):
                self.relay(port)

    def take(self, count):
        data = b""
        while len(data) < count and (more := self.rfile.read(count - len(data))):
            data += more
        return data

    def counted(self):
        return self.take(self.take(1)[0])

    def socks4(self):
        port = int.from_bytes(self.take(7)[1:3])
        while self.take(1) not in b"\0":
            pass
        self.wfile.write(b"\0\x5a" + bytes(6))
        self.server.uses.append("socks4")
        return port

    def socks5(self):
        self.counted()
        self.wfile.write(b"\5\2" if self.server.login else b"\5\0")
        if self.server.login:
            self.take(1)
            is_right = b":".join([self.counted(), self.counted()]) == self.server.login
            self.wfile.write(b"\1\0" if is_right else b"\1\1")
            if not is_right:
                return None
        kind = self.take(4)[3]
        self.counted() if kind == 3 else self.take(4 if kind == 1 else 16)
        port = int.from_bytes(self.take(2))
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        self.server.uses.append("socks5 by name" if kind == 3 else "socks5")
        return port

    def http(self, first):
        method, target, version = (first + self.rfile.readline()).decode().split()
        headers = b"".join(iter(lambda: self.rfile.readline().removeprefix(b"\r\n"), b""))
        if self.server.login and base64.b64encode(self.server.login) not in headers:
            challenge = b"Proxy-Authenticate: Basic realm=x\r\nConnection: close"
            self.wfile.write(b"HTTP/1.1 407 Who\r\n%s\r\nContent-Length: 0\r\n\r\n" % challenge)
            return None
        self.server.uses.append("http")
        if method == "CONNECT":
            self.wfile.write(b"HTTP/1.0 200 Go on\r\n\r\n")
            return int(target.rpartition(":")[2])
        address = urlsplit(target)
        path = target.partition(address.netloc)[2]
        self.opening = f"{method} {path} {version}\r\n".encode() + headers + b"\r\n"
        return address.port

    def relay(self, port):
        with socket.create_connection(("127.0.0.1", port)) as far:
            far.sendall(self.opening)
            other = {far: self.request, self.request: far}
            while True:
                is_pending = isinstance(self.request, ssl.SSLSocket) and self.request.pending()
                end = self.request if is_pending else select.select(list(other), [], [])[0][0]
                if not (data := end.recv(2**16)):
                    return
                other[end].sendall(data)


@contextmanager
def proxy(login=None, tls=None):
    """Yields its host and port, and a list that gets the protocol of each use."""
    server = ThreadingTCPServer(("127.0.0.1", 0), _Handler)
    server.login, server.uses = login, []
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    with serving(server) as port:
        yield f"127.0.0.1:{port}", server.uses

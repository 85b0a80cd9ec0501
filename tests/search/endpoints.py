"""An OpenAI-compatible endpoint on loopback, whose vectors are bags of words."""

import json
import threading
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Endpoint(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.texts, self.chats, self.keys = [], [], set()
        self.broken = False
        self.width = 256
        self.rejections = {}  # a word, and the status and body for a request that has it
        self.slow_word = None  # a request that has it waits for `gate`
        self.gate = threading.Event()

    def has_had(self, word):
        return sum(word in text for text in self.texts)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.keys.add(self.headers["Authorization"])
        if server.broken:
            return self.send_error(503)
        if self.path == "/v1/chat/completions":
            server.chats.append(request)
            return self.reply(200, {"choices": [{"message": {"content": "#Food, invented"}}]})
        server.texts += request["input"]
        asked = " ".join(request["input"])
        if server.slow_word and server.slow_word in asked:
            server.gate.wait(30)
        for word, rejection in server.rejections.items():
            if word in asked:
                return self.reply(*rejection)
        return self.reply(200, {"data": [{"embedding": self.bag(t)} for t in request["input"]]})

    def reply(self, status, body):
        with suppress(ConnectionError):  # memd has stopped waiting
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def bag(self, text):
        places = {zlib.crc32(word.encode()) % self.server.width for word in text.lower().split()}
        return [float(place in places) for place in range(self.server.width)]

    def log_message(self, *_):
        pass

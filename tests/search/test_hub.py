"""Which revision of a model is fetched and used, with a mirror on loopback as the hub."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from memd.config import SearchConfig
from memd.errors import Unavailable
from memd.search.hub import cached_folder, download

DEFAULT = SearchConfig().model
PINNED, NEWER = "751bff37182d3f1213fa05d7196b954e230abad9", "b" * 40


class Mirror(BaseHTTPRequestHandler):
    """Each file holds its own name and its commit."""

    def do_HEAD(self):
        revision, _, file = self.path.partition("/resolve/")[2].partition("/")
        commit = self.server.commits.get(revision)
        body = f"{file} {commit}".encode()
        if not commit:
            status, headers = self.server.refusal
        elif file in ("tokenizer.json", "model.onnx"):
            status, headers = 200, {"X-Repo-Commit": commit, "ETag": hashlib.sha1(body).hexdigest()}
        else:
            status, headers = 404, {"X-Error-Code": "EntryNotFound"}
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(root, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.commits = {"main": NEWER, PINNED: PINNED}
        url = f"http://127.0.0.1:{server.server_port}"
        # The library has read HF_ENDPOINT and HF_HOME into these when it was imported.
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(root / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def fetched(name):
    """The commit of what is downloaded, and is found in the cache from then on."""
    folder = download(name, ("quantised.onnx", "model.onnx"), lambda _: None)
    assert cached_folder(name) == folder
    assert (folder / "model.onnx").read_text() == f"model.onnx {folder.name}"
    return folder.name


def test_the_default_model_is_pinned_and_others_follow_main(mirror):
    assert not cached_folder(DEFAULT).exists()
    assert (fetched(DEFAULT), fetched("acme/other")) == (PINNED, NEWER)


@pytest.mark.parametrize("headers", [{"X-Error-Code": "RevisionNotFound"}, {}])
def test_a_mirror_without_the_revision_gives_its_own_until_that_is_fetched(mirror, headers):
    mirror.commits, mirror.refusal = {"main": NEWER}, (404, headers)
    assert fetched(DEFAULT) == NEWER
    mirror.commits[PINNED] = PINNED
    assert fetched(DEFAULT) == PINNED


def test_no_other_failure_gives_up_the_pin(mirror):
    mirror.commits, mirror.refusal = {"main": NEWER}, (403, {})
    with pytest.raises(OSError):
        fetched(DEFAULT)
    assert not cached_folder(DEFAULT).exists()


def test_a_model_without_the_file_is_named(mirror):
    with pytest.raises(Unavailable, match=r"has no file other\.onnx"):
        download(DEFAULT, ("other.onnx",), lambda _: None)

import gzip
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memd.errors import InvalidInput, Refused, TooLarge, Unavailable
from memd.transfer.converting import converted
from memd.transfer.fetching import MAX_BYTES, Document, fetch
from tests.harness import put

PAGE = """<!doctype html><title>Retry guide</title><script>track()</script>
<nav>Menu</nav><main><h1>Retries</h1><p>Set max_tries; see <a href="more.html">more</a>.
<pre><code class="language-sh">run --again</code></pre></main><footer>Imprint</footer>"""
HTML = {"Content-Type": "text/html"}


def drip():
    for _ in range(100):
        time.sleep(0.05)
        yield b"x"


@pytest.fixture
def site(monkeypatch):
    """A server on loopback. `pages` holds a status, headers and the body's parts by path."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.logins.append(self.headers["Authorization"])
            status, headers, parts = server.pages.get(self.path, (404, {}, []))
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            with suppress(OSError):
                for part in parts:
                    self.wfile.write(part)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.logins = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_page_becomes_a_record_and_ingesting_again_updates_it(site, memd):
    url = f"{site.url}/docs/retry.html"
    site.pages["/docs/retry.html"] = (200, HTML, [PAGE.encode()])
    entry = memd.json("ingest", url, "--store", "notes")
    assert (entry["tags"], entry["description"]) == (["external"], "Retry guide")
    assert memd.client.get(entry["id"])["body"] == (
        f"# Retries\n\nSet max_tries; see [more]({site.url}/docs/more.html).\n\n"
        "```sh\nrun --again\n```\n"
    )
    assert memd.files("max_tries", where={"source": url}) == [entry["file"]]

    saved = memd.notes / entry["file"]
    text = saved.read_text()
    assert f'ingested: "{time.gmtime().tm_year}-' in text
    mine = "tags: [external, http]  # mine\npriority: 5\n"
    put(memd.notes / "moved.md", text.replace("tags: [external]\n", mine))
    saved.unlink()
    memd.settle()
    site.pages["/docs/retry.html"] = (200, HTML, [b"<title>New title</title>Walrus"])
    assert memd.ok("ingest", f"{url}#part", "--store", "notes") == "Updated notes:moved\n"
    (record,) = memd.client.list()["entries"]
    assert record["description"] == "New title"
    assert mine in (memd.notes / "moved.md").read_text()
    assert memd.files("walrus") == ["moved.md"]

    site.pages["/docs/retry.html"] = (200, HTML, [b"<script>app()</script>"])
    assert "holds no text" in memd.run("ingest", url, "--store", "notes").stderr
    assert memd.files("walrus") == ["moved.md"]


def test_files_keep_their_text_and_never_take_anothers_record(memd):
    one = put(memd.root / "a/guide.md", "---\ntitle: Mine\nprivate: true\n---\n*Keep* <b>it</b>\n")
    other = put(memd.root / "b/guide.md", "Café rules\r\n".encode("utf-16"))
    first, second = (memd.json("ingest", file) for file in (one, other))
    assert memd.client.get(first["id"])["body"] == "*Keep* <b>it</b>\n"
    assert memd.client.get(second["id"])["body"] == "Café rules\n"
    assert (first["description"], second["description"]) == ("Mine", "Café rules")
    assert memd.files("keep", where={"private": True}) == [first["file"]]

    saved = memd.dir / "brain" / second["file"]
    put(saved, saved.read_text().replace("description: Café rules", "description: My words"))
    assert memd.json("ingest", other)["description"] == "My words"

    third = put(memd.root / "c.txt", "Third")
    assert "Choose another name" in memd.run("ingest", third, "--name", first["name"]).stderr
    assert "does not exist" in memd.run("ingest", "absent.md").stderr


@pytest.mark.parametrize(
    ("page", "error", "cause"),
    [
        ((404, {}, []), Unavailable, "404"),
        ((200, {}, [b"x" * (MAX_BYTES + 1)]), TooLarge, "5 MiB"),
        ((200, {"Content-Encoding": "gzip"}, [gzip.compress(b"x" * 2 * MAX_BYTES)]), TooLarge, "5"),
        ((200, {"Content-Length": "99"}, [b"half"]), Unavailable, "before the end"),
        ((200, {"Content-Encoding": "gzip"}, [gzip.compress(b"half")[:-9]]), Unavailable, "ended"),
        ((302, {"Location": "/"}, []), Unavailable, "too many redirects"),
    ],
)
def test_a_bad_answer_is_a_clear_error(site, page, error, cause):
    site.pages["/"] = page
    with pytest.raises(error, match=cause):
        fetch(site.url, 30)


def test_the_time_limit_covers_a_server_that_drips(site):
    site.pages["/"] = (200, {}, drip())
    with pytest.raises(Unavailable, match="took over"):
        fetch(site.url, 0.3)


def test_only_web_addresses_are_fetched(site, root):
    with pytest.raises(InvalidInput):
        fetch(put(root / "a.txt", "text").as_uri(), 30)
    site.pages["/"] = (302, {"Location": site.url.replace("http", "ftp")}, [])
    with pytest.raises(Refused):
        fetch(site.url, 30)


def test_a_password_is_used_but_neither_kept_nor_passed_on(site):
    site.pages["/"] = (302, {"Location": "/caf%C3%A9"}, [])
    site.pages["/caf%C3%A9"] = (200, {"Content-Encoding": "gzip"}, [gzip.compress(b"text")])
    document = fetch(site.url.replace("//", "//me:pw@"), 30)
    assert (document.source, document.data) == (f"{site.url}/", b"text")
    assert site.logins == ["Basic bWU6cHc=", None]
    assert fetch(f"{site.url}/café", 30).data == b"text"


@pytest.mark.parametrize(
    ("document", "text"),
    [
        (Document("a", "<p>привет".encode("koi8-r"), "text/html; charset=koi8-r"), "привет"),
        (Document("a", "привет".encode("koi8-r"), 'TEXT/plain;charset="KOI8-R"'), "привет"),
        (Document("a", "<p>café".encode("utf-8-sig"), "text/html; charset=latin1"), "café"),
        (Document("a", "<meta charset=koi8-r>é".encode(), "text/html; charset=utf8"), "é"),
        (Document("a", b"<meta charset=koi8-r>\xd1", "text/html; charset=unheard-of"), "я"),
        (Document("a", "<p>“café”".encode("cp1252"), "text/html; charset=iso-8859-1"), "“café”"),
        (Document("a.html", "<meta charset=utf-16>café".encode()), "café"),
        (Document("a.html", "<!-- <meta charset=koi8-r> -->£5".encode("cp1252")), "£5"),
        (Document("a.md", "<meta charset=koi8-r>é".encode()), "<meta charset=koi8-r>é"),
        (Document("a.html", "<meta charset=unheard-of>café".encode("cp1252")), "café"),
        (Document("a", b"<!-- x --><html><b>bold"), "**bold**"),
        (Document("a.html", b"<b>as is</b>", "text/plain"), "<b>as is</b>"),
        (Document("a.html", b"<div>" * 2000 + b"deep"), "deep"),
    ],
)
def test_documents_as_they_really_come(document, text):
    assert converted(document)[1] == text


@pytest.mark.parametrize(
    ("label", "data", "text"),
    [
        ("Shift_JIS", "①髙～".encode("cp932"), "①髙～"),
        ("EUC-JP", b"\xad\xa1\xc6\xfc", "①日"),
        ("ISO-2022-JP", "日本".encode("iso2022_jp"), "日本"),
        ("GB2312", "镕😀".encode("gb18030") + b"\x80", "镕😀€"),
        ("EUC-KR", "똠방".encode("cp949"), "똠방"),
        ("Big5", "碁嘅".encode("big5hkscs") + b"\xa3\xe1", "碁嘅€"),
        ("us-ascii", b"\x93caf\xe9\x94", "“café”"),
        ("x-cp1251", "да".encode("cp1251"), "да"),
    ],
)
def test_a_charset_means_what_it_means_to_a_browser(label, data, text):
    meta = f'<meta http-equiv="Content-Type" content="text/html; charset={label}">'
    assert converted(Document("a.html", meta.encode() + data))[1] == text


def test_a_wrong_charset_is_named(memd):
    page = put(memd.root / "a.html", b"<meta charset=utf-8>caf\xe9 au lait")
    assert "not in the charset it declares" in memd.run("ingest", page).stderr


@pytest.mark.parametrize("data", [b"%PDF-1.7 text", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1"])
def test_other_formats_are_refused(data):
    with pytest.raises(InvalidInput, match="not HTML, markdown or text"):
        converted(Document("a", data))

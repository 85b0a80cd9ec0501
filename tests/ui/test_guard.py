"""Only whoever started the page gets in."""

import http.client
import re
import shlex
import signal
import stat
import subprocess
import sys
from urllib.parse import urlencode, urlsplit

import pytest

from memd.ui.routes import ACTIONS, SCREENS
from tests.harness import MEMD, put, wait_until
from tests.ui.pages import served


class Page:
    def __init__(self, address):
        self.url = urlsplit(address)
        self.origin = f"http://{self.url.netloc}"

    def ask(self, target, form=None, method=None, **headers):
        """A target that starts with a slash has no secret."""
        link = http.client.HTTPConnection(self.url.netloc, timeout=60)
        path = target if target.startswith("/") else self.url.path + target
        link.request(method or ("POST" if form else "GET"), path, urlencode(form or {}), headers)
        reply = link.getresponse()
        reply.text = reply.read().decode()
        link.close()
        return reply


@pytest.fixture
def page(memd):
    put(memd.notes / "a.md", "walrus\n")
    with served(memd.settle()) as ui:
        yield Page(ui.address)


def test_every_address_needs_the_whole_secret(page):
    assert page.url.hostname == "127.0.0.1" and "walrus" in page.ask("record?id=notes:a").text
    secret = page.url.path.strip("/")
    for prefix in ("/", f"/{secret[:-1]}/", f"/{secret}x/", f"/x/{secret}/", "/%C3%A9/"):
        for screen in (*SCREENS, "static/base.css"):
            reply = page.ask(f"{prefix}{screen}?id=notes:a")
            assert reply.status == 403 and secret not in reply.text and "walrus" not in reply.text
    for action in ACTIONS:
        assert page.ask(f"/{action}", {"id": "notes:a"}, Origin=page.origin).status == 403


def test_no_answer_has_a_cookie_or_the_secret_or_lacks_the_policy(page):
    for target in ("", "records", "record?id=notes:b", "nowhere", "static/page.js", "/"):
        reply = page.ask(target)
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert reply.headers["Cache-Control"] == "no-store"
        assert not [name for name in reply.headers if re.search("cookie|access-", name, re.I)]
        assert page.url.path not in reply.text


def test_another_host_or_origin_is_refused_even_with_the_secret(page, memd):
    port, forget = page.url.port, {"id": "notes:a"}
    for host in (f"other.example:{port}", "127.0.0.1", f"127.0.0.1:{port + 1}"):
        assert page.ask("records", Host=host).status == 421
    for origin in ("null", f"http://127.0.0.1:{port + 1}", "http://other.example"):
        assert page.ask("records", Origin=origin).status == 403
        assert page.ask("forget", forget, Origin=origin).status == 403
        assert page.ask("forget", method="OPTIONS", Origin=origin).status == 403
    assert page.ask("forget", forget).status == 403 and memd.files("walrus")
    assert page.ask("forget", forget, Origin=page.origin).status == 303
    assert not memd.files("walrus")


def test_a_get_changes_nothing(page, memd):
    revision = memd.client.get("notes:a")["revision"]
    fields = {"id": "notes:a", "text": "heron", "revision": revision, "verdict": "wrong"}
    before = sorted(memd.notes.rglob("*"))
    for action in ACTIONS:
        status = page.ask(f"{action}?{urlencode(fields)}").status
        assert status == 405 or action in SCREENS
    assert sorted(memd.notes.rglob("*")) == before
    assert (memd.notes / "a.md").read_text() == "walrus\n"


def test_an_action_never_leads_off_the_page(page):
    for back in ("//other.example/", "http://other.example", "../", "records\r\nX: y"):
        form = {"id": "notes:a", "verdict": "helpful", "back": back}
        assert page.ask("feedback", form, Origin=page.origin).headers["Location"][:3] == "./?"


def test_bad_input_is_answered_with_a_cause(page):
    odd = dict.fromkeys(["id", "rev", "copy", "in", "store", "most", "page", "folder"], "../\0é")
    for fields in ({"q": "x"}, odd | {"prompt": "x"}, odd | {"id": "notes:../../x", "in": ""}):
        for screen in SCREENS:
            assert page.ask(f"{screen}?{urlencode(fields)}").status in (200, 404, 409), screen
        for action in ACTIONS:
            reply = page.ask(action, fields, Origin=page.origin)
            assert reply.status in (200, 303, 404, 409), action


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_the_browser_is_opened_without_the_secret_in_its_arguments(home, ending):
    script = f"import sys; open({str(home.root / 'opened')!r}, 'w').write(sys.argv[1])"
    env = home.env | {"BROWSER": f"{shlex.join([sys.executable, '-c', script])} %s"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([MEMD, "ui"], env=env, cwd=home.root, **pipes) as ui:
        try:
            address, opened = ui.stdout.readline().strip(), home.root / "opened"
            argument = wait_until(lambda: opened.exists() and opened.read_text())
            [door] = home.root.glob("*.html")
            assert argument == door.as_uri() and address in door.read_text()
            assert stat.S_IMODE(door.stat().st_mode) == 0o600
            if ending == signal.SIGINT:
                assert Page(address).ask("").status == 200 and not door.exists()
        finally:
            ui.send_signal(ending)
        assert "Traceback" not in ui.communicate()[1]
    assert ui.returncode == 0 and not door.exists()

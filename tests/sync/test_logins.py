"""Which login goes to an http remote, and what memd makes of each answer."""

import math
import subprocess
import sys
import time
from email.utils import formatdate
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memd.sync.git import credentials, settings
from memd.sync.git.failures import READING_GOES_ON, RemoteError, explained, refusal_of
from memd.sync.git.remote import Remote
from tests.harness import git, put, repository, wait_until
from tests.sync.members import TOKEN
from tests.sync.reaching import (
    error_of,
    failure_at,
    is_running,
    outcome_of,
    plain_home,
    script,
    tip_at,
)
from tests.sync.servers import (
    LOGIN,
    PASSWORD,
    UNAUTHORIZED,
    USER,
    basic,
    git_daemon,
    http_server,
    open_gate,
    password_gate,
    serving,
)

WAITING_HELPER = "echo $$ >>~/pids; sleep 600 & echo $! >>~/pids; wait"


@pytest.fixture(autouse=True)
def home(root, monkeypatch):
    return plain_home(root, monkeypatch)


class Host:
    """A server that notes the login of each request, and whose `gate` a test may change."""

    def __init__(self):
        self.gate, self.logins = password_gate, []

    def __call__(self, request):
        self.logins.append(request.headers["Authorization"])
        return self.gate(request)


@pytest.fixture
def host(team):
    host = Host()
    with http_server(team.root, host) as host.name:
        host.url = f"http://{host.name}/remote.git"
        yield host


def helper_with(home, password, section="credential"):
    script(home / "helper", f'echo >>~/calls; echo username={USER}; echo "password={password}"')
    put(home / ".gitconfig", f"[{section}]\nhelper = !~/helper\n")


def only_reading_for(password):
    def gate(request):
        if request.headers["Authorization"] != basic(USER, password):
            return password_gate(request)
        return (403, {}, "This token may only read.") if "receive-pack" in request.path else None

    return gate


def test_a_poll_is_two_requests_that_both_carry_the_login(team, home, host):
    helper_with(home, PASSWORD)
    member = team.join(host.url)
    member.put("a.md", "a\n"), member.sync()
    host.logins.clear()
    member.sync()
    assert host.logins == [basic()] * 2 and (home / "calls").read_text() == "\n"


@pytest.mark.parametrize("status", [401, 403])
def test_a_token_that_stops_working_gives_way_to_a_fresh_one(home, host, status):
    helper_with(home, PASSWORD)
    tip_at(host.url)
    helper_with(home, "fresh")
    fresh = basic(USER, "fresh")
    host.gate = lambda request: (
        None if request.headers["Authorization"] == fresh else (status, {}, "")
    )
    tip_at(host.url)
    assert host.logins[-3:] == [basic(), fresh, fresh]


@pytest.mark.parametrize("status", [404, 500])
def test_any_failure_makes_memd_forget_the_login(home, host, status):
    helper_with(home, PASSWORD)
    tip_at(host.url)
    host.gate = lambda request: (status, {}, "")
    failure_at(host.url)
    host.gate = password_gate
    tip_at(host.url)
    assert (home / "calls").read_text() == "\n\n"


def test_a_wrong_password_is_tried_once_and_brings_a_pause(team, home, host):
    helper_with(home, "wrong")
    put(home / ".netrc", f"machine 127.0.0.1 login {USER} password wrong\n")
    outcome = outcome_of(team, host.url)
    assert host.logins == [None, basic(USER, "wrong")]
    assert "accepted no login" in outcome.error and 60 <= outcome.pause_seconds < math.inf


def test_a_login_that_may_only_read_goes_on_reading(team, home, host):
    team.start({"b.md": "b\n"}, size=1)
    host.gate = only_reading_for("reader")
    put(home / ".netrc", f"machine 127.0.0.1 login {USER} password reader\n")
    error = error_of(team, host.url)
    assert "This token may only read" in error and READING_GOES_ON in error
    assert team.members[-1].files().keys() == {"a.md", "b.md"} and team.shared() == {"b.md"}
    helper_with(home, PASSWORD)
    assert team.members[-1].sync().unpushed == [] and "a.md" in team.shared()


def test_a_public_repository_is_read_without_the_login_that_a_push_needs(team, host):
    team.start({"b.md": "b\n"}, size=1)
    host.gate = lambda request: UNAUTHORIZED if "receive-pack" in request.path else None
    error = error_of(team, host.url)
    assert READING_GOES_ON in error and "credential helper" in error
    assert "b.md" in team.members[-1].files()


@pytest.mark.parametrize(
    ("helper", "name"),
    [("~/helper --secret hunter2", "`~/helper`"), ('"!f() { : hunter2; ~/helper; }; f"', "shell")],
)
def test_a_helper_that_waits_is_named_and_ended_with_its_browser(home, host, helper, name):
    script(home / "helper", WAITING_HELPER)
    put(home / ".gitconfig", f"[credential]\nhelper = {helper}\n")
    failure = failure_at(host.url, timeout=1.5)
    assert name in str(failure) and "`memd sync`" in str(failure) and "hunter2" not in str(failure)
    assert failure.pause_seconds == math.inf
    wait_until(lambda: not any(map(is_running, (home / "pids").read_text().split())))


def test_a_helper_that_waits_does_not_hide_why_it_was_asked(home, host):
    script(home / "helper", WAITING_HELPER)
    put(home / ".gitconfig", "[credential]\nhelper = ~/helper\n")
    host.gate = lambda request: (403, {}, "Authorize this token for SSO")
    failure = failure_at(f"http://{LOGIN}@{host.name}/remote.git", timeout=0.5)
    assert "for SSO" in str(failure) and "`~/helper`" in str(failure)
    assert failure.pause_seconds == math.inf


def test_a_helper_ends_with_the_daemon(host, daemon):
    ana = daemon("ana")
    script(ana.root / "helper", WAITING_HELPER)
    put(ana.root / ".gitconfig", "[credential]\nhelper = ~/helper\n")
    ana.stop()
    sync = {"backend": "git", "remote": host.url, "timeout_seconds": 600}
    ana.configure(stores={"notes": {"path": ana.notes, "sync": sync}}).start()
    pids = ana.root / "pids"
    wait_until(lambda: pids.exists() and len(pids.read_text().split()) == 2)
    ana.kill()
    wait_until(lambda: not any(map(is_running, pids.read_text().split())))


@pytest.mark.parametrize(
    ("pattern", "applies"),
    [
        ("https://*.example.com", True),
        ("https://GIT.example.com:443/team/", True),
        ("git.example.com", True),
        ("https://", True),
        ("https://*.com", False),
        ("https://example.com", False),
        ("http://git.example.com", False),
        ("https://git.example.com:8443", False),
        ("https://git.example.com/te", False),
        ("https://bo@git.example.com", False),
    ],
)
def test_a_helper_is_for_the_urls_that_it_is_for_in_git(home, pattern, applies):
    url = "https://git.example.com/team/notes.git"
    helper_with(home, "p", f'credential "{pattern}"')
    logins = list(credentials.Sources.of(url, settings.Settings(None)).logins(30))
    assert bool(logins) == applies == git_has_login(url)


def git_has_login(url):
    question = f"url={url}\n\n".encode()
    return not subprocess.run(
        ["git", "credential", "fill"], input=question, capture_output=True
    ).returncode


def test_xcodes_settings_and_its_keychain_helper_are_found(home, host, monkeypatch):
    xcode = home / "Xcode.app/usr"
    put(xcode / "share/git-core/gitconfig", "[credential]\nhelper = osxkeychain\n")
    answer = f'echo username={USER}; echo "password={PASSWORD}"'
    script(xcode / "libexec/git-core/git-credential-osxkeychain", answer)
    monkeypatch.delenv("GIT_CONFIG_NOSYSTEM")
    monkeypatch.setattr("memd.repositories.APPLE_GITS", [xcode])
    monkeypatch.setattr(credentials, "_HELPER_FOLDERS", [f"{xcode}/libexec/git-core"])
    tip_at(host.url)
    assert host.logins[-1] == basic()


@pytest.mark.parametrize("place", ["checkout", "include", "environment"])
def test_the_header_that_a_ci_checkout_leaves_is_the_login(team, home, host, monkeypatch, place):
    team.start({"a.md": "a\n"}, size=1)
    project = repository(home / "work", origin=host.url)
    key, value = f"http.http://{host.name}/.extraheader", f"AUTHORIZATION: {basic()}"
    if place == "checkout":
        git(project, "config", key, value)
    elif place == "include":
        git(project, "config", "--file", home / "token", key, value)
        git(project, "config", f"includeIf.gitdir:{project}/.git.path", home / "token")
    else:
        monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
        monkeypatch.setenv("GIT_CONFIG_KEY_0", key), monkeypatch.setenv("GIT_CONFIG_VALUE_0", value)
    assert tip_at(host.url, str(project)) == team.tip().encode()
    assert host.logins == [basic()] * 2
    with http_server(team.root) as other:
        assert "no login" in str(failure_at(f"http://{other}/remote.git", project=str(project)))


def test_a_renamed_repository_is_followed_and_its_old_name_not_asked_again(team, host):
    def gate(request):
        if request.path.startswith("/old"):
            return 301, {"Location": request.path.replace("old", "remote")}, ""
        return password_gate(request)

    host.gate = gate
    assert error_of(team, f"http://{LOGIN}@{host.name}/old.git") is None
    host.logins.clear()
    team.members[0].sync()
    assert len(host.logins) == 2 and team.shared() == {"a.md"}


def test_no_login_follows_a_redirect_to_another_host(team, home, host):
    helper_with(home, PASSWORD)
    git(home, "config", "--global", "http.extraHeader", f"Authorization: {basic()}")

    def away(request):
        return 302, {"Location": f"http://{host.name}{request.path}"}, ""

    with http_server(team.root, away) as old:
        url = f"http://{LOGIN}@{old}/remote.git"
        assert f"redirects to {host.url}" in str(failure_at(url))
        host.gate = open_gate
        tip_at(url)
    assert set(host.logins) == {None}


@pytest.mark.parametrize(
    ("answer", "words", "pause"),
    [
        ((429, {"Retry-After": "120"}, "Slow down"), "HTTP 429: Slow down", 120),
        ((429, {"Retry-After": "soon"}, ""), "Too Many Requests", 60),
        ((503, {"Retry-After": "900"}, "Upgrading"), "HTTP 503: Upgrading", 900),
        ((503, {}, "Down"), "HTTP 503: Down", 0),
        ((403, {"Retry-After": "30"}, "Rate limit"), "busy", 30),
        ((403, {}, "Authorize this token for SSO"), "HTTP 403: Authorize this token for SSO", 0),
        ((403, {}, "<style>p{}</style><p>Not on\x1b[2J &quot;VPN&quot;"), '403: Not on "VPN"', 0),
        ((403, {}, f"No {PASSWORD}, {basic()} or {TOKEN}"), "No ***, Basic *** or [", 0),
        ((200, {}, ""), "not git's (empty)", 0),
        ((200, {"Content-Type": "application/x-git-upload-pack-advertisement"}, ""), "empty", 0),
        ((200, {"Content-Type": "text/html"}, "<h1>Hotel wifi</h1>"), "not git's (Hotel wifi)", 0),
        ((302, {"Location": "/sso?state=1"}, ""), "/sso, which is no repository", 0),
    ],
)
def test_an_odd_answer_is_given_in_the_servers_words(host, answer, words, pause):
    host.gate = lambda request: answer
    failure = failure_at(f"http://{LOGIN}@{host.name}/remote.git")
    assert words in str(failure) and failure.pause_seconds == pause and len(host.logins) == 1


def test_retry_after_may_be_a_date(host):
    host.gate = lambda request: (
        429,
        {"Retry-After": formatdate(time.time() + 3600, usegmt=True)},
        "",
    )
    assert 3000 < failure_at(host.url).pause_seconds <= 3600


def test_a_server_of_plain_files_can_be_read(team):
    team.start({"b.md": "b\n"}, size=1)
    team.git("update-server-info")
    files = partial(SimpleHTTPRequestHandler, directory=team.root)
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), files)) as port:
        reader = team.join(f"http://127.0.0.1:{port}/remote.git")
        reader.sync()
    assert reader.files() == {"b.md": "b\n"}


@pytest.mark.parametrize("is_empty", [True, False])
def test_a_sha256_repository_is_named_as_such(team, host, is_empty):
    git(team.root, "init", "-q", "-b", "main", "--object-format=sha256", "new")
    if not is_empty:
        git(team.root / "new", "commit", "--allow-empty", "-m", "First")
    with git_daemon(team.root) as daemon:
        for base in (f"http://{LOGIN}@{host.name}", daemon, team.root):
            for error in (error_of(team, f"{base}/new/.git"), failure_at(f"{base}/new/.git")):
                assert "SHA-1 repositories only" in str(error) and "network" not in str(error)


def test_a_clash_of_branch_names_is_named_after_one_push(team, host, monkeypatch):
    team.start({"b.md": "b\n"}, size=1)
    team.git("branch", "memd/setup", "main")
    pushes, push = [], Remote.push
    monkeypatch.setattr(Remote, "push", lambda *given: (pushes.append(1), push(*given)))
    error = outcome_of(team, f"http://{LOGIN}@{host.name}/remote.git", branch="memd").error
    assert "memd/setup" in error and "branches X and X/Y" in error and len(pushes) == 1


@pytest.mark.parametrize(
    ("said", "passing", "about_content", "advice"),
    [
        ("cannot lock ref 'refs/heads/a': is at 12 but expected 34", True, False, "again"),
        ("Unable to create '/r/refs/heads/a.lock': File exists.", True, False, "again"),
        ("cannot lock ref 'a': 'a/b' exists; cannot create 'a'", False, False, "X and X/Y"),
        ("Push blocked: a secret in deadlock.md. To unblock, …", False, True, "Allow it"),
        ("Commits must have verified signatures.", False, False, "commit.gpgsign"),
        ("Commit must be signed with a GPG key", False, False, "commit.gpgsign"),
        ("GH006: Protected branch update failed", False, False, "direct pushes"),
        ("You are not allowed to push code to this project.", False, False, "Ask for access"),
        ("a secret in docs/read-only.md", False, True, "Allow it"),
    ],
)
def test_kinds_of_refusal(said, passing, about_content, advice):
    refusal = refusal_of("declined", said.encode())
    assert (refusal.passing, refusal.may_be_about_content) == (passing, about_content)
    assert said in refusal.words and advice in str(refusal)


@pytest.mark.parametrize("platform", ["darwin", "linux"])
def test_on_a_mac_no_route_may_be_a_privacy_setting(monkeypatch, platform):
    monkeypatch.setattr(sys, "platform", platform)
    with pytest.raises(RemoteError) as caught, explained("nas:notes.git"):
        raise OSError(65, "No route to host")
    assert ("Local Network" in str(caught.value)) == (platform == "darwin")

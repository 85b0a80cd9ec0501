"""Each setting for a proxy or for TLS does in memd what it does in `git ls-remote`."""

import ssl
import subprocess
from contextlib import ExitStack

import pytest
import trustme

from memd.sync.git.failures import RemoteError
from tests.harness import git, put
from tests.sync.proxies import proxy
from tests.sync.reaching import error_of, failure_at, plain_home, tip_at
from tests.sync.servers import LOGIN, PASSWORD, USER, http_server, open_gate

pytestmark = pytest.mark.filterwarnings("ignore::urllib3.exceptions.InsecureRequestWarning")

DIRECT, FAILS = set(), None


@pytest.fixture(autouse=True)
def home(root, monkeypatch):
    return plain_home(root, monkeypatch)


@pytest.fixture
def tls(home):
    """Makes a server's context. The authority and a client's certificate are files in `home`."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(home / "ca.pem")
    trustme.CA().cert_pem.write_to_path(home / "other.pem")
    client = authority.issue_cert("ana@example.com")
    client.cert_chain_pems[0].write_to_path(home / "cert.pem")
    client.private_key_pem.write_to_path(home / "key.pem")
    client.private_key_and_cert_chain_pem.write_to_path(home / "both.pem")

    def context(names=("localhost", "127.0.0.1"), wants_certificate=False):
        made = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(*names).configure_cert(made)
        if wants_certificate:
            authority.configure_trust(made)
            made.verify_mode = ssl.CERT_REQUIRED
        return made

    return context


@pytest.fixture
def apply(home, monkeypatch):
    """Takes NAME=VALUE pairs: git's settings if the name has a dot, else variables."""

    def apply(pairs, **places):
        for pair in pairs.format(home=home, **places).split():
            name, _, value = pair.partition("=")
            if "." in name:
                git(home, "config", "--global", "--add", name, value)
            else:
                monkeypatch.setenv(name, value)

    return apply


def git_reaches(url):
    return subprocess.run(["git", "ls-remote", url], capture_output=True).returncode == 0


def memd_reaches(url):
    try:
        tip_at(url)
    except RemoteError:
        return False
    return True


@pytest.mark.parametrize(
    ("address", "settings", "way"),
    [
        ("https://localhost", "HTTPS_PROXY=http://{a}", {"a http"}),
        ("https://localhost", "HTTPS_PROXY=http://{a} https_proxy={b}", {"b http"}),
        ("https://localhost", "HTTPS_PROXY=http://{a} https_proxy=", DIRECT),
        ("https://localhost", "http_proxy=http://{a}", DIRECT),
        ("http://localhost", "http_proxy=http://{a}", {"a http"}),
        ("http://localhost", "HTTP_PROXY=http://{a} https_proxy=http://{a}", DIRECT),
        ("https://localhost", "ALL_PROXY=http://{a}", {"a http"}),
        ("http://localhost", "ALL_PROXY=http://{a} all_proxy=http://{b}", {"b http"}),
        ("https://localhost", "all_proxy=http://{a} HTTPS_PROXY=http://{b}", {"b http"}),
        ("https://localhost", "HTTPS_PROXY={a} NO_PROXY=example.com,.LOCALHOST", DIRECT),
        ("https://localhost", "HTTPS_PROXY={a} NO_PROXY=*", DIRECT),
        ("https://localhost", "HTTPS_PROXY={a} NO_PROXY=host", {"a http"}),
        ("https://localhost", "HTTPS_PROXY={a} NO_PROXY=localhost no_proxy=other", {"a http"}),
        ("http://127.0.0.1", "http_proxy={a} no_proxy=127.0.0.0/8", DIRECT),
        ("http://127.0.0.1", "http_proxy={a} no_proxy=0.0.1", {"a http"}),
        ("https://localhost", "http.proxy={a} NO_PROXY=localhost", DIRECT),
        ("https://localhost", "http.proxy={a} https_proxy={b}", {"a http"}),
        ("https://localhost", "http.proxy= https_proxy={b}", DIRECT),
        ("https://localhost", "http.{url}.proxy={a} http.proxy={b}", {"a http"}),
        ("https://localhost", "http.proxy={b} http.{url}.proxy=", DIRECT),
        ("https://localhost", "http.https://example.com.proxy={a}", DIRECT),
        (
            "https://localhost",
            "remote.origin.url={url} remote.origin.proxy={a} http.proxy={b}",
            {"a http"},
        ),
        ("https://localhost", "http.proxy=http://bo:p%40ss@{locked}", {"locked http"}),
        ("http://localhost", "http.proxy=bo:p%40ss@{locked}", {"locked http"}),
        ("https://localhost", "http.proxy=http://bo:wrong@{locked}", FAILS),
        ("http://localhost", "http.proxy={locked}", FAILS),
        ("https://127.0.0.1", "http.proxy=socks5://{a}", {"a socks5"}),
        ("https://localhost", "ALL_PROXY=socks5h://{a}", {"a socks5 by name"}),
        ("http://127.0.0.1", "http.proxy=socks://{a}", {"a socks4"}),
        ("http://127.0.0.1", "http.proxy=socks5://bo:p%40ss@{locked}", {"locked socks5"}),
        (
            "https://localhost",
            "http.proxy=https://{secure} http.proxySSLCAInfo={home}/ca.pem",
            {"secure http"},
        ),
        (
            "http://localhost",
            "http.proxy=https://{secure} GIT_PROXY_SSL_CAINFO={home}/ca.pem",
            {"secure http"},
        ),
        (
            "https://localhost",
            "http.proxy=https://{secure} http.proxySSLCAInfo={home}/other.pem",
            FAILS,
        ),
    ],
)
def test_proxies(team, tls, apply, address, settings, way):
    with ExitStack() as stack:
        context = tls() if address.startswith("https") else None
        port = stack.enter_context(http_server(team.root, open_gate, context)).partition(":")[2]
        url = f"{address}:{port}/remote.git"
        kinds = {"a": {}, "b": {}, "locked": {"login": b"bo:p@ss"}, "secure": {"tls": tls()}}
        proxies = {name: stack.enter_context(proxy(**kind)) for name, kind in kinds.items()}
        places = {name: host for name, (host, _) in proxies.items()}
        apply(f"http.sslCAInfo=~/ca.pem {settings}", url=url, **places)

        def way_of(reaches, remote):
            for _, uses in proxies.values():
                uses.clear()
            if not reaches(remote):
                return FAILS
            return {f"{name} {use}" for name, (_, uses) in proxies.items() for use in uses}

        assert way_of(git_reaches, "origin" if "origin" in settings else url) == way
        assert way_of(memd_reaches, url) == way


@pytest.mark.parametrize(
    ("server", "settings", "works"),
    [
        ("plain", "", False),
        ("plain", "http.sslCAInfo=~/ca.pem", True),
        ("plain", "http.sslCAInfo=~/none.pem", False),
        ("plain", "http.{url}.sslCAInfo=~/ca.pem http.sslCAInfo=~/other.pem", True),
        ("plain", "GIT_SSL_CAINFO={home}/ca.pem http.sslCAInfo=~/other.pem", True),
        ("plain", "GIT_SSL_CAINFO={home}/other.pem http.sslCAInfo=~/ca.pem", False),
        ("plain", "http.sslCAPath=~/authorities", True),
        ("plain", "GIT_SSL_CAPATH={home}/authorities", True),
        ("plain", "http.sslVerify=false", True),
        ("plain", "http.https://example.com.sslVerify=false", False),
        ("plain", "GIT_SSL_NO_VERIFY=1", True),
        ("misnamed", "http.sslCAInfo=~/ca.pem", False),
        ("misnamed", "http.sslVerify=no", True),
        ("mutual", "http.sslCAInfo=~/ca.pem", False),
        ("mutual", "http.sslCAInfo=~/ca.pem http.sslCert=~/cert.pem http.sslKey=~/key.pem", True),
        ("mutual", "http.sslCAInfo=~/ca.pem http.sslCert=~/both.pem", True),
        (
            "mutual",
            "GIT_SSL_NO_VERIFY=1 GIT_SSL_CERT={home}/cert.pem GIT_SSL_KEY={home}/key.pem",
            True,
        ),
    ],
)
def test_tls(team, home, tls, apply, server, settings, works):
    if "authorities" in settings:
        folder = put(home / "authorities/ca.pem", (home / "ca.pem").read_text()).parent
        subprocess.run(["openssl", "rehash", folder], check=True)
    names = ["example.com"] if server == "misnamed" else ["127.0.0.1"]
    with http_server(team.root, open_gate, tls(names, server == "mutual")) as host:
        url = f"https://{host}/remote.git"
        apply(settings, url=url)
        assert (git_reaches(url), memd_reaches(url)) == (works, works)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("", "http.sslCAInfo"),
        ("http.sslCAInfo=~/none.pem", "none.pem cannot be used"),
        ("http.sslCert=~/cert.pem http.sslKey=~/locked.pem", "needs a passphrase"),
        ("http.proxy=bo:hunter2@{locked}", "http.proxy"),
        ("http.proxy=socks5://bo:hunter2@{locked}", "http.proxy"),
        ("http.proxy=bo:hunter2/x@{locked}", "is no address"),
    ],
)
def test_a_failure_names_the_setting_and_no_password(team, home, tls, apply, settings, words):
    lock = ["openssl", "pkey", "-in", "key.pem", "-aes128", "-passout", "pass:hunter2"]
    put(home / "locked.pem", subprocess.check_output(lock, cwd=home))
    with http_server(team.root, open_gate, tls()) as host, proxy(b"bo:p@ss") as (locked, _):
        apply(settings, locked=locked)
        message = str(failure_at(f"https://{host}/remote.git"))
    assert words in message and "hunter2" not in message


def test_a_push_goes_through_the_proxy_too(team, tls, apply):
    with http_server(team.root, tls=tls()) as host, proxy() as (address, uses):
        apply(f"HTTPS_PROXY={address} http.sslCAInfo=~/ca.pem")
        assert error_of(team, f"https://{LOGIN}@{host}/remote.git") is None
    assert team.shared() == {"a.md"} and len(uses) == 4


def redirect_to(base):
    return lambda request: (301, {"Location": base + request.path}, "")


@pytest.mark.parametrize("place", ["netrc", "store"])
def test_a_login_serves_after_a_redirect_to_https(team, home, tls, apply, place):
    with (
        http_server(team.root, tls=tls()) as new,
        http_server(team.root, redirect_to(f"https://{new}")) as old,
    ):
        apply("http.sslCAInfo=~/ca.pem credential.helper=store")
        if place == "netrc":
            put(home / ".netrc", f'machine 127.0.0.1 login {USER} password "{PASSWORD}"\n')
        else:
            put(home / ".git-credentials", f"https://{LOGIN}@{new}\n")
        assert git_reaches(f"http://{old}/remote.git")
        assert error_of(team, f"http://{old}/remote.git") is None and team.shared() == {"a.md"}
        put(home / ".netrc", ""), put(home / ".git-credentials", "")
        assert memd_reaches(f"http://{LOGIN}@{old}/remote.git")
        apply("http.followRedirects=false")
        url = f"http://{LOGIN}@{old}/remote"
        assert (git_reaches(url), memd_reaches(url)) == (False, False)


def test_records_never_follow_a_redirect_away_from_https(team, tls, apply):
    apply("http.sslCAInfo=~/ca.pem")
    with (
        http_server(team.root, open_gate) as new,
        http_server(team.root, redirect_to(f"http://{new}"), tls()) as old,
    ):
        assert "not https" in error_of(team, f"https://{old}/remote.git")

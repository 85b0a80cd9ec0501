"""The proxy and the certificates that git would use for a URL."""

import ipaddress
import os
import ssl
from contextlib import suppress
from typing import NoReturn
from urllib.parse import SplitResult, unquote, urlsplit

import urllib3

from memd.repositories import is_true
from memd.sync.git.failures import RemoteError
from memd.sync.git.settings import Settings

_SOCKS = {"socks": "socks4"} | {name: name for name in ("socks4", "socks4a", "socks5", "socks5h")}


def pool_for(url: str, settings: Settings) -> urllib3.PoolManager:
    tls = _tls(url, settings, "ssl", "GIT_SSL_") if urlsplit(url).scheme == "https" else None
    proxy = _proxy(url, settings)
    if proxy is None:
        return urllib3.PoolManager(ssl_context=tls)
    host = proxy.netloc.rpartition("@")[2]
    if not proxy.port:
        host += ":443" if proxy.scheme == "https" else ":1080"
    username, password = unquote(proxy.username or ""), unquote(proxy.password or "")
    if proxy.scheme in _SOCKS:
        from urllib3.contrib.socks import SOCKSProxyManager  # few need it

        address = f"{_SOCKS[proxy.scheme]}://{host}"
        return SOCKSProxyManager(address, username or None, password or None, ssl_context=tls)
    login = f"{username}:{password}" if username else None
    is_secure = proxy.scheme == "https"
    return urllib3.ProxyManager(
        f"{proxy.scheme}://{host}",
        proxy_headers=urllib3.make_headers(
            proxy_basic_auth=login, proxy_basic_auth_encoding="utf-8"
        ),
        proxy_ssl_context=_tls(url, settings, "proxySSL", "GIT_PROXY_SSL_") if is_secure else None,
        ssl_context=tls,
    )


def _proxy(url: str, settings: Settings) -> SplitResult | None:
    """An empty value means no proxy, and hides those that would come after it."""
    address = urlsplit(url)
    # As in curl, HTTP_PROXY does not count: a web server sets it from a request's header.
    names = ["https_proxy", "HTTPS_PROXY"] if address.scheme == "https" else ["http_proxy"]
    choices = (
        settings.of_remote(url, "proxy"),
        settings.http(url, "proxy"),
        *map(os.environ.get, [*names, "all_proxy", "ALL_PROXY"]),
    )
    chosen = next((choice for choice in choices if choice is not None), "")
    if not chosen or _is_exempt(address.hostname or ""):
        return None
    with suppress(ValueError):
        proxy = urlsplit(chosen if "://" in chosen else f"http://{chosen}")
        if proxy.hostname and proxy.port != 0 and proxy.scheme in ("http", "https", *_SOCKS):
            return proxy
    raise RemoteError(  # without the value, in which a password may be anywhere
        "The proxy in git's setting http.proxy, or in the daemon's proxy variables, is no "
        "address. Write it as [http|https|socks5|socks5h]://[USER:PASSWORD@]HOST:PORT."
    )


def _is_exempt(host: str) -> bool:
    listed = os.environ.get("no_proxy", os.environ.get("NO_PROXY", "")).lower()
    return listed == "*" or any(_covers(name, host) for name in listed.replace(",", " ").split())


def _covers(name: str, host: str) -> bool:
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        return f".{host.rstrip('.')}".endswith(f".{name.strip('.')}")
    with suppress(ValueError):
        return number in ipaddress.ip_network(name, strict=False)
    return False


def _tls(url: str, settings: Settings, key: str, variable: str) -> ssl.SSLContext:
    """By the settings and variables whose names start with `key` and `variable`."""

    def path(name: str) -> str | None:
        value = settings.http(url, key + name, variable + name.upper())
        return os.path.expanduser(value) if value else None

    # Python's default context is stricter than git, and turns down many a firm's own authority.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.post_handshake_auth = True
    file, folder, certificate = path("CAInfo"), path("CAPath"), path("Cert")
    try:
        if key == "ssl" and not _verifies(url, settings):
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        elif file or folder:
            context.load_verify_locations(file, folder)
        else:
            context.load_default_certs()
    except OSError as error:
        raise _unusable(file or folder, error, f"http.{key}CAInfo") from error
    if certificate:
        try:
            context.load_cert_chain(certificate, path("Key"), _no_passphrase)
        except OSError as error:
            raise _unusable(certificate, error, f"http.{key}Cert and {key}Key") from error
    return context


def _verifies(url: str, settings: Settings) -> bool:
    setting = settings.http(url, "sslVerify")
    return "GIT_SSL_NO_VERIFY" not in os.environ and (setting is None or is_true(setting))


def _no_passphrase() -> NoReturn:
    """Without this, OpenSSL would prompt."""
    raise OSError(0, "its key needs a passphrase, and memd never asks for one")


def _unusable(path: str | None, error: OSError, setting: str) -> RemoteError:
    return RemoteError(
        f"The certificate {path} cannot be used: {error.strerror}. Check git's {setting}, or the "
        "variable that overrides it."
    )

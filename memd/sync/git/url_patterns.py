"""Which URLs a section such as `[http "https://*.example.com/team"]` is for, by git's rules."""

from urllib.parse import SplitResult, unquote, urlsplit

Rank = tuple[int, int, bool]
LOOSEST: Rank = (0, 0, False)


def closeness(pattern: str, url: str) -> Rank | None:
    """None unless it matches. A longer host ranks higher, then a longer path, then a user."""
    if not pattern:
        return LOOSEST
    try:
        wanted, given = urlsplit(pattern), urlsplit(url)
        if (wanted.scheme, port_of(wanted)) != (given.scheme, port_of(given)):
            return None
    except ValueError:
        return None
    host, path = wanted.hostname or "", unquote(wanted.path).rstrip("/")
    if not _is_host(host, given.hostname or "") or wanted.username not in (None, given.username):
        return None
    if not f"{unquote(given.path)}/".startswith(f"{path}/"):
        return None
    return len(host), len(path), bool(wanted.username)


def port_of(address: SplitResult) -> int:
    return address.port or (443 if address.scheme == "https" else 80)


def _is_host(pattern: str, host: str) -> bool:
    """A star stands for one whole label."""
    wanted, given = pattern.split("."), host.split(".")
    if len(wanted) != len(given):
        return False
    return all(label in ("*", other) for label, other in zip(wanted, given, strict=True))

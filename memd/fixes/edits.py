"""What an edit changed, in a few lines that are fit to show to others."""

import re
import textwrap
from collections.abc import Sequence

from memd.fixes.secret_values import redact_source
from memd.records.redaction import plain

_READ_CHARACTERS = 16_000
_LINE_CHARACTERS = 120
_MAX_LINES = 8

# Any line of such a file may be a secret, however it looks.
_CREDENTIALS_FILE = re.compile(
    r"""(?:^|[/\\])(?:
      [^/\\]*\.env(?:[._-][^/\\]*)? | \.envrc | \.flaskenv | \.dev\.vars | env\.(?:local|ya?ml|json)
    | [._](?:netrc|npmrc|yarnrc(?:\.yml)?|pypirc|pgpass|my\.cnf|htpasswd|s3cfg|boto|dockercfg)
    | [^/\\]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|gpg|asc|tfvars(?:\.json)?|tfstate|ovpn)
    | [^/\\]*(?:secret|credential|passw(?:or)?d|token|api.?key|kubeconfig|service.?account|vault)
      (?![^/\\]*\.(?:py|[jt]sx?|go|rs|java|kt|rb|c|cpp|h|cs|swift)$)[^/\\]*
    | (?:secrets?|credentials?|local_settings)\.\w+ | id_(?:rsa|dsa|ecdsa|ed25519)[^/\\]*
    | auth\.(?:json|toml) | local\.(?:settings\.json|properties) | key(?:store)?\.properties
    | wp-config\.php | shadow
    | (?:\.(?:ssh|aws|gnupg|kube|docker|azure|m2|config/(?:gh|gcloud))|\.?secrets)[/\\].*
    )$""",
    re.VERBOSE | re.IGNORECASE,
)
_WRITES_TEXT = re.compile(r"\b(?:echo|printf|sed|perl|awk|yq|jq|dotenv)\b|<<| -[ce] ")


def holds_credentials(file: str) -> bool:
    return _CREDENTIALS_FILE.search(file[-500:]) is not None


def credentials_written_by(command: str) -> str | None:
    """The file of a command such as `echo KEY=1 >> .env`, which spells out what goes into it."""
    if not _WRITES_TEXT.search(command):
        return None
    words = re.findall(r"(?<![^\s>'\"(])[\w.~$/{}-]*[./][\w./-]+", command)
    return next(filter(holds_credentials, words), None)


def changed_lines(change: str) -> list[str]:
    """The lines that a unified diff removes and adds, redacted."""
    lines = plain(change[:_READ_CHARACTERS]).splitlines()
    if len(change) > _READ_CHARACTERS:
        del lines[-1:]  # half of a credential would not be recognised
    shown: dict[int, str] = {}
    # Each version is redacted as a whole, since a credential is known by what stands around it.
    for mark in "-+":
        numbers = [number for number, line in enumerate(lines) if line.startswith((" ", mark))]
        version = "\n".join(lines[number][1:] for number in numbers)
        redacted = redact_source(version).split("\n")
        if numbers and len(redacted) != len(numbers):
            return []
        for number, text in zip(numbers, redacted, strict=False):
            if lines[number].startswith(mark) and text.strip():
                shown[number] = mark + text.rstrip()
    return [shown[number] for number in sorted(shown)]


def combined(earlier: Sequence[str], later: Sequence[str]) -> list[str]:
    """Two changes as one, without the attempts that were taken back."""
    kept, added = list(earlier), []
    for line in later:
        opposite = ("+" if line[0] == "-" else "-") + line[1:]
        if opposite in kept:
            kept.remove(opposite)
        else:
            added.append(line)
    return kept + added


def as_block(lines: Sequence[str], room: int) -> str:
    """A fenced diff of about `room` characters. Each line's mark keeps it from ending the fence."""
    texts = textwrap.dedent("\n".join(line[1:] for line in lines)).split("\n")
    rows = [_cut(line[0] + text) for line, text in zip(lines, texts, strict=True)]
    # Of a long change, what it adds says more than what it removes.
    by_worth = sorted(range(len(rows)), key=lambda number: rows[number][0] == "-")
    chosen: list[int] = []
    for number in by_worth[:_MAX_LINES]:
        room -= len(rows[number])
        if room < 0 and chosen:
            break
        chosen.append(number)
    shown = [rows[number] for number in sorted(chosen)]
    if len(shown) < len(rows):
        shown.append(f"… and {len(rows) - len(shown)} more")
    return "\n".join(["```diff", *shown, "```"])


def _cut(line: str) -> str:
    return line if len(line) <= _LINE_CHARACTERS else f"{line[:_LINE_CHARACTERS]}…"

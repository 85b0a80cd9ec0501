import random
import string
from pathlib import Path

import pytest

from memd.records import secrets
from memd.records.secrets import PATTERNS, REDACTED, Pattern, fingerprints, redact


def find_secret(text):
    """The kind of the first credential that `text` holds."""
    return next(iter(fingerprints(text).values()), None)


each_pattern = pytest.mark.parametrize("pattern", PATTERNS, ids=lambda pattern: pattern.kind)


@each_pattern
@pytest.mark.parametrize("frame", ["{}", "Use `{}` for now.", 'x = "{}"\r\n', "鍵は{}です"])
def test_each_pattern_finds_its_sample(pattern: Pattern, frame: str) -> None:
    assert find_secret(frame.format(pattern.sample)) == pattern.kind


@each_pattern
def test_redaction_removes_the_value_and_nothing_around_it(pattern: Pattern) -> None:
    redacted = redact(f"before, {pattern.sample}, after")
    assert redacted.startswith("before, ") and redacted.endswith(", after")
    assert redacted.count(REDACTED) == 1
    assert find_secret(redacted) is None and "q7Zk2RvB" not in redacted


def test_overlapping_findings_leave_one_marker() -> None:
    token = next(pattern.sample for pattern in PATTERNS if pattern.kind == "GitHub token")
    assert redact(f"token: {token} and {token}") == f"token: {REDACTED} and {REDACTED}"


def test_generated_keys_are_found() -> None:
    dice = random.Random(1)
    keys = ["".join(dice.choices(string.ascii_letters + string.digits, k=40)) for _ in range(300)]
    assert all(find_secret("ghp_" + key) for key in keys)
    assert sum(bool(find_secret(f"API_KEY={key}")) for key in keys) > 290


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b; see the token bucket.",
        "The password: whatever the vault says. Rotate the secret: quarterly.",
        "export GITHUB_TOKEN=ghp_" + "x" * 36,
        "AKIA" + "IOSFODNN7EXAMPLE",
        "api_key = os.environ['SERVICE_API_KEY_V2']",
        "API_KEY=your-api-key-goes-here-1",
        "token: ${{ secrets.DEPLOY_TOKEN }}",
        "secret: production-database-credentials-v2",
        "password = get_password(user2)",
        "password: DB_PASSWORD_V2",
        "Authorization: Bearer <token>",
        "postgres://postgres:postgres@localhost:5432/shop",
        "https://user:password@example.com and redis://:${REDIS_PASSWORD}@cache",
        "Read sk-learn-pipelines-and-their-many-uses-in-2024 first.",
        "A key starts with -----BEGIN RSA PRIVATE KEY----- and must never be committed.",
        "id: 123e4567-e89b-12d3-a456-426614174000",
    ],
)
def test_prose_hashes_and_placeholders_pass(text: str) -> None:
    assert find_secret(text) is None
    assert redact(text) == text


def test_the_detectors_own_source_holds_no_secret() -> None:
    sources = [file.read_text() for file in Path(secrets.__file__).parent.glob("*.py")]
    assert {find_secret(source) for source in sources} == {None}


@pytest.mark.parametrize(
    "piece", ["eyJ", "://a:", "token=", "sk-", "password: ", "bearer a", "|-\n", "curl "]
)
def test_a_long_run_of_near_misses_is_read_to_its_end(piece: str) -> None:
    text = piece * 50_000
    assert redact(f"{text} {PATTERNS[1].sample}").endswith(f" {REDACTED}")

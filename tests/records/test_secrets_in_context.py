"""Credentials that only their surroundings give away. Every value is made at run time."""

import hashlib
import random
import string
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.records.secrets import REDACTED, fingerprints, redact
from tests.records.test_secrets import find_secret

ALPHANUMERIC = string.ascii_letters + string.digits


def made_up(seed: object, length: int = 20, letters: str = ALPHANUMERIC) -> str:
    return "".join(random.Random(str(seed)).choices(letters, k=length))


def filled(form: str) -> str:
    """RANDOM, OTHER, SHORT, HEX and UUID in `form` become such values."""
    values = {
        "RANDOM": made_up(form, 28),
        "OTHER": made_up(form + "2", 28),
        "SHORT": made_up(form, 5, string.ascii_lowercase).title() + made_up(form, 3, "2479") + "!",
        "HEX": made_up(form, 40, "0123456789abcdef"),
        "UUID": str(uuid.UUID(made_up(form, 32, "0123456789abcdef"))),
    }
    for name, value in values.items():
        form = form.replace(name, value)
    return form


PROSE = [
    "The admin password is `RANDOM`.",
    "Password for the build server: SHORT",
    "the webhook secret on staging is HEX",
    "We rotated the deploy token last night, and got RANDOM.",
    "The password for the\nreporting database is RANDOM",
    "**API key:** RANDOM",
    "The key is RANDOM",
    "Our monitoring key is HEX",
    "The password for the admin user is RANDOM",
    "login: admin / RANDOM",
    "Use RANDOM as the API key.",
    "RANDOM (admin password)",
    "The tokens are RANDOM and OTHER.",
    "Passwords:\n- staging: RANDOM\n- production: OTHER\n",
    "## Signing key\n\n```\nRANDOM\n```",
    "The token:\n\n```text\nHEX\n```",
    "Das Passwort lautet RANDOM",
    "密码是RANDOM。",
]
TABLES = [
    "| host | password |\n|---|---|\n| a | SHORT |\n| b | RANDOM |",
    "|service|API key|note|\r\n|:-|:-|:-|\r\n|maps|`HEX`|ours|\r\n",
    "token | owner\n--- | ---\nRANDOM | ana",
    "| Setting | Value |\n|---|---|\n| DB_PASSWORD | RANDOM |",
]
VARIABLES = [
    "export SMTP_PASS=SHORT",
    "PGPASSWORD='RANDOM' psql",
    "S3_SECRET_KEY_2=HEX",
    "MAPS_KEY=RANDOM",
    "DBPASS=RANDOM",
    "//registry.internal/:_authToken=RANDOM",
    "HEROKU_API_KEY=UUID",
    '{"user":"app","dbPass":"RANDOM","port":5432}',
    'client.setPassword("RANDOM")',
    "${REDIS_PASS:-RANDOM}",
    "<apiKey>HEX</apiKey>",
    '<add key="MailPassword" value="SHORT"/>',
    "- name: API_TOKEN\n  value: HEX",
    "machine example.org login ana password RANDOM",
    "ALTER ROLE app PASSWORD 'SHORT';",
    "CREATE USER app IDENTIFIED BY 'RANDOM';",
]
ADDRESSES = [
    "Server=db;Pwd=RANDOM;Encrypt=true",
    "host=db password=SHORT dbname=shop",
    "app:RANDOM@tcp(db:3306)/shop",
    "https://HEX@git.internal/shop.git",
    "https://RANDOM:@git.internal/shop.git",
    "https://maps.internal/v1?key=RANDOM&zoom=3",
    "https://files.internal/a.zip?se=2030&sig=RANDOM",
]
COMMANDS = [
    "deploy --api-key HEX --yes",
    "mysqldump -u root \\\n  -pRANDOM shop",
    "echo RANDOM | docker login -u ci --password-stdin",
    "requests.get(url, auth=('admin', 'RANDOM'))",
    "sshpass -p 'SHORT' ssh db",
    "docker login -u ana -p RANDOM",
    "redis-cli -h cache -a RANDOM",
    "curl -su ana:RANDOM https://api.internal",
    "curl -H 'X-Api-Key: HEX' https://api.internal",
]
PREFIXES = ["use lin_api_RANDOM", "(gsk_RANDOM)", "pul-HEX"]


@pytest.mark.parametrize("form", PROSE + TABLES + VARIABLES + ADDRESSES + COMMANDS + PREFIXES)
def test_a_credential_is_found_and_only_it_is_redacted(form: str) -> None:
    expected = form
    for name in (
        "lin_api_RANDOM",
        "gsk_RANDOM",
        "pul-HEX",
        "RANDOM",
        "OTHER",
        "SHORT",
        "HEX",
        "UUID",
    ):
        expected = expected.replace(name, REDACTED)
    assert len(fingerprints(filled(form))) == expected.count(REDACTED)
    assert redact(filled(form)) == expected
    assert find_secret(expected) is None


IDS = [
    "The token check broke in commit HEX.",
    "Rotated the token (HEX)",
    "The fix for the expired token is HEX",
    "Token refresh: HEX",
    "- rotate the token\n- HEX bump the version",
    "The hash of the password is HEX",
    "password_hash: RANDOM",
    "api_key_id = UUID",
    "The secret belongs to tenant UUID",
    "The cache key is HEX",
    "The secret store runs on vm-HEX",
    "Idempotency-Key: RANDOM",
    "The next page token is RANDOM",
    "The public key is RANDOM",
    "The token expired, see request RANDOM",
    "Change the password. The bucket is RANDOM",
    "TOKEN_TTL=60 BUCKET=RANDOM",
    "The tests pass on RANDOM",
    "| change | commit |\n|---|---|\n| new token | HEX |",
    "The password policy is at https://docs.internal/d/RANDOM/edit",
    "https://git.internal:8443/shop/commit/HEX?by=ana@shop",
]
STAND_INS = [
    "password: <your-password>",
    "token: xxxxxxxxxxxxxxxx",
    "API_KEY=abc123def456ghi789",
    "DB_PASS=$DB_PASS_V2",
    "curl -u ana:${API_TOKEN} https://api.internal",
    "The secret is prod-db-credentials-7f9c2",
    "The signing key is in ~/.ssh/id_ed25519",
    "password: op://vault/db2/password",
    "token = base64.b64encode(os.urandom(32))",
]
NOTES = [
    "password: PBKDF2-HMAC-SHA256",
    "password: 16+characters",
    "Password: 1Password/Shared",
    "Tokens are encrypted with AES-256-GCM since v2.14.0-rc1.",
    r"The password must match ^(?=.*[A-Z])(?=.*\d).{12,}$",
    "The token is read by useOAuth2TokenRefresh",
    "The password was changed 2024-03-01T10:00:00Z",
    "mysql -p prompts for the password",
    "Pass --token whatever you like",
]


@pytest.mark.parametrize("form", IDS + STAND_INS + NOTES)
def test_what_is_no_credential_stays(form: str) -> None:
    assert find_secret(filled(form)) is None
    assert redact(filled(form)) == filled(form)


@pytest.mark.parametrize(
    "letters",
    [ALPHANUMERIC, ALPHANUMERIC + "+/", ALPHANUMERIC + "-_", ALPHANUMERIC + "!@#$%^&*", "0123abcd"],
)
def test_nearly_all_generated_values_are_found(letters: str) -> None:
    notes = [f"The password is {made_up(seed, 20, letters)}" for seed in range(500)]
    assert sum(find_secret(note) is not None for note in notes) >= 485


@pytest.mark.parametrize(
    "command", ["DB_PWD=hunter2 run", "redis-cli -a hunter2", "run --db-password hunter2"]
)
def test_captured_text_loses_even_a_plain_value(command: str) -> None:
    assert redact(command) == command
    assert redact(command, captured=True) == command.replace("hunter2", REDACTED)


def test_a_credential_that_two_rules_find_keeps_the_patterns_fingerprint() -> None:
    head = made_up(1)
    text = f"password: {head},{made_up(2, 4)}"
    assert fingerprints(text) == {
        hashlib.blake2b(head.encode(), digest_size=8).hexdigest(): "password"
    }
    assert redact(text) == f"password: {REDACTED}"


def test_a_long_value_goes_whole() -> None:
    assert redact(f"The token is {made_up(1, 5000)}.") == f"The token is {REDACTED}."


@given(
    st.lists(st.sampled_from([*"\n\r |-:=`'<>İ\0", "token", "curl -u ", "://", "@", made_up(1)]))
)
def test_redaction_changes_a_text_exactly_if_it_holds_a_credential(pieces: list[str]) -> None:
    text = "".join(pieces)
    assert (redact(text) != text) == (find_secret(text) is not None)

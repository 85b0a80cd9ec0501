"""What merely sounds like a secret stays, or a mined solution would say nothing."""

import pytest

from memd.fixes.secret_values import redact_command, redact_source


@pytest.mark.parametrize(
    "command",
    ["pip install secretstorage keyring", "npm i jsonwebtoken zod", "pytest test_token.py a.py"],
)
def test_a_harmless_command_stays_whole(command):
    assert redact_command(command) == command


@pytest.mark.parametrize(
    "line",
    ['token = os.environ["API_TOKEN"]', "if password is None:", 'tokenizer = load("small")'],
)
def test_a_line_without_a_value_stays_whole(line):
    assert redact_source(line) == line


@pytest.mark.parametrize(
    "line",
    [
        "password: walrus  # staging (rotate monthly)",
        "db_pass: $3walrus",
        "ENV DB_PASS walrus",
        "  adminPass: walrus",
        'DBPASS = "walrus"',
        'const stripeKey = "walrus";',
        'sql.Open("mysql", "root:walrus@tcp(db:3306)/shop")',
        'DriverManager.getConnection(url, "admin", "walrus");',
    ],
)
def test_a_weak_password_in_a_line_goes(line):
    assert "walrus" not in redact_source(line)


@pytest.mark.parametrize(
    "command", ["export STRIPE_KEY=walrus && make", "cat >a.yml <<END\ndb_pass: walrus\nEND\nmake"]
)
def test_a_weak_password_in_a_command_goes(command):
    assert "walrus" not in redact_command(command) and redact_command(command).endswith("make")

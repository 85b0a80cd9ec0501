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

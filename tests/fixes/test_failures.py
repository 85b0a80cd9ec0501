"""Telling a failure from a success where the command line hides the status."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.fixes.commands import parts
from memd.fixes.failures import masked_errors, may_have_failed

ERROR = "ModuleNotFoundError: No module named 'yaml'"


@pytest.mark.parametrize(
    "command",
    [
        "python app.py 2>&1 | tail -5",
        "cd api && PORT=1 timeout 60 python app.py |& head",
        "(cd api && make) 2>&1 | tee build.log | grep -i error",
        "make || true",
        "{ make; } 2>&1 | tail; git diff --stat",
        "python app.py --log debug 2>&1 |\n tail  # don't flood",
        "make || echo 'it failed'",
        "make; echo $?",
        "make\necho done",
        "make >build.log 2>&1; tail -20 build.log",
        "cat data.json | python load.py 2>&1 | tail",
        "sed -i s/a/b/ app.py && pytest --log-level=INFO | tail; git status",
        "cat >try.py <<'EOF'\nimport yaml; cat = 1\nEOF\npython try.py 2>&1 | tail",
        "bash -lc 'make 2>&1 | tail'",
        "docker compose run api pytest | tail",
        "for n in 1 2; do pytest | tail -3; done",
    ],
)
def test_an_error_behind_these_is_a_failure(command):
    assert [error.message for error in masked_errors(command, ERROR)] == [ERROR]


@pytest.mark.parametrize(
    "command",
    [
        "python app.py",
        "cd api; python app.py && echo done",
        "python 'a | b.py'",
        "python app.py || python3 app.py",
        "set -o pipefail; python app.py | tail",
        "cat old.log",
        "gunzip -c old.gz | tail",
        "git -P notes show | head",
        "command grep -h Error notes | head",
        "tail x.log | grep Error",
        "sudo cat /var/log/syslog | tail",
        "git -C api log | head",
        "grep -r Error . | head",
        "find . -name '*.txt' | xargs grep Error | head",
        "docker logs api 2>&1 | tail",
        "docker compose -f dev.yml logs api | tail",
        "kubectl -n shop logs api | tail",
        "journalctl -u api | tail",
        "gh run view 7 --log-failed | tail",
        "ssh box 'tail out' | head",
        "python summary.py old.log | head",
        "cat notes.md; make | tail",
        "make | tail; cat notes.md",
        f'echo "{ERROR}" | tee notes',
    ],
)
def test_an_error_in_the_output_of_these_is_none(command):
    assert masked_errors(command, ERROR) == []


@pytest.mark.parametrize(
    ("command", "output", "failed"),
    [
        ("pytest | tail", f"{ERROR}\n3 passed in 0.1s", False),
        ("pytest | tail", f"{ERROR}\n1 failed, 2 passed in 0.1s", True),
        ("python -m unittest | tail", f"Traceback (most recent call last):\n{ERROR}\nOK", False),
        ("pytest | tail -1", "1 failed, 2 passed in 0.1s", True),
        ("npm test | tail", "✓ locks after 3 failed attempts\nTests: 1 passed", False),
        ("pip install a | tail", "Requirement already satisfied: a", False),
        ("pip install a | tail", "ERROR: b requires c<2\nSuccessfully installed a-1", False),
        ("cargo run | tail", "Finished `dev`\nthread 'main' panicked at a.rs:1:1:\nno PORT", True),
        ("make | tail", "a.c:1:2: warning: unused variable 'error'", False),
        ("./check; echo $?", f"{ERROR}\n0", False),
        ("./check | tail; echo $?", f"{ERROR}\n0", True),
        ('./check; echo "exit: $?"', "the disk is full\nexit: 3", True),
        ("./check | grep x; echo $?", "1", False),
        ("./check | tail; echo ${PIPESTATUS[0]}", "the disk is full\n3", True),
    ],
)
def test_the_output_decides(command, output, failed):
    assert bool(masked_errors(command, output)) == failed


@pytest.mark.parametrize(
    ("command", "proves"),
    [
        ("make 2>&1 | tail", True),
        ("make 2>&1 | grep -i error", True),
        ("make >out 2>&1; tail out", True),
        ("make 2>&1 | grep -i warning; true", False),
        ("make 2>&1 | sed -n 2,3p", False),
        ("make 2>&1 | wc -l", False),
        ("make >/tmp/out 2>&1; echo finished", False),
    ],
)
def test_silence_proves_a_success_only_where_an_error_would_have_shown(command, proves):
    assert may_have_failed(command, "", [ERROR]) != proves


@given(st.lists(st.sampled_from([*" \n|&;<>'\"\\()$?", "echo ", "sh -c ", "make", "tail"])))
def test_any_command_line_can_be_read(words):
    command = "".join(words)
    assert all(parts(command)[0])
    assert [error.message for error in masked_errors(command, ERROR)] in ([], [ERROR])


def test_many_options_of_git_are_read_in_one_way():
    options = "-C " * 80
    assert masked_errors(f"git {options}push | tail", ERROR)
    assert not masked_errors(f"git {options}log | tail", ERROR)

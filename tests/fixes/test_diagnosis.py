"""Finding the error in a tool's output. The samples follow what the real tools print."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.fixes.diagnosis import diagnose
from memd.fixes.signatures import is_same
from memd.records.redaction import redact_captured, redacted_ends

# THING tells one error from another. FOLDER, FILE and LINE do not.
OUTPUTS = {
    "python": 'Traceback (most recent call last):\n  File "FOLDER/FILE.py", line LINE, in main\n'
    "    start()\nAttributeError: module 'os' has no attribute 'THING'",
    "python, chained": "ModuleNotFoundError: No module named 'THING'\n\nThe above exception was "
    'the direct cause of the following exception:\n\n  File "FILE.py", line LINE, in <module>\n'
    "RuntimeError: cannot start FILE",
    "pytest": "file FOLDER/test_FILE.py, line LINE\n  def test_FILE(THING): pass\n"
    "E       fixture 'THING' not found\n=========== 1 error in 0.LINEs ===========",
    "pip": "ERROR: Could not find a version that satisfies the requirement THING "
    "(from versions: none)\nERROR: No matching distribution found for THING",
    "node": "Error: ENOENT: no such file or directory, open 'FOLDER/THING.pem'\n"
    "    at Object.<anonymous> (FOLDER/FILE.js:LINE:15)\n\nNode.js v20.20.2",
    "npm": 'npm error Missing script: "THING"\nnpm error\n'
    "npm error A complete log of this run can be found in: FOLDER/LINE-debug-0.log",
    "tsc": "FILE.ts(LINE,15): error TS2307: Cannot find module 'THING' or its type declarations.",
    "rustc": "   Compiling FILE v0.1.0 (FOLDER)\nerror[E0432]: unresolved import `THING`\n"
    " --> src/FILE.rs:LINE:5\n  |\nerror: could not compile `FILE` due to 1 previous error",
    "rust panic": "thread 'main' (LINE) panicked at FILE.rs:LINE:37:\nTHING must be set: "
    "NotPresent\nstack backtrace:\n   0: rust_begin_unwind",
    "go": "# FILE\n./FILE.go:LINE:14: undefined: THING",
    "javac": "FILE.java:LINE: error: cannot find symbol\nclass FILE { THING a; }\n"
    "            ^\n  symbol:   class THING\n  location: class FILE\n1 error",
    "java": 'Exception in thread "main" java.lang.RuntimeException: FILE failed\n'
    "\tat FILE.main(FILE.java:LINE)\nCaused by: java.lang.ClassNotFoundException: org.THING.Driver"
    "\n\t... LINE more",
    "ruby": "<internal:FOLDER/kernel_require.rb>:LINE:in `require': cannot load such file -- THING "
    "(LoadError)\n\tfrom FILE.rb:LINE:in `<main>'",
    "php": "PHP Fatal error:  Uncaught Error: Call to undefined function THING() in "
    "FOLDER/FILE.php:LINE\nStack trace:\n#0 {main}",
    "perl": "Undefined subroutine &main::THING called at FILE.pl line LINE.",
    "lua": "lua5.4: FILE.lua:LINE: attempt to call a nil value (global 'THING')\n"
    "stack traceback:\n\tFILE.lua:LINE: in main chunk\n\t[C]: in ?",
    "g++": "FILE.cpp: In function 'int FILE()':\nFILE.cpp:LINE:21: error: ‘THING’ was not declared"
    " in this scope\nmake: *** [Makefile:LINE: FILE] Error 1",
    "cmake": 'CMake Error at CMakeLists.txt:LINE (THING):\n  Unknown CMake command "THING".\n\n\n'
    "-- Configuring incomplete, errors occurred!",
    "loader": "./FILE: error while loading shared libraries: libTHING.so: cannot open shared "
    "object file: No such file or directory",
    "bash": "FILE.sh: line LINE: THING: unbound variable",
}


def each_line(prefix):
    return lambda text: "".join(f"{prefix}{line}\n" for line in text.split("\n"))


def chatter(lines):
    return "".join(f"2031-05-01T10:00:00Z INFO request {n} handled\n" for n in range(lines))


SURROUNDINGS = {
    "bare": str,
    "colours and CRLF": lambda text: each_line("\x1b[31m")(text).replace("\n", "\x1b[0m\r\n"),
    "an agent's report": lambda text: f"Exit code 1\n{text}",
    "CI": each_line("2031-05-01T10:00:07.1234567Z "),
    "docker build": each_line("#8 0.412 "),
    "compose": each_line("web-1  | "),
    "amid a long log": lambda text: f"{chatter(400)}{text}\n{chatter(400)}",
}


def output(tool, thing, folder="/home/dev/shop", file="app", line="3"):
    text = OUTPUTS[tool].replace("THING", thing).replace("FOLDER", folder)
    return text.replace("FILE", file).replace("LINE", line)


def message(text):
    return diagnose(text)[0].message


@pytest.mark.parametrize("tool", OUTPUTS)
def test_a_repeat_has_the_same_message_and_a_look_alike_does_not(tool):
    first = message(output(tool, "alpha"))
    assert "alpha" in first
    for name, surround in SURROUNDINGS.items():
        repeat = output(tool, "alpha", "/srv/ci/4182/billing", "worker", "77")
        assert message(surround(repeat)) == first, name
        assert not is_same(message(surround(output(tool, "beta"))), first), name


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("segfault at 0x7f3a2c001000", "segfault at 0x55d0c0ffee00", True),
        ("Error: timed out after 30s", "Error: timed out after 2.5 seconds", True),
        ("listen EADDRINUSE 0.0.0.0:3000", "listen EADDRINUSE 127.0.0.1:8080", True),
        ("KeyError: 'the port number'", 'KeyError: "the port number"', True),
        ("ImportError: No module named 'yaml'", "No module named yaml", True),
        ("connect ECONNREFUSED 127.0.0.1:5432", "connect ECONNREFUSED 127.0.0.1:6379", False),
        ("Error: HTTP 401", "Error: HTTP 404", False),
        ("KeyError: 'port'", "ValueError: 'port'", False),
        ("Error: requires node 18", "Error: requires node 22", False),
    ],
)
def test_what_varies_is_ignored_and_what_matters_is_kept(one, other, same):
    assert is_same(message(one), message(other)) == same


def test_a_bare_outcome_is_vague():
    assert diagnose("Exit code 1\nBuild failed")[0].vague
    assert not diagnose(output("go", "alpha"))[0].vague


@given(st.text(" \t\n\r:/.'\"[]()#|\x1b\0aE1mError"))
def test_any_text_is_an_error_or_blank(text):
    assert all(error.message for error in diagnose(text))


@pytest.mark.parametrize(
    "command",
    [
        "PGPASSWORD=hunter2 psql",
        "mysql -u root -phunter2",
        "curl -u me:hunter2 example.com",
        "deploy --token hunter2",
        "git clone https://me:hunter2@example.com/a.git",
        "cat /Users/hunter2/.netrc",
    ],
)
def test_credentials_and_homes_are_redacted(command):
    assert "hunter2" not in redact_captured(command)
    assert "hunter2" not in redacted_ends(f"{command} {'x ' * 20_000} {command}", 200)

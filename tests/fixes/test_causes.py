"""Outputs that differ only in their cause, or in their test, are different errors."""

import pytest

from memd.fixes.diagnosis import diagnose

PYTEST = "____ TEST ____\n\n    def TEST():\n>       {}\nE       {}\n\ntest_a.py:3: Failed\n"
CAPTURED = "---- Captured stderr call ----\nTHING is not set\n==== short test summary info ====\n"

CAUSES = {
    "node's cause": "TypeError: fetch failed\n    at a (/w/a.js:1:7) {\n"
    "  [cause]: Error: read THING\n      at b (node:net:1:2) {\n    errno: -104\n  }\n}",
    "node's causes": "TypeError: fetch failed\n    at a (/w/a.js:1:7) {\n"
    "  cause: AggregateError [ECONNREFUSED]: \n      at b (node:net:1:2) {\n"
    "    [errors]: [\n      Error: connect ECONNREFUSED THING:5432",
    "a quoted build": 'CMake Error at /m/Test.cmake:70 (message):\n  The C compiler\n\n    "cc"\n\n'
    "  is not able to compile a simple test program.\n\n  It fails with the following output:\n\n"
    "    cc -c a.c\n    cc: error: unrecognized command-line option '-fTHING'\n"
    "    gmake: *** [Makefile:127: a/fast] Error 2\n\n-- Configuring incomplete, errors occurred!",
    "a name set apart": "CMake Error at CMakeLists.txt:2 (project):\n  The CMAKE_C_COMPILER:\n\n"
    "    THING\n\n  is not a full path and was not found in the PATH.",
    "javac in Japanese": "A.java:1: エラー: シンボルを見つけられません\nclass A { B b; }\n"
    "          ^\n  シンボル:   クラス THING\n  場所: クラス A\nエラー1個",
    "maven in Chinese": "[ERROR] /w/A.java:[3,5] 找不到符号\n[ERROR]   符号:   类 THING",
    "a handled exception": "KeyError: 'THING'\n\nDuring handling of the above exception, another "
    "exception occurred:\n\nRuntimeError: Application startup failed",
    "a long chain": "error: failed to get `x`"
    + "\n\nCaused by:\n  failed to load `x`" * 5
    + "\n\nCaused by:\n  failed to read `THING`\n\nCaused by:\n  No such file or directory",
    "a numbered chain": "Error: no start\n\nCaused by:\n    0: no a\n    1: no b\n    2: THING",
    "tsc": "a.ts(1,10): error TS2769: No overload matches this call.\n"
    "  The last overload gave the following error.\n    Type 'THING' is not assignable to 'B'.",
    "an exit in a test": PYTEST.format("main()", "SystemExit: 1") + CAPTURED,
    "a status in a test": PYTEST.format("assert done.returncode == 0", "assert 1 == 0") + CAPTURED,
    "a Go test's log": "--- FAIL: TestA (0.00s)\n    a_test.go:3: starting the server\n"
    "    a_test.go:9: THING is not set\nFAIL",
    "a verbose Go test": "=== RUN   TestA\n    a_test.go:3: connected\n--- PASS: TestA (0.00s)\n"
    "=== RUN   TestB\n    a_test.go:9: THING is not set\n--- FAIL: TestB (0.00s)\nFAIL",
    "a logged error": "ERROR:root:telemetry is unreachable\nTHING is not set",
    "an error that was survived": "error: no cache, continuing\nTHING differs from its copy",
    "a complaint before the last words": "Docker is not running\nTHING differs from its copy\n"
    "make: *** [Makefile:3: all] Error 1",
    "an exception group": "  + Exception Group Traceback (most recent call last):\n"
    "  | ExceptionGroup: unhandled errors in a TaskGroup (1 sub-exception)\n"
    "  +-+---------------- 1 ----------------\n    | Traceback (most recent call last):\n"
    "    |   File \"a.py\", line 3, in f\n    |     import a\n    | KeyError: 'THING'\n"
    "    +------------------------------------",
    "TAP": "not ok 1 - a\n  ---\n  duration_ms: 3.8\n  error: |-\n    THING went away\n"
    "  code: 'ERR_TEST_FAILURE'\n  ...\n1..1\n# fail 1",
    "a server's hook": "Total 3 (delta 0), reused 0\nremote: Resolving deltas: 100% (2/2)\n"
    "remote: THING lacks a ticket\nTo origin\n ! [remote rejected] a -> a (pre-receive hook "
    "declined)\nerror: failed to push some refs to 'origin'",
    "a diff": "AssertionError [ERR_ASSERTION]: Expected values to be strictly deep-equal:\n"
    "+ actual - expected\n\n  {\n+   THING: 1\n-   THING: 2\n  }\n    at a (/w/a.js:1:19)",
}
TESTS = {
    "jest": "FAIL ./a.test.js\n  ● TEST\n\n    expect(received).toBe(expected) // Object.is "
    "equality\n\n    Expected: true\n    Received: false\n\nTests:       1 failed, 1 total",
    "vitest": " FAIL  a.test.ts > TEST\nAssertionError: expected false to be true",
    "mocha": "  1) TEST:\n     AssertionError: expected 1 to equal 2",
    "unittest": "FAIL: TEST (a.T.TEST)\nAssertionError: False is not true\n\nFAILED (failures=1)",
    "pytest": PYTEST.format("with raises(KeyError):", "Failed: DID NOT RAISE <class 'KeyError'>"),
    "pytest's summary": "FAILED test_a.py::TEST - AssertionError: assert 1 == 0",
    "cargo": "thread 'TEST' panicked at a.rs:1:4:\ncalled `Option::unwrap()` on a `None` value",
    "go": "--- FAIL: TEST (0.00s)\n    a_test.go:9: got 3, want 4\nFAIL",
    "surefire": "[ERROR] A.TEST -- Time elapsed: 0.01 s <<< FAILURE!\n"
    "org.opentest4j.AssertionFailedError: expected: <true> but was: <false>",
}


def assert_told_apart(template, blank):
    learned = diagnose(template.replace(blank, "walrus"))[0]
    assert "walrus" in learned.message and not learned.vague
    assert learned.message not in [e.message for e in diagnose(template.replace(blank, "otter"))]
    in_ci = "".join(f"2031-05-01T10:00:07Z {line}\n" for line in template.split("\n"))
    assert diagnose(in_ci.replace(blank, "walrus"))[0].message == learned.message


@pytest.mark.parametrize("kind", CAUSES)
def test_the_main_error_holds_the_cause(kind):
    assert_told_apart(CAUSES[kind], "THING")


@pytest.mark.parametrize("runner", TESTS)
def test_a_failure_that_any_test_could_have_takes_the_name_of_its_own(runner):
    assert_told_apart(TESTS[runner], "TEST")


@pytest.mark.parametrize(
    "error", ["KeyError: 'result'", "AssertionError: the cache is stale", "assert 401 == 200"]
)
def test_a_failure_that_names_something_is_the_same_in_any_test(error):
    assert diagnose(PYTEST.format("run()", error))[0].message == error


def test_another_tests_standard_error_is_no_cause():
    failure = PYTEST.format("main()", "SystemExit: 1")
    errors = diagnose(failure.replace("TEST", "test_quiet") + failure + CAPTURED)
    assert errors[0].message == "SystemExit: 1 in: test_quiet"


@pytest.mark.parametrize(
    "output",
    [
        "AssertionError: False is not true",
        "expect(received).toBe(expected)\n\nExpected: 1\nReceived: 2",
        "Checking that the tree is clean\nmake: *** [Makefile:3: all] Error 1",
    ],
)
def test_what_fits_any_failure_is_vague(output):
    assert diagnose(output)[0].vague


def test_lines_that_are_kept_together_are_also_errors_by_themselves():
    errors = diagnose("ERROR:root:telemetry is unreachable\nDATABASE_URL is not set")
    assert [error.message for error in errors[1:]] == [
        "DATABASE_URL is not set",
        "telemetry is unreachable",
    ]


def test_progress_after_a_complaint_is_no_part_of_the_error():
    complaint = "cp: cannot stat 'a.txt': No such file or directory"
    errors = diagnose(f"{complaint}\nCleaning up\nmake: *** [Makefile:3: all] Error 1")
    assert [error.message for error in errors] == [complaint]

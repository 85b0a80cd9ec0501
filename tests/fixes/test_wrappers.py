"""The cause is found behind a tool's summary, and a summary alone stands for nothing."""

import shutil
import subprocess

import pytest

from memd.fixes.diagnosis import diagnose
from memd.fixes.wrappers import is_wrapper

GRADLE_END = "\n\n* Try:\n> Run with --scan to get full insights.\n\nBUILD FAILED in 4s\n"
GRADLE_END += "3 actionable tasks: 2 executed, 1 up-to-date"

# Each prints the output of a step in place of CAUSE.
RUNNERS = {
    "make": "cc -O2 -o a a.c\nCAUSE\nmake[1]: *** [Makefile:8: a] Error 1\n"
    "make[1]: Leaving directory '/w'\nmake: *** [Makefile:2: all] Error 2",
    "make in German": "make[1]: Verzeichnis „/w“ wird betreten\nCAUSE\n"
    "make[1]: *** [Makefile:8: a] Fehler 1\n"
    "make: *** Es wird auf noch nicht beendete Prozesse gewartet....",
    "make in Chinese": "make[1]: 进入目录“/w”\nCAUSE\nmake[1]: *** [Makefile:8：a] 错误 1",
    "ninja": "[1/2] Generating a\nFAILED: a\ncd /w && ./gen -o a\nCAUSE\n"
    "ninja: build stopped: subcommand failed.",
    "gradle": "> Task :gen FAILED\nCAUSE\n\nFAILURE: Build failed with an exception.\n\n"
    "* What went wrong:\nExecution failed for task ':gen'.\n"
    f"> Process 'command 'sh'' finished with non-zero exit value 1{GRADLE_END}",
    "gradle's compiler": "> Task :compileKotlin FAILED\nCAUSE\n\n* What went wrong:\n"
    "Execution failed for task ':compileKotlin'.\n> A failure occurred while executing org.a.Work\n"
    f"   > Compilation error. See log for more details{GRADLE_END}",
    "maven": "[INFO] --- exec:3.1.0:exec @ a ---\nCAUSE\n[INFO] BUILD FAILURE\n"
    "[ERROR] Failed to execute goal org.a:exec:3.1.0:exec (gen) on project a: Command execution "
    "failed.: Process exited with an error: 1 (Exit value: 1) -> [Help 1]\n[ERROR] \n"
    "[ERROR] To see the full stack trace of the errors, re-run Maven with the -e switch.\n"
    "[ERROR] [Help 1] http://cwiki.apache.org/MojoExecutionException",
    "cargo": "   Compiling a v0.1.0 (/w)\nerror: failed to run custom build command for `a v0.1.0`"
    "\n\nCaused by:\n  process didn't exit successfully: `/w/build` (exit status: 1)\n"
    "  --- stdout\n  cargo:rerun-if-env-changed=A\n\n  --- stderr\n  CAUSE",
    "npm": "npm error code 1\nnpm error path /w/node_modules/a\nnpm error command failed\n"
    "npm error command sh -c ./gen\nnpm error CAUSE\n"
    "npm error A complete log of this run can be found in: /w/debug-0.log",
    "npm 6": "> a@1.0.0 build /w\n> ./gen\n\nCAUSE\nnpm ERR! code ELIFECYCLE\nnpm ERR! errno 1\n"
    "npm ERR! a@1.0.0 build: `./gen`\nnpm ERR! Exit status 1\n"
    "npm ERR! Failed at the a@1.0.0 build script.\n"
    "npm ERR! This is probably not a problem with npm. There is likely additional logging above.",
    "yarn": "yarn run v1.22.22\n$ ./gen\nCAUSE\nerror Command failed with exit code 1.\n"
    "info Visit https://yarnpkg.com/en/docs/cli/run for documentation about this command.",
    "pnpm": "> a@1.0.0 build /w\nCAUSE\n ELIFECYCLE  Command failed with exit code 1.",
    "pip": "Collecting a\n  error: subprocess-exited-with-error\n\n"
    "  × Building wheel for a (pyproject.toml) did not run successfully.\n  │ exit code: 1\n"
    "  ╰─> [2 lines of output]\n      CAUSE\n"
    "      error: command '/usr/bin/gcc' failed with exit code 1\n      [end of output]\n\n"
    "  ERROR: Failed building wheel for a\nFailed to build a\nERROR: Could not build wheels for a,"
    " which is required to install pyproject.toml-based projects",
    "docker": "#8 [3/4] RUN ./gen\n#8 0.412 CAUSE\n"
    '#8 ERROR: process "/bin/sh -c ./gen" did not complete successfully: exit code: 1\n------\n'
    'ERROR: failed to solve: process "/bin/sh -c ./gen" did not complete successfully: '
    "exit code: 1",
    "go generate": 'CAUSE\nmain.go:3: running "gen": exit status 1',
    "msbuild": 'CAUSE\nC:\\w\\a.csproj(9,5): error MSB3073: The command "gen" exited with code 1.\n'
    "\nBuild FAILED.\n    0 Warning(s)\n    1 Error(s)\n\nTime Elapsed 00:00:01.20",
    "xcodebuild": "CAUSE\nCommand PhaseScriptExecution failed with a nonzero exit code\n\n"
    "** BUILD FAILED **\n\nThe following build commands failed:\n"
    "\tPhaseScriptExecution Gen /w/a.sh (in target 'A' from project 'A')\n(1 failure)",
    "bazel": "ERROR: /w/BUILD:3:8: Executing genrule //:a failed: (Exit 1): bash failed: error "
    "executing command (from target //:a) /bin/bash -c ./gen\nCAUSE\nTarget //:a failed to build\n"
    "INFO: Elapsed time: 0.3s\nERROR: Build did NOT complete successfully",
    "python": 'CAUSE\nTraceback (most recent call last):\n  File "a.py", line 1, in <module>\n'
    "subprocess.CalledProcessError: Command '['./gen']' returned non-zero exit status 1.",
    "apt": "Setting up a (1.0) ...\nCAUSE\nE: Sub-process /usr/bin/dpkg returned an error code (1)",
    "just": "CAUSE\nerror: Recipe `gen` failed on line 3 with exit code 1",
    "git": "CAUSE\nTo example.com:a/b.git\n ! [remote rejected] a -> a (pre-receive hook declined)"
    "\nerror: failed to push some refs to 'example.com:a/b.git'",
    "CI": "CAUSE\n##[error]Process completed with exit code 1.",
}
CAUSES = [
    "a.c:1:10: fatal error: THING.h: No such file or directory",
    "KeyError: 'THING'",
    "cp: cannot stat 'THING': No such file or directory",
    "The lockfile of THING is stale",
    "./gen: Zeile 3: THING: Kommando nicht gefunden",
    "a.c:1:10: 致命的エラー: THING.h: そのようなファイルやディレクトリはありません",
]


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_cause_reads_the_same_inside_a_runner_as_without_it(runner):
    for cause in CAUSES:
        [bare] = diagnose(cause)
        wrapped = diagnose(RUNNERS[runner].replace("CAUSE", cause))
        assert "THING" in bare.message
        assert [(error.message, error.vague) for error in wrapped] == [(bare.message, False)]


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_runner_without_a_cause_is_vague(runner):
    assert diagnose(RUNNERS[runner].replace("CAUSE", ""))[0].vague


@pytest.mark.parametrize(
    "output",
    [
        "ATest > THING FAILED\n    java.lang.AssertionError at ATest.java:12\n\n"
        "Execution failed for task ':test'.\n> There were failing tests. See the report at: /r",
        "ATest > THING() FAILED\n    java.lang.IllegalStateException at A.java:9\n"
        "        Caused by: java.net.ConnectException at B.java:2",
        "Execution failed for task ':a'.\n> Could not resolve all files for configuration ':b'.\n"
        f"   > Could not resolve org:lib:1.\n      > Could not GET 'https://THING/'.{GRADLE_END}",
        "[ERROR] Tests run: 1, Failures: 1, Errors: 0 <<< FAILURE! - in ATest\n[ERROR] Failures: \n"
        "[ERROR]   ATest.adds:12 expected: <THING> but was: <b>\n"
        "[ERROR] Failed to execute goal a:b:3:test (c) on project a: There are test failures.",
        'error: linking with `cc` failed: exit status: 1\n  |\n  = note: "cc" "-m64"\n'
        "  = note: /usr/bin/ld: cannot find -lTHING\n  collect2: error: ld returned 1 exit status",
        "error: linking with `link.exe` failed: exit code: 1181\n"
        "  = note: LINK : fatal error LNK1181: cannot open input file 'THING.lib'",
        "ld: library not found for -lTHING\nclang: error: linker command failed with exit code 1",
        "--   Package 'THING', required by 'virtual:world', not found\n"
        "CMake Error at /m/FindPkgConfig.cmake:607 (message):\n  A required package was not found",
        "* What went wrong:\nCould not open the cache for settings file 'a'.\n> THING is too new",
        "ERROR in ./src/a.js 1:0-20\nModule not found: Error: Can't resolve 'THING' in '/w'",
        "ATest > THING FAILED\n    org.junit.ComparisonFailure at ATest.java:3",
        "--- FAIL: TestA (0.00s)\n    a_test.go:9: got THING, want b\nFAIL\nFAIL\ta/b\t0.01s",
        "thread 'a' panicked at a.rs:1:3:\nassertion `left == right` failed\n  left: THING\n"
        " right: 2\ntest result: FAILED. 1 failed\nerror: test failed, to rerun pass `-p`",
        "error: gpg failed to sign the data\ngpg: signing failed: THING\n"
        "fatal: failed to write commit object",
        "ssh: Could not resolve hostname THING\nSchwerwiegend: Konnte nicht vom Remote-Repository "
        "lesen.\n\nBitte stellen Sie sicher, dass die korrekten Zugriffsberechtigungen bestehen",
        "a.c: Dans la fonction « main » :\na.c:2:7: attention : variable « b » inutilisée\n"
        "a.c:3:5: erreur : « THING » non déclaré\ncompilation terminée.",
        "错误：源引用规格 THING 没有匹配\n错误：无法推送一些引用到 'example.com:a/b.git'",
    ],
)
def test_the_main_error_holds_what_tells_it_from_others(output):
    error = diagnose(output)[0]
    assert "THING" in error.message and not error.vague


@pytest.mark.parametrize(
    "line",
    [
        "> Checkstyle rule violations were found. See the report at: file:///w/main.html",
        "> Compilation failed; see the compiler error output for details.",
        'error: could not compile `shop` (bin "shop") due to 2 previous errors; 1 warning emitted',
        "error: metadata-generation-failed",
        "× Encountered error while generating package metadata.",
        "RuntimeError: Error compiling objects for extension",
        "Error: `make` failed with exit code: 2",
        "error during build:",
        "Failed to compile.",
        "> Build failed because of webpack errors",
        "webpack 5.9.0 compiled with 2 errors in 812 ms",
        "Found 3 errors in 2 files (checked 9 source files)",
        "✖ 3 problems (3 errors, 0 warnings)",
        "12 examples, 1 failure",
        "Errors while running CTest",
        "husky - pre-commit script failed (code 1)",
        "ERROR: Service 'web' failed to build : Build failed",
        "An error occurred while installing pg (1.5.4), and Bundler cannot continue.",
        "Gem::Ext::BuildError: ERROR: Failed to build gem native extension.",
        "error: builder for '/nix/store/a.drv' failed with exit code 2;",
        "Job for a.service failed because the control process exited with error code.",
        "====== 1 failed, 3 passed in 0.2s ======",
        "Failed!  - Failed:     1, Passed:     3, Total:     4, Duration: 9 ms - A.Tests.dll",
        "╰─▶ Call to `setuptools.build_meta.build_wheel` failed (exit status: 1)",
        "Error: Command failed with exit code 1: git push",
        "Fehler beim Buildvorgang.",
        "ビルドに失敗しました。",
    ],
)
def test_a_summary_is_vague(line):
    assert diagnose(line)[0].vague


@pytest.mark.parametrize(
    "line",
    [
        "fatal: Authentication failed for 'https://example.com/a.git/'",
        "Error: Request failed with status code 404",
        "error: command 'gcc' failed: No such file or directory",
        "Error: Command failed: ENOSPC",
        "Build failed: disk quota exceeded",
        "Error: unknown command 'build'",
        "Task 'lint' not found in root project 'a'.",
        "ERROR: failed to solve: python:3.99: not found",
        "error: failed to run `rustc` to learn about target-specific information",
        "process didn't exit successfully: `rustc a.rs` (signal: 9, SIGKILL: kill)",
        "git ls-remote: exit status 128: terminal prompts disabled",
        "AssertionError: expected exit code 0",
        "error: linker `cc` not found",
        "Error: Test failed: 2 != 3",
        "Failed to install the following SDK packages as some licences have not been accepted.",
        "Host key verification failed.",
        "ModuleNotFoundError: No module named 'build'",
        "collect2: fatal error: ld terminated with signal 9 [Killed]",
        "Could not install packages due to an OSError: [Errno 30] Read-only file system",
        "Error: The 'test' script failed to parse config.json",
        "Fehler: Test-Datenbank nicht gefunden",
    ],
)
def test_a_line_that_gives_a_reason_is_no_wrapper(line):
    assert not is_wrapper(line)


@pytest.mark.parametrize("line", ["Zeile 12", "ligne 12 ", "строка 12", "第 12 行", "12. satır"])
def test_a_translated_line_number_is_ignored(line):
    assert diagnose(f"./run.sh: {line}: jq: 未找到命令")[0].message == "jq: 未找到命令"


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize("language", ["en", "de", "fr", "ja", "zh_CN"])
def test_real_make_in_any_language(tmp_path, monkeypatch, language):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setenv("LANGUAGE", language)
    (tmp_path / "Makefile").write_text("a:\n\t$(MAKE) b\nb:\n\tcp walrus.txt c\nd:\n\tfalse\n")

    def error(target):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(["make", target], cwd=tmp_path, check=False, **pipes)
        return diagnose(done.stdout.decode())[0]

    assert "walrus.txt" in error("a").message and error("a") == error("b")
    assert error("d").vague

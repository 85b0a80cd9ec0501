"""learn, fix and run."""

import argparse
import os
import shlex
import signal
import sys
import textwrap
import time
from argparse import ArgumentParser, Namespace
from typing import get_args

from memd.api.fixes import Match, Matches, Mined, PatternKind
from memd.cli import options
from memd.cli.output import at_terminal, emit, one_line, say, warn
from memd.cli.records import report_written
from memd.cli.wrapping import whole
from memd.client import Client
from memd.errors import MemdError
from memd.wording import counted

_SENT_WHOLE = 500_000  # characters; the socket takes 8 MiB, and JSON may need six bytes for one
_RUN_TIMEOUT = 10
_CUT_SHORT = (signal.SIGHUP, signal.SIGINT, signal.SIGPIPE, signal.SIGTERM)  # no fault to look up


def define_learn(parser: ArgumentParser) -> None:
    parser.add_argument("error", nargs="?", help="its output; without it, standard input")
    parser.add_argument("solution", nargs="?", help="what fixed it")
    parser.add_argument("-s", "--solution", dest="named_solution", metavar="TEXT", help="the same")
    parser.add_argument("--error", dest="named_error", help=argparse.SUPPRESS)
    parser.add_argument(
        "--kind", choices=get_args(PatternKind), help="with code or refactoring, give a situation"
    )
    parser.add_argument("--store", metavar="NAME", help="unless given: the project's, or the brain")
    parser.add_argument("--from", dest="source", metavar="PATH", help="mine transcripts instead")
    parser.add_argument("--topics", metavar="A,B", help="mine only what has one of these words")
    parser.set_defaults(intermixed=True)
    options.runs(parser, _learn)


def define_fix(parser: ArgumentParser) -> None:
    options.add_text(parser, "error", "the error or a whole log; without any, standard input")
    verdict = parser.add_mutually_exclusive_group()
    verdict.add_argument("--worked", metavar="ID", help="say that this pattern's fix worked")
    verdict.add_argument("--failed", metavar="ID", help="say that it did not")
    parser.add_argument("--solution", metavar="KEY", help="which solution, if not the first")
    options.runs(parser, _fix)


def define_run(parser: ArgumentParser) -> None:
    parser.add_argument("command", nargs=argparse.REMAINDER, help="a program and its arguments")
    options.runs(parser, _run, json=False)


def _learn(arguments: Namespace) -> None:
    error = arguments.named_error or arguments.error
    solution = arguments.named_solution or arguments.solution
    if arguments.source is not None:
        if error or solution or arguments.kind or arguments.store:
            arguments.misuse("--from goes with --topics alone")
        emit(arguments, Client().learn_from(arguments.source, topics=arguments.topics), _show_mined)
        return
    if arguments.topics:
        arguments.misuse("--topics needs --from")
    if solution is None or (error is None and os.isatty(0)):
        arguments.misuse("give an error and its solution, or pipe the error in and use --solution")
    entry = Client().learn(
        error=_sendable(options.read_input() if error in (None, "-") else error),
        solution=solution,
        kind=arguments.kind,
        store=arguments.store,
        cwd=options.here(),
        by_person=at_terminal(),
    )
    report_written(arguments, entry, "Learned")


def _show_mined(result: Mined) -> None:
    for each in result["learned"]:
        say(f"Learned {whole(each)}")
    say(
        f"{counted(result['transcripts'], 'transcript')} read, "
        f"{counted(len(result['learned']), 'pattern')} learned, {result['known']} known already, "
        f"{counted(result['skipped_lines'], 'line')} skipped."
    )
    if result["learned"]:
        say("New solutions stay private until you approve them in `memd review`.")
    if waiting := result.get("suggestions"):  # an older daemon does not say
        say(f"Waiting in `memd review`: {counted(waiting, 'suggestion')} from your own words.")
    warn(*result["problems"])


def _fix(arguments: Namespace) -> None:
    client = Client()
    if target := arguments.worked or arguments.failed:
        entry = client.fix_report(
            id=target if ":" in target else client.lookup(target, all=True)["id"],
            worked=bool(arguments.worked),
            solution=arguments.solution,
            by_person=at_terminal(),
        )
        report_written(arguments, entry, f"Confidence is now {entry['confidence']:.0%} for")
        return
    if arguments.solution:
        arguments.misuse("--solution goes with --worked or --failed")
    if not arguments.error and os.isatty(0):
        arguments.misuse("give the error, or pipe it in")
    error = options.read_input() if arguments.error in ([], ["-"]) else " ".join(arguments.error)
    emit(arguments, client.fix(_sendable(error), cwd=options.here()), _show_matches)


def _show_matches(result: Matches) -> None:
    sure = [match for match in result["matches"] if match["confident"]]
    if sure:
        say(_offer(sure))
    elif result["matches"]:
        say(f"No fix is known for: {result['error']}")
        say("\nThese are near, but may not apply:")
        for match in result["matches"]:
            say(f"\n{_described(match)}")
    else:
        warn(f"No fix is known for: {result['error']}")
        warn("Once it is solved, `memd learn` records how.")
    warn(*result.get("notes", ()))


def _offer(matches: list[Match]) -> str:
    described = "\n\n".join(f"Known fix for: {_described(match)}" for match in matches)
    command = whole(f"memd fix --worked|--failed {matches[0]['id']}")
    return f"{described}\n\nSay how it went: {command}"


def _described(match: Match) -> str:
    lines = [one_line(match["error"])]
    for solution in [match, *match["alternatives"]]:
        if solution is not match:
            lines.append(f"  or (--solution {solution['key']}):")
        author = f", by {one_line(solution['author'])}" if solution["author"] else ""
        lines.append(whole(textwrap.indent(solution["solution"], "    ")))
        lines.append(f"  confidence {solution['confidence']:.0%}{author}")
    state = "" if match["reviewed"] else ", not yet reviewed"
    lines.append(f"  {whole(match['id'])}, {counted(match['occurrences'], 'occurrence')}{state}")
    return "\n".join(lines)


def _run(arguments: Namespace) -> int:
    from memd.fixes.relay import end_like, relayed

    command = arguments.command
    if command[:1] == ["--"]:
        command = command[1:]
    if not command:
        arguments.misuse("give a command, as in: memd run -- make test")
    started = time.time()
    status, output = relayed(command, warn)
    if -status not in _CUT_SHORT:
        try:
            _report_run(shlex.join(command), status, output, started)
        except (MemdError, OSError) as error:  # the command's own result must get through
            if status:
                warn(f"No fix was looked up. {error}")
    return end_like(status)


def _report_run(command: str, status: int, output: str, started: float) -> None:
    client = Client(timeout=_RUN_TIMEOUT)
    sent = _sendable(output) if status else output[-4000:]
    result = client.learn_ran(command, status, started, options.here(), output=sent)
    if result["matches"]:
        print(file=sys.stderr)
        warn(_offer(result["matches"]))
    for each in result["learned"]:
        waits = ". It waits in `memd review`." if each in result["unreviewed"] else ""
        warn(f"Learned {whole(each)}{waits}")


def _sendable(output: str) -> str:
    """A log of any size, cut down to what the daemon would look at."""
    if len(output) <= _SENT_WHOLE:
        return output
    from memd.fixes.output import condensed

    return "\n".join(condensed(output))

"""evaluate and quality. A rubric's commands run here, in the user's own session."""

import hashlib
import os
import signal
import subprocess
import sys
import tempfile
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress

from memd.cli import options
from memd.cli.output import (
    at_terminal,
    clean,
    confirm,
    counted,
    emit,
    one_line,
    say,
    styled,
    table,
    warn,
)
from memd.cli.trend import show_trends
from memd.client import Client
from memd.errors import InvalidInput, Refused
from memd.protocol import Json

_REST = 0  # stands for every question that no other flag answers
_COLOURS = {"pass": "green", "fail": "red", "skip": "dim"}
_ANSWERS = {"y": "pass", "yes": "pass", "n": "fail", "no": "fail", "s": "skip", "skip": "skip"}
_TAIL_BYTES = 4000
_TAIL_LINES = 15


def define_evaluate(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="a rubric's name or id; without one, list them")
    for result in _COLOURS:
        parser.add_argument(
            f"--{result}",
            action="extend",
            type=_numbers,
            default=[],
            metavar="N,N",
            help=f"{result} these items; `rest` is every question left",
        )
    parser.add_argument("--approve", metavar="CODE", help="the code shown with new commands")
    parser.add_argument("--note", default="", help="a remark to keep with the score")
    parser.add_argument("--min", type=_score, default=0, metavar="SCORE", help="exit 1 below it")
    parser.add_argument(
        "--timeout", type=options.count, default=1800, metavar="SECONDS", help="for each command"
    )
    options.runs(parser, _evaluate)


def define_quality(parser: ArgumentParser) -> None:
    parser.add_argument("rubric", nargs="?", help="only this rubric")
    parser.add_argument("-n", "--limit", type=options.count, help="scores per rubric; 30")
    parser.add_argument("--all", action="store_true", help="the scores of other projects too")
    options.runs(parser, _quality)


def _quality(arguments: Namespace) -> None:
    choice = {"rubric": arguments.rubric, "limit": arguments.limit, "all": arguments.all}
    result = Client().call("quality.list", cwd=options.here(), **choice)
    emit(arguments, result, lambda result: show_trends(result["scores"], arguments.all))


def _evaluate(arguments: Namespace) -> int:
    client, cwd = Client(), options.here()
    if arguments.name is None:
        emit(arguments, client.call("rubric.list", cwd=cwd), _show_rubrics)
        return 0
    rubric = client.call("rubric.get", name=arguments.name, cwd=cwd)
    items = dict(enumerate(rubric["items"], 1))
    if not items:
        raise InvalidInput(f"{rubric['id']} has no items. Write each as `- [ ] what must hold`.")
    answers = _flagged(arguments, items)
    left = {number: item for number, item in items.items() if number not in answers}
    _require_answers({number: item for number, item in left.items() if not item["command"]})
    _require_approval(client, rubric["id"], left, arguments.approve)

    folder = _git(cwd, "rev-parse", "--show-toplevel") or cwd
    commit = _git(cwd, "rev-parse", "--verify", "--quiet", "HEAD")
    dirty = bool(commit and _git(cwd, "status", "--porcelain"))  # before commands leave files
    # A command is in a session of its own, which only `_run`'s clean-up reaches.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    outcomes = []
    for number, item in items.items():
        result, output = answers.get(number), ""
        if result is None and item["command"]:
            result, output = _run(item["command"], folder, arguments.timeout)
        result = result or _ask(item["text"])
        outcomes.append({"text": item["text"], "result": result, "weight": item["weight"]})
        if not arguments.json:
            print(styled(result, _COLOURS[result]), one_line(f"{number}. {item['text']}"))
            sys.stdout.flush()
        for line in output.splitlines()[-_TAIL_LINES:]:
            print(f"     {clean(line)}", file=sys.stderr)
    facts = {"commit": commit, "dirty": dirty, "note": arguments.note}
    score = client.call("quality.add", rubric=rubric["id"], items=outcomes, cwd=cwd, **facts)
    emit(arguments, score, _show_score)
    return 1 if score["score"] < arguments.min else 0


def _numbers(text: str) -> list[int]:
    words = text.replace(",", " ").split()
    if not all(word == "rest" or (word.isdecimal() and int(word)) for word in words):
        raise ArgumentTypeError(f"{text!r} is not item numbers such as 2,3, nor `rest`")
    return [_REST if word == "rest" else int(word) for word in words]


def _score(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 100:
            return float(text)
    raise ArgumentTypeError(f"{text!r} is not a score from 0 to 100")


def _flagged(arguments: Namespace, items: dict[int, Json]) -> dict[int, str]:
    """The results that flags give, by the item's number."""
    answers: dict[int, str] = {}
    for result in _COLOURS:
        for number in getattr(arguments, result):
            if number > len(items):
                raise InvalidInput(f"There is no item {number}: the rubric has {len(items)}.")
            if answers.setdefault(number, result) != result:
                raise InvalidInput(f"Two flags answer {number or 'the rest'}. Keep one.")
            if number != _REST and items[number]["command"] and result != "skip":
                raise InvalidInput(f"Item {number} is decided by its command. You can --skip it.")
    if rest := answers.pop(_REST, None):
        return {number: rest for number, item in items.items() if not item["command"]} | answers
    return answers


def _require_answers(questions: dict[int, Json]) -> None:
    if questions and not at_terminal():
        listed = "".join(f"\n  {n}. {one_line(item['text'])}" for n, item in questions.items())
        raise InvalidInput(
            f"There is no terminal to ask. Answer these with --pass, --fail or --skip:{listed}"
        )


def _require_approval(client: Client, id: str, items: dict[int, Json], given: str | None) -> None:
    new = {n: item["command"] for n, item in items.items() if item["command"]}
    new = {number: command for number, command in new.items() if not items[number]["approved"]}
    if not new:
        return
    for number, command in new.items():
        if not command.replace("\t", " ").isprintable():  # what is shown must be what runs
            raise Refused(
                f"The command of item {number} holds invisible characters: {command!a}. "
                "Mend the rubric, or --skip the item."
            )
    code = hashlib.sha256("\0".join([id, *new.values()]).encode()).hexdigest()[:16]
    if given != code:
        listed = "".join(f"\n  {number}. {command}" for number, command in new.items())
        warn(f"{one_line(id)} has {counted(len(new), 'command')} that you never approved:{listed}")
        if not at_terminal():
            raise Refused(f"Nothing was run. To run exactly these, pass --approve {code}")
        if not confirm("Run them, now and whenever this rubric has the same text for them?"):
            raise Refused("Nothing was run. --skip leaves an item out.")
    client.call("rubric.approve", id=id, commands=[*new.values()])


def _run(command: str, folder: str, timeout: int) -> tuple[str, str]:
    """The result, and the end of the output if it failed."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,  # so that a time-out ends its children too
        )
        try:
            if process.wait(timeout or None) == 0:
                return "pass", ""
            ending = f"ended with status {process.returncode}"
        except subprocess.TimeoutExpired:
            ending = f"was stopped after {timeout} s; see --timeout"
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        log.seek(max(0, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
        output = log.read().decode(errors="replace").rstrip()
    return "fail", f"{output}\n`{command}` {ending}.".lstrip("\n")


def _ask(text: str) -> str:
    while True:
        print(f"{one_line(text)} [y]es, [n]o or [s]kip? ", end="", file=sys.stderr, flush=True)
        if not (typed := sys.stdin.readline()):
            raise InvalidInput("The input ended before every item was answered. No score is kept.")
        if answer := _ANSWERS.get(typed.strip().lower()):
            return answer


def _git(folder: str, *words: str) -> str | None:
    try:
        done = subprocess.run(["git", *words], cwd=folder, capture_output=True)
    except OSError:  # git is not installed
        return None
    return os.fsdecode(done.stdout).rstrip("\n") if done.returncode == 0 else None


def _show_rubrics(result: Json) -> None:
    rows = ((r["id"], len(r["items"]), r["description"]) for r in result["rubrics"])
    table(("rubric", "items", "description"), rows)
    if not result["rubrics"]:
        warn("There is no rubric here. Put a markdown checklist in a store's rubrics/ folder.")


def _show_score(score: Json) -> None:
    answered = sum(item["result"] != "skip" for item in score["items"])
    commit = f" at {score['commit'][:8]}" if score["commit"] else ""
    changes = " with uncommitted changes" if score["dirty"] else ""
    passed = f"{answered - score['issues']} of {answered} passed"
    say(f"Score {score['score']:g} of 100{commit}{changes}: {passed}.")

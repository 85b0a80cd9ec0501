"""evaluate and quality. A rubric's commands run here, in the user's own session."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress

from memd.api.rubrics import Answer, ItemResult, RubricItem, RubricListing, ScoreEntry
from memd.cli import options
from memd.cli.output import (
    ask,
    at_terminal,
    clean,
    confirm,
    emit,
    fitted,
    one_line,
    say,
    styled,
    table,
    warn,
)
from memd.cli.trend import show_trends
from memd.cli.wrapping import whole
from memd.client import Client
from memd.errors import InvalidInput, Refused
from memd.rubrics import evaluation
from memd.wording import counted

_COLOURS: dict[ItemResult, str] = {"pass": "green", "fail": "red", "skip": "dim"}
_ANSWERS: dict[str, ItemResult] = {"yes": "pass", "no": "fail", "skip": "skip"}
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
    result = Client().quality_list(cwd=options.here(), **choice)
    emit(arguments, result, lambda result: show_trends(result["scores"], arguments.all))


def _evaluate(arguments: Namespace) -> int:
    client, cwd = Client(), options.here()
    if arguments.name is None:
        emit(arguments, client.rubric_list(cwd=cwd), _show_rubrics)
        return 0
    rubric = client.rubric_get(name=arguments.name, cwd=cwd)
    items = dict(enumerate(rubric["items"], 1))
    if not items:
        raise InvalidInput(f"{rubric['id']} has no items. Write each as `- [ ] what must hold`.")
    flags = {result: getattr(arguments, result) for result in _COLOURS}
    answers = evaluation.answers_from(flags, items)
    left = {number: item for number, item in items.items() if number not in answers}
    _require_answers({number: item for number, item in left.items() if not item["command"]})
    _require_approval(client, rubric["id"], left, arguments.approve)

    checkout = evaluation.checkout_at(cwd)  # before commands leave files
    evaluation.exit_on_signals()
    outcomes: list[Answer] = []
    for number, item in items.items():
        result, output = answers.get(number), ""
        if result is None and item["command"]:
            result, output = evaluation.run(item["command"], checkout.folder, arguments.timeout)
        result = result or _ask(item["text"])
        outcomes.append({"text": item["text"], "result": result, "weight": item["weight"]})
        if not arguments.json:
            text = one_line(f"{number}. {item['text']}")
            print(fitted(f"{styled(result, _COLOURS[result])} {text}", hang=5), flush=True)
        for line in output.splitlines()[-_TAIL_LINES:]:
            print(f"     {clean(line)}", file=sys.stderr)
    score = client.quality_add(
        rubric["id"],
        outcomes,
        commit=checkout.commit,
        dirty=checkout.dirty,
        note=arguments.note,
        cwd=cwd,
    )
    emit(arguments, score, _show_score)
    return 1 if score["score"] < arguments.min else 0


def _numbers(text: str) -> list[int]:
    words = text.replace(",", " ").split()
    if not all(word == "rest" or (word.isdecimal() and int(word)) for word in words):
        raise ArgumentTypeError(f"{text!r} is not item numbers such as 2,3, nor `rest`")
    return [evaluation.REST if word == "rest" else int(word) for word in words]


def _score(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 100:
            return float(text)
    raise ArgumentTypeError(f"{text!r} is not a score from 0 to 100")


def _require_answers(questions: dict[int, RubricItem]) -> None:
    if questions and not at_terminal():
        listed = "".join(f"\n  {n}. {one_line(item['text'])}" for n, item in questions.items())
        raise InvalidInput(
            f"There is no terminal to ask. Answer these with --pass, --fail or --skip:{listed}"
        )


def _require_approval(
    client: Client, id: str, items: dict[int, RubricItem], given: str | None
) -> None:
    new = {n: i["command"] for n, i in items.items() if i["command"] and not i["approved"]}
    if not new:
        return
    code = evaluation.approval_code(id, new)
    if given != code:
        listed = "".join("\n" + whole(f"  {number}. {command}") for number, command in new.items())
        count = counted(len(new), "command")
        warn(f"{whole(one_line(id))} has {count} that you never approved:{listed}")
        if not at_terminal():
            raise Refused(f"Nothing was run. To run exactly these, pass --approve {code}")
        if not confirm("Run them, now and whenever this rubric has the same text for them?"):
            raise Refused("Nothing was run. --skip leaves an item out.")
    client.rubric_approve(id=id, commands=[*new.values()])


def _ask(text: str) -> ItemResult:
    while (typed := ask(f"{one_line(text)} [y]es, [n]o or [s]kip?")) is not None:
        for word, result in _ANSWERS.items():
            if typed in (word, word[0]):
                return result
    raise InvalidInput("The input ended before every item was answered. No score is kept.")


def _show_rubrics(result: RubricListing) -> None:
    rows = ((r["id"], len(r["items"]), r["description"]) for r in result["rubrics"])
    table(("rubric", "items", "description"), rows)
    if not result["rubrics"]:
        warn("There is no rubric here. Put a markdown checklist in a store's rubrics/ folder.")


def _show_score(score: ScoreEntry) -> None:
    answered = sum(item["result"] != "skip" for item in score["items"])
    commit = f" at {score['commit'][:8]}" if score["commit"] else ""
    changes = " with uncommitted changes" if score["dirty"] else ""
    passed = f"{answered - score['issues']} of {answered} passed"
    say(f"Score {score['score']:g} of 100{commit}{changes}: {passed}.")

"""policy and review."""

import os
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import cast

from memd.api.policy import (
    FailedChange,
    PolicySettings,
    Reviewed,
    ReviewListing,
    ShownChange,
    WaitingChange,
)
from memd.cli import options
from memd.cli.editor import open_in_editor
from memd.cli.output import ask, at_terminal, confirm, emit, one_line, say, show_diff, warn
from memd.cli.wrapping import whole
from memd.client import Client
from memd.errors import InvalidInput, MemdError, NotFound
from memd.records.encoding import decode
from memd.wording import counted

_LEVELS = {
    "disabled": "nothing is blocked, and no change waits",
    "enabled": "blocked paths are kept out, and no change waits",
    "strict": "agents' writes and teammates' changes wait in `memd review`",
}
_GLOB_ACTIONS = {
    "block": ("always_block", "never index, write or sync these paths", "'secrets/' '*.draft.md'"),
    "allow": ("auto_approve", "let changes to these paths skip review", "'patterns/'"),
    "remove": ("remove", "take globs off both lists", "'secrets/'"),
}
_ORIGINS = {
    "write": "an agent",
    "incoming": "a teammate",
    "pattern": "a mined pattern",
    "suggestion": "your own words",
}
_ANSWERS = {"a": "approve", "y": "approve", "e": "edit", "r": "reject", "s": "skip", "q": "quit"}


def define_policy(parser: ArgumentParser) -> None:
    options.runs(parser, _show_policy)
    action = options.actions_of(parser, "without one, show the policy")
    check = action("check", _check, "answer allow, ask or block", "team:plans/q3")
    check.add_argument("path", help="a path, or a record's id")
    level = action("set", _set_policy, "set the level", "strict")
    level.add_argument("level", type=str.lower, choices=_LEVELS)
    level.set_defaults(key="level")
    for name, (key, summary, example) in _GLOB_ACTIONS.items():
        globs = action(name, _set_policy, summary, example)
        globs.add_argument(key, nargs="+", metavar="GLOB", help="as in .gitignore; quote it")
        globs.set_defaults(key=key)


def define_review(parser: ArgumentParser) -> None:
    options.runs(parser, _review)
    action = options.actions_of(parser, "without one, ask about each change")
    action("list", _list, "print the changes as diffs", "--json")
    for verdict, summary in (("approve", "let changes happen"), ("reject", "turn changes down")):
        decide = action(verdict, _decide, summary, "3f9a1c20be")
        which = decide.add_mutually_exclusive_group(required=True)
        which.add_argument("ids", nargs="*", default=[], metavar="ID", help="from `review list`")
        spared = ", but no suggestion" if verdict == "approve" else ""
        which.add_argument("--all", action="store_true", help=f"every change that waits{spared}")
        decide.set_defaults(verdict=verdict, supersedes=None)
        if verdict == "approve":
            _add_supersedes(decide)
    edit = action("edit", _edit, "approve a suggestion in other words", "3f9a1c20be")
    edit.add_argument("id", metavar="ID", help="from `review list`")
    edit.add_argument("--text", help="the new words; without it, your editor opens")
    _add_supersedes(edit)


def _add_supersedes(parser: ArgumentParser) -> None:
    about = "the id of a record that the suggestion replaces"
    parser.add_argument("--supersedes", action="append", metavar="ID", help=about)


def _show_policy(arguments: Namespace) -> None:
    emit(arguments, Client().policy_get(), _print_policy)


def _set_policy(arguments: Namespace) -> None:
    change = {arguments.key: getattr(arguments, arguments.key)}
    emit(arguments, Client().policy_set(**change), _print_policy)


def _print_policy(policy: PolicySettings) -> None:
    say(f"level: {policy['level']} ({_LEVELS[policy['level']]})", hang=2)
    for label, globs in (("block", policy["always_block"]), ("allow", policy["auto_approve"])):
        for glob in globs:
            say(f"{label}: {whole(one_line(glob))}")
    if policy["level"] == "disabled" and policy["always_block"]:
        warn("These globs block nothing until you run `memd policy set enabled`.")


def _check(arguments: Namespace) -> None:
    result = Client().policy_check(path=arguments.path, cwd=options.here())
    emit(arguments, result, lambda result: say(result["verdict"]))


def _list(arguments: Namespace) -> None:
    def show(result: ReviewListing) -> None:
        for item in result["items"]:
            _print_item(item)
        if result["items"]:
            warn("Decide with `memd review approve ID` or `memd review reject ID`.")
        else:
            warn("Nothing is waiting.")

    emit(arguments, Client().review_list(), show)


def _review(arguments: Namespace) -> int | None:
    if arguments.json or not (at_terminal() and os.isatty(1)):
        _list(arguments)
        return None
    client, seen, status = Client(), set(), 0
    # Listed anew after each verdict, since that may change what the next one would do.
    while items := [i for i in client.review_list()["items"] if i["id"] not in seen]:
        for position, item in enumerate(items):
            seen.add(item["id"])
            _print_item(item)
            answer = _ask(item, len(items) - position)
            if answer == "quit":
                return status
            if answer != "skip":
                replaced = None if answer == "reject" else _ask_what_it_replaces(item)
                if answer == "edit":
                    answer, result = "approve", _approve_in_editor(client, item, replaced)
                else:
                    result = _send(client, answer, [item["id"]], replaced)
                _print_verdicts(answer, result)
                if result["failed"]:
                    status = 1
                break
    if seen:
        say("That was all.")
    else:
        warn("Nothing is waiting.")
    return status


def _ask(item: ShownChange, left: int) -> str:
    edit = " [e]dit," if "suggestion" in item else ""
    prompt = f"[a]pprove,{edit} [r]eject, [s]kip or [q]uit ({counted(left, 'change')} left)?"
    while (typed := ask(prompt)) is not None:
        answer = _ANSWERS.get(typed, typed)
        if answer in _ANSWERS.values() and (edit or answer != "edit"):
            return answer
    return "quit"


def _ask_what_it_replaces(item: ShownChange) -> list[str] | None:
    rivals = item["suggestion"]["may_replace"] if "suggestion" in item else []
    return [id for id in rivals if confirm(f"Does it replace {whole(one_line(id))}?")] or None


def _decide(arguments: Namespace) -> int:
    client = Client()
    ids, spared = arguments.ids, []
    if not ids:
        items = client.review_list()["items"]
        if arguments.verdict == "approve":  # no script may publish a person's words unseen
            spared = [item for item in items if item["kind"] == "suggestion"]
        ids = [item["id"] for item in items if item not in spared]
    result = _send(client, arguments.verdict, ids, arguments.supersedes)
    emit(arguments, result, lambda result: _print_verdicts(arguments.verdict, result))
    if spared:
        warn(f"--all leaves {counted(len(spared), 'suggestion')}. Approve each by its id.")
    elif not ids and not arguments.json:
        warn("Nothing is waiting.")
    return 1 if result["failed"] else 0


def _edit(arguments: Namespace) -> int:
    client = Client()
    if arguments.text is not None:
        result = client.review_approve(
            [arguments.id],
            text=arguments.text,
            supersedes=arguments.supersedes,
            by_person=at_terminal(),
        )
    else:
        items = {item["id"]: item for item in client.review_list()["items"] if "suggestion" in item}
        if arguments.id not in items:
            raise NotFound(f"No suggestion {arguments.id!r} is waiting. See `memd review list`.")
        if not at_terminal():
            raise InvalidInput("There is no terminal for an editor. Give the words with --text.")
        result = _approve_in_editor(client, items[arguments.id], arguments.supersedes)
    emit(arguments, result, lambda result: _print_verdicts("approve", result))
    return 1 if result["failed"] else 0


def _approve_in_editor(client: Client, item: ShownChange, replaced: list[str] | None) -> Reviewed:
    """The draft stays on the disk until its words are saved."""
    descriptor, name = tempfile.mkstemp(prefix="memd-rule-", suffix=".md")
    draft, offered = Path(name), f"{item['suggestion']['text']}\n".encode()
    with open(descriptor, "wb") as file:
        file.write(offered)
    is_saved = False
    try:
        open_in_editor(name)
        text = decode(draft.read_bytes()).text.strip()
        result = client.review_approve([item["id"]], text=text, supersedes=replaced, by_person=True)
        is_saved = not result["failed"]
        return result
    except MemdError as error:
        failed = {key: value for key, value in item.items() if key not in ("diff", "suggestion")}
        return {"done": [], "failed": [cast(FailedChange, failed | {"error": str(error)})]}
    finally:
        if is_saved or not draft.exists() or draft.read_bytes().strip() in (offered.strip(), b""):
            draft.unlink(missing_ok=True)
        else:
            warn(f"Your words are kept in {whole(draft)}.")


def _send(client: Client, verdict: str, ids: list[str], replaced: list[str] | None) -> Reviewed:
    if verdict == "approve":
        return client.review_approve(ids, supersedes=replaced)
    return client.review_reject(ids)


def _print_item(item: ShownChange) -> None:
    origin = _ORIGINS.get(item["kind"], item["kind"])
    author = f" ({item['author']})" if item["author"] else ""
    say(one_line(f"{item['id']} {_change(item)}, from {origin}{author}"), "bold", hang=2)
    if suggestion := item.get("suggestion"):
        say(f"Said {counted(suggestion['count'], 'time')}. It is private until you approve it.")
        for id in suggestion["may_replace"]:
            say(f"It may replace {whole(one_line(id))}, which stays unless you supersede it.")
    show_diff(item["diff"])
    print()


def _print_verdicts(verdict: str, result: Reviewed) -> None:
    for item in result["done"]:
        say(f"{'Approved' if verdict == 'approve' else 'Rejected'}: {_change(item)}")
    for item in result["failed"]:
        warn(f"{item['id']} still waits: {item['error']}")


def _change(item: WaitingChange) -> str:
    place = whole(f"{item['store']}:{item['file']}")
    return one_line(f"{item['action']} {place}")

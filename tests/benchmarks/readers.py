"""The functions through which users' text comes in, each with texts that could make it slow.

A shape is a start, what repeats, and an end. Each `№` becomes the number of its repeat.
"""

from contextlib import suppress

from memd import shell
from memd.agents import jsonc
from memd.checkout import definitions, names
from memd.cli import wrapping
from memd.fixes import commands, diagnosis, edits, failures, secret_values, signatures
from memd.records import (
    anchors,
    catalogs,
    diffs,
    entries,
    facts,
    header,
    privacy,
    record,
    redaction,
    scopes,
    secrets,
    summaries,
)
from memd.records.merge import merge
from memd.rubrics import checklists
from memd.search import excerpts, passages, requests, sentences, terms
from memd.teaching import gist, rules
from memd.transfer import pages
from memd.ui import markdown

RUNS = [*"a1A .-_/\\\n\t\"'`([{<*#|:,=é语", "a ", "a\n", "w№ ", "w№\n", "a.", "a/", "a_B", "\r"]
MARKDOWN = ["- a\n", "- [a№](a№.md)\n", "# h№\n", "```\n", "| a |\n", "[[", "](", "<!--", "a:\n"]
MARKDOWN += ["`a№.py` ", "src/a№/ ", "> ", "**a№**\n"]
YAML = ["k№: v\n", "k: v\n", "- a\n", "- ", "? ", "k№: &a№ [x]\n", "k№: &a№ x\nj№: *a№\n", "{a: "]
YAML += ["k№: [a,b]\n", " k:\n", "{,", "tags:,", "private: ", "# c\n", "&a "]
HTML = ["<p>a", "<b>a</b>", "<li>a</li>", "<pre>1\n</pre>", "<br>", "<tr><td>a</td></tr>"]
ERRORS = ["Error: a№\n", "Error: a\n", "error: ", "a.py:1: ", "FAILED a - ", "make: *** [a]\n"]
ERRORS += ["Caused by: a.BError: c\n", "AssertionError\n", "Traceback (most\n", "[ERROR] ", "a:\n"]
ERRORS += [f"Error: {run * 900}\n" for run in "a\\ ./(-"]
COMMANDS = ["a;", "ls;", "a|", "a&&", "cd a;", "<<A\n", "<<A№ ", "-C ", "$?", "a>b№;", "a=b ", ">"]
CREDENTIALS = ["token=", "password: ", "://a:", "curl -u ", "q7Zk2RvB9mXw№ ", "key=q7Zk2RvB9mXw№\n"]
PROMPTS = ["Never use a№. ", "Always do:\n", "from now on ", "please ", "'a ", "not ", "; "]


def shapes(runs=(), starts=("",), end=""):
    return [(start, run, end) for start in starts for run in (*RUNS, *runs)]


def parsed(text):
    record.parse("a.md", text.encode())
    privacy.privacy_of(text.encode())


def scoped(text):
    scopes.covers(scopes.parse_globs([text]), "a/" * 10 + "a" * 40)


def merged(file):
    """Both sides rewrite the start, and add the text again at the end."""

    def run(text):
        merge(file, *(f"{s}{text}{s}{text * len(s)}".encode() for s in ("", "\n", "x\n")))
        merge(file, b"a\n", f"a\n{text}".encode(), f"a\nb\n{text[1:]}".encode())

    return run


def merged_under(title):
    """One side rewords a long title, and the other adds many lines under it."""
    lines = "b\n" * (len(title) // 20)
    sides = f"# {title}\na\n", f"# {title} x\na\n", f"# {title}\na\n{lines}"
    merge("a.md", *map(str.encode, sides))


def merged_headers(text):
    sides = (f"---\n{text}\n{key}: 1\n---\n".encode() for key in "xyz")
    merge("a.md", *sides)


def compared(text):
    diffs.diff("old", "new", text.encode(), text.replace("a", "b").encode())


def listed(text):
    for entry in entries.entries_in(text.splitlines()):
        list(entries.references_in(entry, {}))


def judged(command):
    commands.parts(command)
    failures.masked_errors(command, "1" * 40 + "x")
    commands.may_hide_errors(command, "")
    secret_values.redact_command(command)
    edits.credentials_written_by(command)


def edited_json(text):
    with suppress(ValueError):
        jsonc.loads(text)
        jsonc.remove(jsonc.put(text, ["new"], 1), ["new"])


READERS = {
    "a record's body": (parsed, shapes(MARKDOWN)),
    "a header": (parsed, shapes(YAML, ("---\na: ", "---\npaths: ", "---\na:\n "), "\n---\nuser")),
    "a broken header": (parsed, shapes(YAML, ("---\na: b\n",), "user")),
    "editing a header": (lambda text: header.patch(text, {"a": text}, ""), shapes(YAML, ["a"])),
    "globs": (scoped, shapes(["*a", "**/", "**/a/", "{a,b}", "a№,", "?", "[a]"], end="b")),
    "anchors": (anchors.anchors_in, shapes(MARKDOWN)),
    "a record's names": (lambda text: names.names_in(record.Header(""), text), shapes(MARKDOWN)),
    "a patch": (
        lambda text: list(definitions.removed_definitions(text.encode())),
        shapes(["\n-def a№():", "a::"], ("--- a/a.py\n-", "--- a/a.c\n-")),
    ),
    "a catalog's entries": (listed, shapes(MARKDOWN)),
    "a catalog's mentions": (catalogs.mentioned_files, shapes(MARKDOWN)),
    "a catalog's facts": (lambda text: facts.facts_in(text.encode()), shapes(MARKDOWN)),
    "a description": (summaries.description_of, shapes(MARKDOWN)),
    "a diff": (compared, shapes(["w№\na№\n"])),
    "terms": (terms.indexed_terms, shapes(MARKDOWN)),
    "passages": (lambda text: passages.prose_passages("", text, 1), shapes(MARKDOWN)),
    "sentences": (sentences.sentences_of, shapes(MARKDOWN)),
    "a request": (lambda text: requests.parts_of(requests.request_in(text)), shapes(MARKDOWN)),
    "text for an agent": (excerpts.inert, shapes(["< ", "\u200b", "\u200d"])),
    "a record on the page": (lambda text: markdown.rendered(text, ()), shapes(MARKDOWN)),
    "a web page": (lambda text: pages.from_html(text, ""), shapes(HTML, ["<p>a"])),
    "a checklist": (checklists.items_in, shapes(["- [ ] a\n", "`a`", "`` `"], ("", "- [ ] a"))),
    "merging a record": (merged("a.md"), shapes(MARKDOWN)),
    "merging a catalog": (merged("MEMORY.md"), shapes(MARKDOWN)),
    "merging under a long title": (merged_under, [("", "word ", "")]),
    "merging headers": (merged_headers, shapes(YAML, ["a: b\n"])),
    "credentials": (secrets.fingerprints, shapes(CREDENTIALS)),
    "redacting output": (redaction.redact_captured, shapes(CREDENTIALS)),
    "redacting source": (secret_values.redact_source, shapes(CREDENTIALS)),
    "errors in output": (diagnosis.diagnose, shapes(ERRORS)),
    "an error's message": (signatures.message_of, shapes(ERRORS[:6])),
    "splitting a command": (shell.pipelines, shapes(COMMANDS, ("", "sh -c "))),
    "judging a command": (judged, shapes(COMMANDS, ("git ", "make; echo "))),
    "rules in a prompt": (rules.rules_in, shapes(PROMPTS)),
    "a rule's gist": (gist.gist_of, shapes(PROMPTS)),
    "JSON with comments": (
        edited_json,
        shapes(['"k№": 1,', "/* ", '\\"', "//\n"], ['{"a":1,'], "}"),
    ),
    "wrapping for a terminal": (lambda text: wrapping.wrap(text, 80), shapes()),
}

# Reaches the patterns that are compiled on their first use.
SAMPLE = "\n".join(["Never use tabs. Use é now.", *(each.sample for each in secrets.PATTERNS)])

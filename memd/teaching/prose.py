"""The sentences that a person wrote in a prompt, without what they pasted or quoted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memd.search.requests import request_in
from memd.search.sentences import sentences_of

_MAX_LINES = 150  # at each end: whatever lies between was pasted
_MAX_LINE = 4000
_MAX_SENTENCE = 600
_MAX_BLOCK = 600
_WRAPPED = 60  # a line of this length may have been broken by an editor

_FENCE = re.compile(r'```|~~~|"""|<(/?)([a-zA-Z][\w-]*)(?: [^<>]*)?>$')
_BLOCK = r"[ \t]*\r?\n(?:[ \t]*\r?\n)?(```(?s:.+?)```|(?:(?: {4}|\t).+\n?)+)"
_ITEM = re.compile(r"(?:[-*•]|\d{1,2}[.)]) +")
_QUOTED = re.compile(
    r"""`[^`]{1,300}`|"[^"]{1,600}"|“[^“”]{1,600}”|«[^«»]{1,600}»"""
    r"|(?<!\w)['‘](?:[^'‘’]|(?<=\w)['’](?=\w)){1,300}['’](?!\w)"
)
_NOT_PROSE = re.compile(
    r"""[>$%+|<{}#]|//|/\*|--|@@|\[[^\]]{0,40}\]|\d[\d/-]{4,}|\d\d:\d\d  # quotes, comments, logs
    | (?:[\w.]*(?:Error|Exception|Warning)|(?i:error|warning|fatal|hint|panic|todo))(?:\[\w+\])?:
    | (?:npm\ )?(?:ERR|ERROR|WARN|WARNING|INFO|DEBUG|FAIL|FAILED|FATAL)\b | E\ \  | remote:
    | \S+:\d+[:\ ] | (?:def|class|raise|assert|const|let|var|return)\ .*[=(:]
    """,
    re.VERBOSE,
)
_CODE_END = re.compile(r"(?:[{}]|[)\]'\"];)$|\s(?://|#)\s")
# What follows "the docs say:" or "translate this:" is someone else's.
_HANDS_OVER = re.compile(
    r"""\b(?:says|saying|wrote|writes|reads|states|prints?|printed|shows|outputs?|replied|quote
        |(?<!\bto\ )(?<!\bme\ )(?<!\bi\ )(?<!\bwe\ )(?:say|said)
        |translate|summari[sz]e|proofread|rephrase|reword|pasted?|sent
        |(?:from|in)\ (?:slack|the\ (?:docs|readme|ticket|issue|wiki|blog|review))
        |here(?:['’]?s|\ is|\ are)\ (?:the|an?|my|what|some)
            \ (?!.{0,30}(?:rule|convention|thing))\w+
        |(?:get|got|getting|see|seeing|fails\ with)\ this
        |(?:this|the|following)\ (?:error|log|output|text|message|e-?mail|comment|ticket|warning
            |paragraph|sentence|prompt|string|tooltip|feedback)
        |requirements|acceptance\ criteria|spec|expected(?:\ behaviou?r)?)
    \b[^:.!?]{0,50}[.!?]?:(?=\s|$)""",
    re.VERBOSE | re.IGNORECASE,
)


class Said(NamedTuple):
    text: str
    unquoted: str  # the same, with `x` for all that stands in quotes or backticks
    paragraph: int
    is_item: bool  # of a list


def sentences_said(prompt: str) -> list[Said]:
    request = request_in(prompt).strip()
    if "\n" not in request:
        request = request.removeprefix("#").lstrip()  # some agents' shortcut for a note
    lines = [*_unfenced(request)]
    del lines[_MAX_LINES:-_MAX_LINES]
    said = []
    for paragraph, line in _unwrapped(_own_lines(lines)):
        item = _ITEM.match(line)
        text = line[item.end() :] if item else line
        masked = _QUOTED.sub(lambda quote: "x" * len(quote[0]), text)
        for start, end, *_ in sentences_of(masked):
            if end - start <= _MAX_SENTENCE:
                sentence = text[start:end]
                said.append(Said(sentence, _QUOTED.sub("x", sentence), paragraph, bool(item)))
    del said[_MAX_LINES:-_MAX_LINES]
    return said


def block_after(sentence: str, prompt: str) -> str:
    """The short block of code that a sentence announces with a colon, if any."""
    found = re.search(re.escape(sentence) + _BLOCK, prompt) if sentence.endswith(":") else None
    if found is None or len(found[1]) > _MAX_BLOCK:
        return ""
    return found[1].rstrip().replace("\r\n", "\n")


def _own_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Each with the number of its paragraph."""
    paragraph, awaits_paste, is_pasted = 0, False, False
    for raw in lines:
        line = raw.strip()
        if not line:
            paragraph += 1
            is_pasted = False
        elif awaits_paste or is_pasted:
            awaits_paste, is_pasted = False, line != "```"
        elif not _is_prose(raw):
            paragraph += 1
        elif handover := _HANDS_OVER.search(line):
            yield paragraph, line[: handover.end()]
            awaits_paste = handover.end() == len(line)
        else:
            yield paragraph, line


def _unfenced(text: str) -> Iterator[str]:
    """A block in fences or tags becomes one line of three backticks."""
    closing = ""
    for line in text.splitlines():
        stripped = line.strip()
        if closing:
            if stripped.endswith(closing):
                closing = ""
        elif (fence := _FENCE.match(stripped)) and not fence[1]:
            closing = f"</{fence[2]}>" if fence[2] else fence[0]
            if closing in stripped[fence.end() :]:
                closing = ""
            yield "```"
        elif stripped.endswith("```") and stripped.count("```") == 1:
            closing = "```"
            yield from (line.rstrip("` "), "```")
        else:
            yield line


def _is_prose(raw: str) -> bool:
    line = raw.strip()
    if len(line) > _MAX_LINE or _NOT_PROSE.match(line):
        return False
    if raw.startswith(("    ", "\t")) and not _ITEM.match(line):
        return False
    sample = _QUOTED.sub("x", line)
    if _CODE_END.search(sample):
        return False
    sample = sample[:200]
    return sum(map(str.isalpha, sample)) + sample.count(" ") >= 0.7 * len(sample)


def _unwrapped(lines: Iterator[tuple[int, str]]) -> list[tuple[int, str]]:
    joined: list[tuple[int, str]] = []
    for paragraph, line in lines:
        if joined and joined[-1][0] == paragraph and line[0].islower():
            before = joined[-1][1]
            if _WRAPPED <= len(before) < _MAX_SENTENCE and before[-1] not in ".!?:":
                joined[-1] = paragraph, f"{before} {line}"
                continue
        joined.append((paragraph, line))
    return joined

"""Wrappers: lines that say that something failed, and not why.

A build tool reports the failure of whatever it ran in the same words, so a fix that is tied to
them would be offered for every cause. A wrapper is told by its grammar: each of its clauses gives
an exit status, a count, a step that failed or a place to look, and none gives a reason.
"""

import re

from memd.fixes import languages
from memd.fixes.signatures import EXCEPTION, without_lead

_OUTCOME_WORDS = frozenset(
    """a aborted aborting above an and at build builds check checks cmake code collection command
    compilation compile compiled complete completed configuration configuring detected did due
    during encountered err error errors exception execution exit exited exiting fail failed failing
    failure failures fatal finished found generated happened has have in incomplete interrupted job
    m make more ms ninja non npm not occurred of one or output pass passed previous problem
    problems process ran result returned run s script see skipped some something status step
    stopped subcommand suite task terminated test tests the there to total unexpected unknown
    warning warnings was went were what with wrong zero are assertions cancelled commands examples
    executed files following ignored out passing pending runs specs succeeded suites tasks seconds
    time elapsed duration snapshots emitted""".split()  # noqa: SIM905
)
_FAILURE = re.compile(r"(?i)fail|error|\berr\b|abort|exit|stopped|terminated|wrong|problem")
_COMPARISON = re.compile(r" [=!<>]= ")
_COUNT = re.compile(
    r"(?i)\b\d+ (?:pass|fail|skipp|error|total|test)|\b(?:passed|failed|failures|skipped): +\d"
)
_HTTP_STATUS = re.compile(r"\b[45]\d\d\b")

_STEP = re.compile(
    r"""(?i)\b(?:build(?:s|ing)?|compil(?:e|er|ing|ation)|link(?:er|ing)?|tasks?|goal|targets?|jobs?
    |steps?|stage|scripts?|(?:sub-?)?(?:commands?|process)|recipe|hooks?|tests?|suites?|specs?
    |install(?:ation)?|execution|generation|preparation|configur(?:e|ation)|lint|pipeline|workflow
    |transform|bundling|packaging|archive|analysis|backend|provisioner|wheel|evaluation)\b""",
    re.VERBOSE,
)
_NAME = r"(?:\S+\ )"
_STEP_FAILED = re.compile(
    rf"""(?i){_NAME}{{0,6}}(?:failed|failures?|errored|aborted|returned\ an\ error|had\ errors)
      (?:\ to\ (?:build|compile|run|complete))?(?:\ (?:for|in|at|on|after|during)(?:\ \S+){{1,4}})?
      (?:\ (?:with|because\ of|due\ to)\ (?:an?\ |\d+\ |\w+\ )?(?:errors?|exception|failures?))?
      (?:\ in\ \d\S*)?
    | (?:errors?\ (?:occurred\ )?(?:in|during)|failed\ (?:at|in))(?:\ \S+){{1,5}}""",
    re.VERBOSE,
)
_FAILED_TO = re.compile(
    r"""(?i)(?:failed(?:\ to)?|could\ not|couldn't|unable\ to|(?:encountered\ )?error(?:\ while)?)
    \ (?:(?:re)?build|compil|install(?:ing)?\b|solve\b|generating\ package|push\ some
        |(?:run|execut)\w*\ (?:\S+\ ){0,2}(?:build|goal|task|script|tests?)\b
        |resolve\ all\b|determine\ the\ dependencies|read\ from\ remote)\w*(?:\ \S+){0,7}
    | (?:an?\ )?(?:errors?|failure)\ (?:occurred\ )?while
      \ (?:running|executing|installing|building)(?:\ \S+){1,2}
    | (?:\S+\ ){0,3}(?:compiled|finished|completed)\ with\ (?:\d+\ )?(?:error|failure).{0,40}""",
    re.VERBOSE,
)
_EXIT_STATUS = re.compile(
    r"""(?i)\bexit(?:ed)?[\ _-]?(?:with\ )?(?:an?\ )?(?:error\ )?(?:code|status|value)\b
    | \bnon-?zero\ (?:exit|code|status|return) | \bexit(?:ed)?\ (?:with\ )?-?\d+$
    | \bexited\ with\ (?:an\ )?error
    | \b(?:did\ not|didn't)\ (?:exit|run|complete|finish)\ successfully | \breturn\ ?code\b
    | \b(?:command|process|script)\b.{0,200}\b(?:returned|with)\ (?:an\ )?(?:error\ )?
      (?:code|status|\d{1,3}$)""",
    re.VERBOSE,
)
_POINTER = re.compile(
    r"""(?i)(?:please\ )?(?:see|check|refer\ to|consult|look\ at|review)\b.{0,80}?
      (?:reports?|results|above|below|output|logs?|details|messages)\b.*
    | (?:for\ more|to\ rerun|waiting\ for|exiting|aborting|giving\ up|stopping|try\ again)\b.*""",
    re.VERBOSE,
)
_FINDINGS = re.compile(r"(?i)\b(?:errors|violations|problems|issues|failures|failed)\b")
_REASON = re.compile(
    r"""(?i:\b(?:not\ (?:found|exist|supported|installed|set)|no\ (?:such|space|module|matching)
      |denied|refused|missing|invalid|unknown|undefined|unsupported|timed?\ ?out|memory|killed
      |without|requires?|expected|mismatch|conflicts?|already|signal|assert\w*
      |cannot(?!\ continue))\b
    | \b(?:because|since|due\ to)\b(?!.*\b(?:errors?|failures?|failed)\b))
    | \bSIG[A-Z]{3,4}\b | \bE(?!RR|XEC\b|XIT|LIFE)[A-Z]{4,}\b""",
    re.VERBOSE,
)
# Forms that quote a command, whose words could be anything, or that have no grammar to go by.
_FORMS = re.compile(
    r"""
      (?>\S*make)\S*\ (?:\*\*\*\ (?:\[|.*(?:\.\.\.|…)$)|Target\ .*not\ remade)
    | collect2\S*:\ (?!fatal)
    | .*(?:\bld\ returned|linker\ command\ failed|symbol\(s\)\ not\ found|aborting\ due\ to)
    | .*(?:Command\ (?:failed(?::\ (?!E[A-Z]+\b)|$)|errored\ out)|ELIFECYCLE|RECURSIVE_\w+_FAIL)
    | .*(?:\berror\ executing\ (?:\w+\ )?command\ (?!['"`])|returned\ non-zero\ exit)
    | .*(?:while\ importing\ test\ module|Failed\ to\ import\ test\ module|hook\ declined)
    | .*\b(?:MSB(?:3073|3721|6006|8066)|LNK1120|U1077)\b | .*Error\ is\ not\ recoverable
    | (?:---\ )?(?:FAIL(?:ED)?|not\ ok)\b(?!.*\ -\ .*:\ ) | ERROR:\ \w+\ \([\w.]+\)$
    | .*\ FAILED(?:\ in\ \S+)?$ | .*<<<\ (?:FAILURE|ERROR)! | Failed\ \S+\ \[[^\]]*s\]$
    | \d+\ -\ \S+\ \(Failed\) | .*\*\*\*Failed | \d+%\ tests\ passed | BEGIN\ failed
    | process\ didn't\ exit\ successfully:\ (?!.*\bsignal:) | command\ (?:sh|failed)
    | .*(?:Lifecycle\ script|\ exited\ \(\d+\)$|being\ treated\ as\ errors) | Failed:\ +\S+\#\S+$
    | .*ommand\ failed\ with\ exit\ code\ \d+:(?!.*(?i:error|fatal|not\ |denied))
    | dpkg:\ error\ processing\ package | Errors\ were\ encountered\ while
    """,
    re.VERBOSE,
)
_QUOTED = re.compile(r"""(?<!\w)(?:"[^"]*"|[`'‘][^`'‘’]*[`'’])""")
_ASIDE = re.compile(r" ?\([^()]*\)|^\W+|(?<= )-> \[Help \d\]")
_CLAUSE_END = re.compile(r"[:.;,!](?: +|$)| [-–—] ")
_SPEAKER = re.compile(rf"(?:(?:{EXCEPTION})|[\w./@#\[\]-]+|error [A-Z]+\d+)(?::| -) (?=\S)")
_ENDS_IN_STATUS = re.compile(r": exit (?:status|code):? \d+$")  # after what was being done
# Spares most lines the grammar.
_MAY_BE_VERDICT = re.compile(
    r"fail|err|abort|exit|stop|terminat|problem|not |n't|unable|return|code|status|violat|issues"
)
_REMARK = re.compile(rf"(?:which|and|intermediate) .*|{EXCEPTION}|\W*")
_SLUG = re.compile(r"[a-z]+(?:-[a-z]+){2,}")


def is_outcome(text: str) -> bool:
    """Whether a line is made of nothing but the words of a verdict, good or bad."""
    words = re.findall(r"[^\W\d_]+", text.lower())
    if not _OUTCOME_WORDS.issuperset(words):
        return False
    return not (_HTTP_STATUS.search(text) or _QUOTED.search(text) or _COMPARISON.search(text))


def is_wrapper(text: str) -> bool:
    if _FORMS.match(text):
        return True
    is_total = len(_COUNT.findall(text)) > 1 and not _REASON.search(text)
    if is_total or is_outcome(text):
        return bool(_FAILURE.search(text))
    message = without_lead(text)
    if _SLUG.fullmatch(message):  # as in `metadata-generation-failed`
        message = message.replace("-", " ")
    if languages.is_summary(message):
        return True
    message = _QUOTED.sub("NAME", message)
    if not _MAY_BE_VERDICT.search(message.lower()) or _REASON.search(message):
        return False
    if _ENDS_IN_STATUS.search(message):
        return True
    for _ in range(3):  # asides nest, and tools report through one another
        message = _ASIDE.sub("", message)
        if _gives_no_reason(message):
            return True
        if speaker := _SPEAKER.match(message):
            message = message[speaker.end() :]
    return False


def _gives_no_reason(message: str) -> bool:
    clauses = [clause for part in _CLAUSE_END.split(message) if (clause := part.strip(" *"))]
    has_failed = False
    for number, clause in enumerate(clauses):
        if _POINTER.fullmatch(clause):
            return has_failed or bool(_FINDINGS.search(" ".join(clauses[:number])))
        if _is_verdict(clause):
            has_failed = True
        elif not is_outcome(clause) and not _is_remark(clause, clauses[number + 1 :]):
            return False
    return has_failed


def _is_verdict(clause: str) -> bool:
    if is_outcome(clause):
        return bool(_FAILURE.search(clause))
    if _HTTP_STATUS.search(clause) and "code" in clause:
        return False
    if _EXIT_STATUS.search(clause) or _FAILED_TO.fullmatch(clause):
        return True
    if clause in ("NAME failed", "Call to NAME failed"):
        return True
    return bool(_STEP_FAILED.fullmatch(clause) and _STEP.search(clause))


def _is_remark(clause: str, later: list[str]) -> bool:
    """A clause that only goes with a verdict: "which is needed for…", or "found violations"."""
    if _REMARK.fullmatch(clause):
        return True
    return bool(later and _FINDINGS.search(clause) and _POINTER.fullmatch(later[0]))

"""The short notation in which cues are written. It reads the form that `clauses_of` gives.

A phrase is a regular expression over whole words, in which `^` is the start of a clause, `$` its
end, `_` any word, `…` up to six words of the same clause, and a word in capitals a list below.
"""

import re
from functools import cached_property

_LISTS = {
    # Verbs that say how to work, and verbs that more often say what to do now.
    "MANNER": """answer assume avoid cite favor favour follow indent keep limit name prefer prefix
        put refer reply respond reuse speak spell stay stick store treat use""",
    "TASK": """add address allow annotate apply ask base branch build bump bypass call catch change
        check choose clean comment commit confirm create declare define delete deploy disable do
        document edit embed end ensure explain export expose focus format generate give go group
        guess handle hardcode ignore implement import include inject install introduce leave let
        link lint list log look make mark mention merge mock modify open pass pin place push raise
        read rebase regenerate release remove rename return review rewrite run seed send set ship
        show sign skip sort squash start suggest swallow tag talk target tell test throw touch
        track try type update validate verify version wait work wrap write""",
    # What a team has habits about, as against what its product shows.
    "CRAFT": """abbreviations annotations? answers assertions? branch(?:es)? camelcase changelog
        ci classes code comments commands commits? committing components configs? console.log
        constants conventions credentials css dates dependenc(?:y|ies) deploy(?:s|ing|ments?)?
        deps diffs docs docstrings? documentation emojis? endpoints english enums env errors
        exceptions exports files fixtures flags formatter functions? generated git handlers
        helpers hints hooks identifiers ids imports indentation interfaces jsdoc kebab-case
        librar(?:y|ies) lint(?:er|ing)? lockfiles? logger logging logic logs main master
        merg(?:es?|ing) messages methods migrations? mocks? modules money names naming npm
        packages pip pnpm print prod(?:uction)? prs? push(?:es|ing)? pytest queries quotes rebase
        releases? replies responses schemas? scripts secrets semicolons snake_case spaces spelling
        sql staging strings styles? summar(?:y|ies) tabs tests timestamps todos types variables?
        yarn""",
    "PRODUCT": """animation api app badge banner buttons? cart checkbox checkout column counter
        customers? dashboard dialog dropdown endpoint field footer form handler header icon input
        items? label list login logo menu modal navbar orders? page panel player popup request
        screen search sidebar slider spinner tab table toast tooltip total users? video visitors?
        widget window""",
    "PLACE": "repo project team company org organi[sz]ation shop house workspace machine",
    "RULE": """rules? conventions? polic(?:y|ies) guidelines? standards? practice preferences?
        style principle norm decision""",
    "WHOSE": """new one team house general hard golden ground project repo standing some code
        coding our my important personal style company few a another more quick""",
    "OUGHT": "should shouldnt must mustnt shall needs? requires? (?:has|have).to",
    "OCCASION": "commit push pr change edit release merge task",
    # Words that follow "never" in no order, "we always" in no habit, and "if you" in no rule.
    "NOORDER": """mind been seen heard had got thought knew said saw was the a on good happy nice
        fun true false null visible empty again would did have thanks""",
    "NOHABIT": "get got see end hit have had seem reach receive need did found",
    "NOOCCASION": "are done finish have get can cant want do start continue go find see think",
    "POINTER": "it this that these those them the my a an anything me",
}


class Cue:
    """It holds if any of its phrases, one a line, is found."""

    def __init__(self, name: str, weight: int, phrases: str) -> None:
        self.name, self.weight, self._phrases = name, weight, phrases

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled when first needed, which keeps that out of the daemon's start."""
        source = "|".join(line.strip() for line in self._phrases.strip().splitlines())
        source = re.sub(r"\((?!\?)", "(?:", source).replace("VERB", "(?:MANNER|TASK)")
        source = source.replace("^", r"(?<=\| )").replace("$", r"\|")
        source = source.replace("… ", "(?:_ ){0,6}").replace("_", "[^ |]+")
        source = re.sub("[A-Z]{4,}", lambda name: _any_of(_LISTS[name[0]]), source)
        return re.compile(f" (?:{source})(?= )")

    def holds(self, clauses: str) -> bool:
        return self.pattern.search(clauses) is not None

    def opens(self, clauses: str) -> bool:
        return self.pattern.match(clauses, len(" |")) is not None


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"

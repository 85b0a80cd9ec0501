"""`--expand`: the files that a search's best files import, and those that import them."""

from collections.abc import Sequence

from memd.api.code import RelatedFile
from memd.code.graph import File
from memd.code.index import CodeIndex
from memd.code.roles import facts_of

MAX_RELATED = 10
_BEST_FILES = 3
_UNMATCHED = 0.3  # the worth of a file that has nothing of the query, next to the best hit's 1


def related_files(
    index: CodeIndex, hits: Sequence[File], relevance: dict[str, float]
) -> list[RelatedFile]:
    """`relevance` has the scores of the files that match the query at all."""
    found = {file.file: file for file in hits}
    top = max(relevance.values(), default=0) or 1.0
    reasons: dict[str, list[str]] = {}
    directions: dict[str, dict[str, float]] = {"imported by": {}, "imports": {}}
    for place, file in enumerate([*found.values()][:_BEST_FILES], 1):
        neighbours = index.graph.imported_by(file), index.graph.importers_of(file)
        for (verb, worth), paths in zip(directions.items(), neighbours, strict=True):
            for path in paths - found.keys():
                reasons.setdefault(path, []).append(f"{verb} {file.file}")
                own = _UNMATCHED * facts_of(path).standing(set()) + relevance.get(path, 0) / top
                worth[path] = worth.get(path, 0) + own / place
    # The directions take turns: a much-used file's importers would crowd out its imports.
    turns = sorted(
        (turn, -worth[path], path)
        for worth in directions.values()
        for turn, path in enumerate(sorted(worth, key=lambda p: (-worth[p], p)))
    )
    chosen = [*dict.fromkeys(path for *_, path in turns)][:MAX_RELATED]
    return [{"file": path, "reason": ", ".join(reasons[path])} for path in chosen]

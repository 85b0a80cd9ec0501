"""Applies the guards to what a round would send. Nothing enters a commit except through here."""

from collections.abc import Iterable, Mapping

from memd.records.encoding import decode
from memd.records.files import is_record
from memd.records.links import links_in
from memd.records.record import stem_of
from memd.records.secrets import fingerprints
from memd.sync import guards
from memd.sync.contents import Contents
from memd.sync.jobs import Host
from memd.sync.ledger import Id, Ledger, Move, Step
from memd.sync.merge import original_of
from memd.sync.renames import folded

# The reason for keeping back a private or personal record. That is as it should be, and not listed.
CONFINED = ""


class Censor:
    def __init__(
        self, ledger: Ledger, theirs: Mapping[str, Id], contents: Contents, share_personal: bool
    ) -> None:
        self._ledger = ledger
        self._theirs = theirs
        self._contents = contents
        self._share_personal = share_personal
        self._confined = {
            file: seen
            for file, seen in ledger.seen.items()
            if seen.mark and guards.is_confined(seen, share_personal)
        }

    def shareable(self, host: Host) -> dict[str, Id]:
        """Our side of the round: each file's id, but a catalog's without its hidden lines."""
        ledger = self._ledger
        ours = {file: seen.id for file, seen in ledger.seen.items()}
        catalogs = [f for f in ours if f.endswith(guards.CATALOGS) and not is_record(f)]
        hidden: dict[str, str] = {}
        for file in catalogs:
            if ledger.seen[file].mark != "generated" and ours[file] != ledger.bases.get(file):
                data, lines = self._without_hidden_lines(file, host)
                ours[file] = self._contents.put(data)
                hidden |= lines
        ledger.hidden_lines = hidden
        return ours

    def confines(self, file: str, data: bytes) -> bool:
        return guards.is_confined(guards.inspect(file, data), self._share_personal)

    def for_disk(self, step: Step) -> bytes | None:
        """A step's result, with a catalog's hidden lines put back."""
        seen = self._ledger.seen.get(step.file)
        result = self._contents[step.result] if step.result else None
        if seen is None or step.ours is None or seen.id == step.ours:
            return result
        on_disk, ours = self._contents[seen.id], self._contents[step.ours]
        return guards.with_hidden_lines(on_disk, ours, result or b"")

    def objection(self, move: Move) -> tuple[str, str] | None:
        """The file that keeps a move from going out, and the reason."""
        files = [step.file for step in move.steps]
        if confined := next((file for file in files if file in self._confined), None):
            self._follow_copy(move)
            return confined, CONFINED
        for step in move.outgoing:
            if step.result is None:
                continue
            seen = self._ledger.seen.get(step.file)
            if seen is None or seen.id != step.result:
                seen = guards.inspect(step.file, self._contents[step.result])
            if guards.is_confined(seen, self._share_personal):
                return step.file, CONFINED
            if seen.secrets and (new := seen.secrets.keys() - self._known_secrets(move)):
                kind = seen.secrets[min(new)]
                return step.file, (
                    f"It seems to hold a credential ({kind}). Take that out, or share it all the "
                    "same with `memd sync --allow ID`."
                )
        return None

    def warnings(self, held_back: Iterable[str]) -> list[str]:
        """Keeping a file back leaves alone what the team has of it, so the user should know."""
        old_names = {new: old for old, new in self._ledger.renames.items()}
        kept = {file: seen.mark for file, seen in self._confined.items()}
        return [
            f"{file} is {why} and stays here, but the team has an earlier copy"
            f"{f' as {name}' if name != file else ''}. Deleting the record would delete that too."
            for file, why in sorted((dict.fromkeys(held_back, "held back") | kept).items())
            if (name := old_names.get(file, file)) in self._theirs
        ]

    def _known_secrets(self, move: Move) -> set[str]:
        """Those that the user has allowed, and those that the team's version holds already."""
        known: set[str] = set()
        for step in move.steps:
            known |= self._ledger.allowed.get(step.file, set())
            if step.theirs:
                text = decode(self._contents[step.theirs]).text
                known.update(fingerprints(f"{step.file}\n{text}"))
        return known

    def _follow_copy(self, move: Move) -> None:
        """A confined record loses its name to the team's. Its lines must not pass to that one."""
        copy, original = move.steps[0].file, move.steps[-1].file
        if original_of(copy) == original:
            lines = self._ledger.hidden_lines
            lines.update({line: copy for line, file in lines.items() if file == original})

    def _without_hidden_lines(self, catalog: str, host: Host) -> tuple[bytes, dict[str, str]]:
        ledger, data = self._ledger, self._contents[self._ledger.seen[catalog].id]
        versions = (self._contents.get(side.get(catalog)) for side in (ledger.bases, self._theirs))
        shared = {line.strip() for v in versions for line in decode(v or b"").text.splitlines()}
        own = {line.strip() for line in decode(data).text.splitlines()} - shared
        targets = {target for line in own for target in guards.targets_of(catalog, line)}
        restricted = host.restrictions(sorted(filter(guards.is_safe, targets))) if targets else {}
        # A line outlives its record for a while, and is no less private for that.
        unshared = {file for file in ledger.hidden_lines.values() if file not in ledger.seen}
        unshared |= {file for file, level in restricted.items() if level == "block"}
        unshared |= self._confined.keys()
        by_path = {folded(file): file for file in unshared}
        by_name = {folded(stem_of(file)): file for file in unshared}
        by_name |= {folded(seen.name): file for file, seen in self._confined.items()}

        def confined_target(line: str) -> str | None:
            found = [
                ledger.hidden_lines.get(line.strip()),
                *(by_path.get(folded(file)) for file in guards.targets_of(catalog, line)),
                *(by_name.get(folded(name)) for name in links_in(line)),
            ]
            return next((file for file in found if file in unshared), None)

        return guards.hide_lines(data, shared, confined_target) if unshared else (data, {})

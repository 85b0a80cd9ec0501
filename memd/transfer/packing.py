"""Which files go into an export."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from memd.config import PolicyConfig
from memd.errors import MemdError, TooLarge
from memd.records.files import is_store_file, read_file
from memd.records.rules import StoreRules
from memd.records.scan import printable, scan
from memd.records.score import Score
from memd.stores.layout import StoreSpec, real
from memd.stores.policy import Policy
from memd.transfer import archive
from memd.transfer.report import Report
from memd.transfer.settings import check_limits, without_credentials


class _EveryFile(StoreRules):
    """So that the export can say what it leaves behind."""

    def takes(self, file: str) -> bool:
        return not file.rpartition("/")[2].startswith(".")


def pack(
    path: Path,
    stores: dict[StoreSpec, frozenset[str]],
    config: str,
    policy: PolicyConfig,
    scores: list[Score],
) -> Report:
    """Each store comes with the stores inside it, whose files are not its own."""
    report = Report()
    cleaned = without_credentials(config)
    if cleaned != config:
        report.notes.append(
            "The passwords and tokens in your config were left out. "
            "Give them to git's credential helper on the new machine."
        )
    packed = [archive.PackedStore(spec.name, spec.kind, str(spec.path)) for spec in stores]
    manifest = archive.Manifest(archive.VERSION, str(real(Path.home())), packed, scores)
    files = (file for spec in stores for file in _files(spec, stores[spec], policy, report))
    archive.write(path, manifest, cleaned, files)
    try:
        archive.inspect(path, room=sys.maxsize)
        check_limits(cleaned, Path("config.toml"))
    except TooLarge as limit:
        report.notes.append(f"The archive is whole, but `memd import` will refuse it: {limit}")
    if scores:
        report.part("quality history")["added"] = len(scores)
    return report


def _files(
    spec: StoreSpec, inner_stores: frozenset[str], policy: PolicyConfig, report: Report
) -> Iterator[archive.File]:
    part, blocks = report.part(spec.name, spec.path), Policy(policy, spec.path).blocks
    if spec.kind != "named" and not spec.path.exists():  # nothing was written to it yet
        return
    found = scan(spec.path, _EveryFile(inner_stores))
    report.skipped += [
        f"{printable(str(spec.path / f))}: {why}" for f, why in found.skipped.items()
    ]
    left: Counter[str] = Counter()
    for file, state in sorted(found.files.items()):
        if not is_store_file(file) or blocks(file):
            left["blocked by the policy" if is_store_file(file) else "not markdown"] += 1
            continue
        try:
            data = read_file(spec.path / file)
        except (OSError, MemdError) as error:
            report.skipped.append(f"{spec.path / file}: {error}")
        else:
            part["added"] += 1
            yield archive.File(spec.name, file, data, state.modified)
    report.skipped += [f"{spec.path}: files that are {why}: {n}." for why, n in left.items()]

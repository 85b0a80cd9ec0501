import pytest

from memd.api.transfer import ExportParams, ImportParams, IngestParams
from memd.conversations.service import Conversations
from memd.fixes.service import Fixes
from memd.policy.agent_writes import AgentWrites
from memd.rubrics.scores import ScoreHistory
from memd.transfer.ingest import ingest
from memd.transfer.service import Transfer


@pytest.fixture
def transfer(local):
    paths, config, stores = local.paths, local.config, local.stores
    return Transfer(
        paths,
        config,
        stores,
        ScoreHistory(paths.state / "quality.json"),
        Fixes(paths, stores, local.model, lambda _: "Tester"),
        Conversations(paths, config, stores),
        AgentWrites(paths, stores),
    )


def test_an_import_brings_back_what_was_lost_and_replaces_nothing(local, transfer, root):
    local.add(lost="walrus\n", edited="heron\n", same="ibex\n")
    transfer.export(ExportParams(path=str(root / "all.tar.gz")))
    (local.notes / "lost.md").unlink()
    local.add(edited="okapi\n")
    report = transfer.import_archive(ImportParams(path=str(root / "all.tar.gz")))
    [part] = [part for part in report["parts"] if part["name"] == "notes"]
    assert (part["added"], part["differing"], part["present"]) == (1, 1, 1)
    texts = sorted(file.read_text() for file in local.notes.glob("*.md"))
    assert texts == ["heron\n", "ibex\n", "okapi\n", "walrus\n"]


def test_a_source_is_ingested_into_the_same_record_again(local):
    first, second = (
        ingest(local.stores, IngestParams(source="guide.md", body=body, store="notes"))
        for body in ("walrus", "heron")
    )
    assert (first["updated"], second["updated"], second["id"]) == (False, True, first["id"])

"""A name means what is on disk now."""

import pytest

from memd.api.records import NameParams, WriteParams
from memd.errors import InvalidInput, NotFound
from memd.stores.records import Records
from tests.harness import note, put


@pytest.fixture
def records(local):
    """Of stores that hear of no change."""
    local.watcher.stop()
    return Records(local.stores, local.model)


def file_of(records, name):
    return records.lookup(NameParams(name=name))["file"]


def test_a_file_is_found_as_it_comes_moves_and_goes(local, records):
    path = put(local.notes / "fresh.md", "heron\n")
    assert file_of(records, "fresh") == "fresh.md"
    (local.notes / "a/b").mkdir(parents=True)
    path = path.rename(local.notes / "a/b/Fresh.markdown")
    assert file_of(records, "fresh") == file_of(records, str(path)) == "a/b/Fresh.markdown"
    put(local.notes / "fresh.md", "heron\n")
    with pytest.raises(InvalidInput, match="could be"):
        file_of(records, "fresh")
    path.unlink(), (local.notes / "fresh.md").unlink()
    put(local.notes / "node_modules/fresh.md", "heron\n")
    with pytest.raises(NotFound):
        file_of(records, "fresh")
    put(local.notes / "a/other.md", note(name="fresh"))
    assert file_of(records, "fresh") == "a/other.md"


def test_among_many_new_files_only_the_one_that_is_meant_is_read(local, records):
    for number in range(60):
        put(local.notes / f"import/n{number}.md", "heron\n")
    assert file_of(records, "n7") == "import/n7.md"
    assert list(local.stores.get("notes").index.by_file) == ["import/n7.md"]
    assert file_of(records, "n8") == "import/n8.md"


def test_a_file_with_its_accents_apart_goes_by_the_name_as_typed(local, records):
    path = put(local.notes / "cafe\u0301.md", "Old.\n")
    assert file_of(records, "café") == path.name
    records.write(WriteParams(name="café", body="New.", store="notes", overwrite=True))
    assert [each.read_text()[-5:] for each in local.notes.iterdir()] == ["New.\n"]


def test_names_that_differ_only_in_case_are_reported_until_one_goes(memd):
    for file in ("deploy.md", "DEPLOY.md", "Ops/a.md", "ops/b.md"):
        put(memd.notes / file, f"{file}\n")
    if len(list(memd.notes.iterdir())) < 4:
        pytest.skip("this disk ignores case")
    memd.settle()
    assert memd.client.tidy()["twins"] == [
        ["notes:DEPLOY", "notes:deploy"],
        ["notes:Ops/", "notes:ops/"],
    ]
    assert "as notes:deploy on macOS" in memd.ok("tidy")
    (memd.notes / "DEPLOY.md").unlink(), memd.settle()
    (problem,) = memd.store()["problems"]
    assert problem.startswith("Ops/ and ops/ differ only in case")

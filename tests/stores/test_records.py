import resource
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from memd import errors
from tests.harness import note, put


def test_a_write_is_on_disk_and_searchable_on_return(memd):
    entry = memd.client.write(
        "steps", "a: b #1", "walrus", store="notes", tags='["DB","ops"]', expires="2099-01-02"
    )
    assert (memd.notes / "steps.md").read_text() == (
        '---\nname: steps\ndescription: "a: b #1"\ntags: [db, ops]\n'
        'expires: "2099-01-02T00:00:00Z"\nwritten_by: agent\n---\nwalrus\n'
    )
    assert memd.client.list(tags="db")["entries"] == [entry]
    assert memd.files("walrus") == ["steps.md"]


def test_bad_writes_are_refused_and_change_nothing(memd):
    original = put(memd.notes / "steps.md", "mine\n").read_bytes()
    put(memd.notes / "other-file.md", note(name="titled"))
    memd.settle()
    valid = {"name": "new", "description": "d", "body": "b", "store": "notes"}
    refusals = [
        ({"name": "steps"}, errors.AlreadyExists),
        ({"name": "titled"}, errors.AlreadyExists),
        ({"name": "Steps", "overwrite": True}, errors.AlreadyExists),
        ({"name": "steps", "if_revision": "old"}, errors.StaleRevision),
        ({"if_revision": "old"}, errors.StaleRevision),
        ({"name": "../out"}, errors.InvalidInput),
        ({"name": "MEMORY"}, errors.InvalidInput),
        ({"priority": 6}, errors.InvalidInput),
        ({"expires": "01/02/2031"}, errors.InvalidInput),
        ({"description": " "}, errors.InvalidInput),
        ({"description": "x" * 70_000}, errors.TooLarge),
        ({"body": "x" * 5 * 2**20}, errors.TooLarge),
        ({"store": "nowhere"}, errors.NotFound),
    ]
    for change, refusal in refusals:
        with pytest.raises(refusal):
            memd.call("write", **valid | change)
    for id in ("notes:step", "notes:../notes/steps", "steps"):
        with pytest.raises(errors.MemdError):
            memd.client.append(id, "text")
    assert sorted(path.name for path in memd.notes.iterdir()) == ["other-file.md", "steps.md"]
    assert (memd.notes / "steps.md").read_bytes() == original


def test_an_overwrite_patches_the_header_and_can_be_undone(memd):
    before = "---\n# keep\nowner: a: b\ndescription: old\nprivate: yes\n---\nold\n"
    path = put(memd.notes / "a.md", before)
    revision = memd.client.get("notes:a")["revision"]
    memd.client.write("a", "new", "new", store="notes", if_revision=revision)
    assert path.read_text() == before.replace("old", "new").replace("yes", "yes\nwritten_by: agent")
    memd.call("restore", id="notes:a")
    assert path.read_text() == before


def test_appends_at_once_all_land(memd):
    put(memd.notes / "log.markdown", "start")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda i: memd.client.append("notes:log.markdown", f"line{i}"), range(12)))
    lines = memd.client.get("notes:log.markdown")["body"].splitlines()
    assert sorted(lines) == sorted(["start", *(f"line{i}" for i in range(12))])


def test_expired_records_are_listed_but_leave_search(memd):
    put(memd.notes / "a.md", note("walrus", expires="2020-01-01"))
    client = memd.settle().client
    assert (client.list()["total"], memd.files("walrus"), client.context()["ids"]) == (1, [], [])
    assert memd.files("walrus", now="2019-12-31T00:00:00Z") == ["a.md"]
    hit = client.search("walrus", include_expired=True, now="2020-01-11")["hits"][0]
    assert "expired 10 days ago" in hit["staleness"]


def test_broken_records_stay_listed_and_status_says_why(memd):
    put(memd.notes / "open.md", "---\nname: x\nwalrus\n")
    put(memd.notes / "huge.md", "x " * 3 * 2**20)
    assert memd.settle().files("walrus") == ["open.md"]
    assert memd.files("huge") == ["huge.md"]
    huge, unclosed = memd.store()["problems"]
    assert huge.startswith("huge.md: The file is over the limit of 4 MiB")
    assert unclosed.startswith("open.md: The header has no closing")


def test_links_backlinks_and_tidy(memd):
    same = "Always run the slow migration by hand before a release."
    put(memd.notes / "a.md", "[[The Plan]] [c](sub/c.md) [[nowhere]] [gone](other/c.md)")
    put(memd.notes / "b.md", note(same, title="The plan", expires="2020-01-01"))
    put(memd.notes / "sub/c.md", f"{same} [up](../b.md)")
    put(memd.notes / "a.conflict-12ab34cd.md", "another version")
    client = memd.settle().client
    links = [link["id"] for link in client.get("notes:a")["links"]]
    assert links == ["notes:b", "notes:sub/c", None, None]
    assert client.get("notes:b")["backlinks"] == ["notes:a", "notes:sub/c"]
    files = {path: path.read_bytes() for path in memd.notes.rglob("*.md")}
    report = memd.json("tidy")
    assert report["duplicates"] == [["notes:b", "notes:sub/c"]]
    assert [row["id"] for row in report["expired"]] == ["notes:b"]
    assert [row["target"] for row in report["dead_links"]] == ["nowhere", "other/c.md"]
    assert report["conflicts"] == [{"id": "notes:a", "copy": "notes:a.conflict-12ab34cd"}]
    assert files == {path: path.read_bytes() for path in memd.notes.rglob("*.md")}


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_disk_that_takes_no_more_loses_no_record(memd):
    path = put(memd.notes / "a.md", "walrus\n")
    memd.settle()
    hard = resource.prlimit(memd.process.pid, resource.RLIMIT_FSIZE)[1]
    resource.prlimit(memd.process.pid, resource.RLIMIT_FSIZE, (100_000, hard))
    with pytest.raises(errors.StorageError, match="free space"):
        memd.client.append("notes:a", "x" * 200_000)
    assert ([*memd.notes.iterdir()], path.read_text()) == ([path], "walrus\n")
    assert memd.files("walrus") == ["a.md"]


def test_a_revision_finds_its_record_in_a_subfolder(memd):
    path = put(memd.notes / "ops/deploy.md", note("Old."))
    revision = memd.settle().client.get("notes:ops/deploy")["revision"]
    entry = memd.client.write("deploy", "How", "New.", store="notes", if_revision=revision)
    assert entry["file"] == "ops/deploy.md" and path.read_text().endswith("New.\n")


def test_the_longest_file_name_has_a_working_id(memd):
    put(memd.notes / f"{'m' * 251}.mdc", "walrus")
    (entry,) = memd.settle().client.list()["entries"]
    assert memd.client.get(entry["id"])["body"] == "walrus"


def test_a_name_means_the_record_and_not_its_conflict_copy(memd):
    for file in ("deploy.md", "deploy.conflict-0123abcd.md"):
        put(memd.notes / file, note(name="deploy"))
    assert memd.settle().call("lookup", name="deploy")["id"] == "notes:deploy"


def test_an_overwrite_keeps_a_description_unless_it_was_taken_from_the_old_text(memd):
    header = "---\ndescription: From ticket #88\ntags: [ops]\npriority: 4\npaths: api/**\n"
    path = put(memd.notes / "cap.md", f"{header}---\nCap is 5.\n")
    memd.ok("remember", "--store", "notes", "--name", "cap", "--overwrite", "Cap is 3.")
    assert path.read_text() == f"{header}written_by: agent\n---\nCap is 3.\n"

    def description_after(name, body):
        return memd.call("write", name=name, body=body, store="notes", overwrite=True)[
            "description"
        ]

    assert description_after("cap", "---\ntags: db\n---\nCap is 2.") == "From ticket #88"
    put(memd.notes / "release.md", note("# Releases\nTag first.", description="Releases"))
    assert description_after("release", "Push first.") == "Releases"
    assert description_after("port", "Port is 80\nMore.") == "Port is 80"
    assert description_after("port", "Port is 443") == "Port is 443"


def test_a_description_that_repeats_the_first_line_follows_an_edit(memd):
    memd.ok("remember", "Never on Fridays.", "--name", "taken", "--store", "notes")
    memd.ok("remember", "Never on Fridays.", "--name", "given", "--store", "notes", "-d", "Days")
    for name in ("taken", "given"):
        memd.ok("edit", name, env={"VISUAL": "perl -pi -e s/^Never.*/Any.day./"})
    assert memd.client.get("notes:given")["description"] == "Days"
    taken = memd.client.get("notes:taken", text=True)
    assert taken["description"] == "Any.day."

    text = taken["text"].replace("\nAny.day.", "\nNever.")
    assert memd.client.edit("notes:taken", text, taken["revision"])["description"] == "Never."


def test_the_writer_is_told_when_a_plain_note_supersedes_a_rule(memd):
    def notes_on(name, **fields):
        return memd.client.write(name, name, name, store="notes", **fields).get("notes", [])

    notes_on("old", tags=["guidance"])
    assert "notes:old was a rule" in notes_on("plain", supersedes=["notes:old"])[0]
    assert notes_on("rule", supersedes=["notes:old"], priority=5) == []

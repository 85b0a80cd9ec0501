"""Input that once cost gigabytes or minutes. It is read in a process that has neither."""

import gzip
import io
import json
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing

import pytest

from memd.config import PolicyConfig
from memd.errors import StorageError, TooLarge
from memd.transfer import archive, converting
from memd.transfer.converting import converted
from memd.transfer.fetching import Document
from memd.transfer.packing import pack
from memd.transfer.tar import Reader
from tests.harness import put
from tests.transfer.test_export_import import craft

CAPPED = """
import json, resource, sys
from pathlib import Path
from memd.errors import MemdError
from memd.transfer import archive, boring, converting, fetching

if sys.platform == "linux":  # macOS has no such cap
    taken = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (taken + 200 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in map(Path, sys.argv[2:]):
    try:
        print(json.dumps(str(eval(sys.argv[1]))))
    except MemdError as error:
        print(json.dumps(str(error)))
"""
MIB_OF_NOTHING = gzip.compress(bytes(2**20))


def assert_outcomes(call, expected):
    """`expected` has, for each path, a part of what the call gives or raises."""
    command = [sys.executable, "-c", CAPPED, call, *expected]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for part, line in zip(expected.values(), done.stdout.splitlines(), strict=True):
        assert part in json.loads(line)


def header(name="a", size=0, kind=tarfile.REGTYPE, **pax):
    member = tarfile.TarInfo(name)
    member.size, member.type, member.pax_headers = size, kind, pax
    return member.tobuf(tarfile.PAX_FORMAT if pax else tarfile.GNU_FORMAT)


def swollen(name="a", kind=tarfile.REGTYPE):
    return gzip.compress(header(name, 300 * 2**20, kind)) + MIB_OF_NOTHING * 300


def test_an_archive_past_a_limit_is_refused_before_it_is_unpacked(root):
    pack = gzip.compress
    bombs = [
        (swollen(kind=tarfile.XHDTYPE), "header is over the limit of 64 KiB"),
        (swollen(kind=tarfile.XGLTYPE), "64 KiB"),
        (swollen(kind=tarfile.GNUTYPE_LONGNAME), "64 KiB"),
        (swollen(kind=tarfile.GNUTYPE_LONGLINK), "64 KiB"),
        (swollen("manifest.json"), "manifest.json is over the limit of 256 MiB"),
        (swollen("config.toml"), "config.toml is over the limit of 0.5 MiB"),
        (swollen("stores/notes/a.md"), "over 256 MiB"),
        (swollen(kind=tarfile.GNUTYPE_SPARSE), "sparse"),
        (pack(header(**{"GNU.sparse.major": "1"})), "sparse"),
        (pack(header(kind=tarfile.XHDTYPE) * 5000), "4 extended headers"),
        (pack(header(**{f"key{n}": "1" for n in range(200)})), "100 fields"),
        (pack(header(size=512, kind=tarfile.XHDTYPE) + b"1" * 512), "wrong length"),
        (pack(header(mtime="soon")), "no number"),
        (pack(header(size=-512)), "negative"),
        (pack(header("n" * 5000)), "4,096 bytes"),
        (pack(header("n" * 4000) * 100) * 1000, "on average"),
        (pack(header("stores/notes/a.md") * 1000) * 5000, "20,000 of its members"),
        (pack(header()) + MIB_OF_NOTHING * 5000, "follow its last member"),
    ]
    expected = {put(root / f"{n}.tgz", data): cause for n, (data, cause) in enumerate(bombs)}
    stores = [(f"s{n}", "/n") for n in range(2001)]
    expected[craft(root / "stores.tgz", {}, stores)] = "2,000 stores"
    assert_outcomes("archive.inspect(path, 2**40)", expected)


def test_even_records_are_not_read_without_end(root, monkeypatch):
    path = craft(root / "a.tgz", {f"stores/s/{n}.md": "Text." for n in range(9)}, [("s", "/s")])
    with pytest.raises(StorageError, match="Free some space"):
        archive.inspect(path, room=40)
    monkeypatch.setattr(archive, "_MAX_MEMBERS", 8)
    with pytest.raises(TooLarge, match="over 8 members"):
        archive.inspect(path, room=2**20)


def test_the_daemon_names_the_limit(memd, root):
    bombs = {
        put(root / "header.tgz", swollen(kind=tarfile.XHDTYPE)): "64 KiB",
        craft(root / "key.tgz", {}, config="a" + '."=" .b' * 100 + " = 1"): "20 parts",
        craft(root / "list.tgz", {}, config=f"a = {list(range(3000))}"): "2,000 values",
    }
    for path, limit in bombs.items():
        with pytest.raises(TooLarge, match=limit):
            memd.call("import", path=path)


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_each_format_of_tar_is_read_as_it_was_written(format):
    files = {"a": b"", "ü=\udcff.md": b"x" * 512, "deep/" * 30 + "b.md": b"y" * 513, "z": b"z"}
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w", format=format, pax_headers={"by": "me"}) as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(data), 10**9 + 0.5
            tar.addfile(member, io.BytesIO(data))
    members = Reader(io.BytesIO(stream.getvalue()))
    assert {each.name: members.read(each) for each in members} == files
    unread = Reader(io.BytesIO(stream.getvalue()))
    assert {each.name: int(each.mtime) for each in unread} == dict.fromkeys(files, 10**9)


def test_a_file_of_boring_past_a_limit_is_skipped_and_named(root):
    put(root / "values/global_patterns.json", "[" + "{}," * 5_000_000 + "{}]")
    put(root / "entries/quality_history.json", "[" + "1," * 200_000 + "1]")
    (root / "rows").mkdir()
    with closing(sqlite3.connect(root / "rows/db.sqlite")) as database, database:
        database.execute("CREATE TABLE error_patterns (error)")
        database.executemany("INSERT INTO error_patterns VALUES (1)", [()] * 100_001)
    expected = {"values": "1,000,000", "entries": "100,000 entries", "rows": "100,000 entries"}
    assert_outcomes(
        "boring.read([boring.Source(path)]).skipped",
        {root / folder: limit for folder, limit in expected.items()},
    )


def test_a_large_page_is_converted_or_refused(root):
    pages = [
        ("<ol>" + "<li>item</li>" * 20_000, "\n20000. item"),
        ("<table>" + "<tbody><tr><td>a</td></tr></tbody>" * 5000, "| a |\n" * 4000),
        ("Text" + "<a " * 100_000, "Text"),
        ("<b>" * 1_000_000, "250,000 tags"),
        ("<div>" * 2490 + "Text", "Text"),
        ("<div>" * 2501, "2,500 tags inside each other"),
        ("<table><tr>" + "<td colspan=1000></td>" * 3000, "4 MiB as markdown"),
        (f"<ol start={'9' * 4000}><li>" + "a\n" * 100_000, "1. a\n   a"),
    ]
    expected = {put(root / f"{n}.html", page): part for n, (page, part) in enumerate(pages)}
    assert_outcomes("converting.converted(fetching.read(str(path)))[1]", expected)


def test_no_page_is_worked_on_without_end(monkeypatch):
    monkeypatch.setattr(converting, "_MAX_CPU_SECONDS", 0.01)
    with pytest.raises(TooLarge, match=r"a\.html takes over the limit of 0\.01 s"):
        converted(Document("a.html", b"<p>Text" * 100_000))


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_the_limit_holds_when_it_is_first_reached_in_a_finalizer():
    class Slow:
        def __del__(self):
            while True:
                pass

    with pytest.raises(TooLarge), converting._within(0.01):
        Slow()
        for _ in range(10**9):
            pass


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<ol start=9><li>a<li><p>b<ul><li>c</ul></ol>", "9. a\n10. b\n    - c"),
        (
            "<table><thead><tr><td colspan=2>h<tbody><tr><td>a<td>b<tbody><tr><td>c<td>d",
            "| h | |\n| --- | --- |\n| a | b |\n| c | d |",
        ),
        ("<table><tr><td>a</table>", "|  |\n| --- |\n| a |"),
        ("<main hidden>No</main><p>a<br></br>b<span role=navigation>No</span>", "a  \nb"),
    ],
)
def test_lists_and_tables_need_no_end_tags(page, text):
    assert converted(Document("a.html", page.encode()))[1] == text


@pytest.mark.parametrize("before", ["<font>" * 500, "<div>" * 500 + "</div>" * 500])
def test_what_follows_deep_nesting_is_converted_as_ever(before):
    rest = "<pre><code>if x:\n  y</code></pre><nav><a>No</a></nav><table><tr><th>a</table><p>End"
    plain, deep = (f"<div><main>{start}{rest}</main></div>".encode() for start in ("", before))
    assert converted(Document("a.html", deep)) == converted(Document("a.html", plain))


def test_an_export_says_if_no_import_will_take_it(root, monkeypatch):
    def notes(config):
        return " ".join(pack(root / "a.tar.gz", {}, config, PolicyConfig(), []).notes)

    assert not notes("") and "2,000 values" in notes(f"a = {[0] * 3000}")
    monkeypatch.setattr(archive, "_MAX_MANIFEST_BYTES", 1)
    assert "manifest.json is over the limit" in notes("")

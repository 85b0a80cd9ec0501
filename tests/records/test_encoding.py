import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from memd.errors import InvalidInput
from memd.records.editing import appended
from memd.records.encoding import decode
from memd.records.merge import merge
from memd.records.privacy import privacy_of
from memd.records.record import parse
from memd.records.secrets import fingerprints

TEXT = st.text(st.characters(codec="utf-8")).filter(lambda text: not text.startswith("\ufeff"))


@given(TEXT)
@example("a\0b\0c\0d\0")
@example("\x1b$B +/v8 £5")
@example('<?xml version="1.0" encoding="koi8-r"?><meta charset="cp1252">é')
def test_valid_utf8_reads_as_utf8(text):
    assert decode(text.encode())[:3] == (text, "utf-8", b"")


@pytest.mark.parametrize("text", ["é", "£5", "“x”", "«\xa0Été\xa0» ————— Größe ééé\n"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_one_line_reads_in_every_named_encoding(text, codec):
    for data in (f"\ufeff{text}".encode(codec), text.encode("cp1252")):
        assert (decode(data).text, decode(data).damaged) == (text, False)


@given(
    st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\xff\xfe\0\0"]), st.binary()
)
def test_any_bytes_are_written_back_as_they_were_or_count_as_damaged(mark, rest):
    source = decode(mark + rest)
    assert source.damaged or source.encode(source.text) == mark + rest


@pytest.mark.parametrize(
    "data",
    [
        "no mark".encode("utf-16-le"),
        "缓存".encode("utf-16")[:-1],
        b"\xff\xfe",
        b"\xef\xbb\xbfit\x92s",
        "キャッシュを消す".encode("shift_jis"),
        "Привет".encode("cp1251"),
        "发布前必须清空缓存目录".encode("gbk"),
        "Déjà vu, it".encode() + b"\x92s one pasted quote",
    ],
)
def test_what_fits_no_encoding_is_reported_and_never_rewritten(data):
    assert "UTF-8" in parse("a.md", data).header.problems[0]
    with pytest.raises(InvalidInput, match="UTF-8"):
        appended(data, "more")
    base = b"a\n-\nb\n"
    assert merge("a.md", base, data, base + b"c\n") is None


@pytest.mark.parametrize("text", ["20 °C, £5", "złoty", "→ ok ✅", "缓存", "gehälter", "🚀"])
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_a_stray_byte_garbles_none_of_the_utf8_around_it(text, mark):
    source = decode(mark + text.encode() + b" it\x92s caf\xe9")
    assert (source.text, source.damaged) == (f"{text} it’s café", True)


def test_windows_1252_is_kept_unless_it_cannot_hold_the_new_text():
    data = "„Gruß“, café\n".encode("cp1252")
    assert appended(data, "thé") == data + b"th\xe9\n"
    assert appended(data, "缓存").decode() == "„Gruß“, café\n缓存\n"


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_the_guards_see_through_a_missing_byte_order_mark(codec):
    assert privacy_of("---\nprivate: true\n---\nÉté\n".encode(codec)) == "private"
    text = "use ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    assert fingerprints(decode(text.encode(codec)).text) == fingerprints(text) != {}


def test_the_library_loads_only_to_decode_and_says_nothing():
    program = (
        "import sys, memd.cli.records, memd.cli.search, memd.agents.hook, memd.search.endpoint\n"
        "assert not {'bs4', 'urllib3'} & set(sys.modules)\n"
        "assert memd.records.encoding.decode(b'').text == ''"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")

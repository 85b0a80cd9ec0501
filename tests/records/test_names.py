from urllib.parse import quote

import pytest

from memd.errors import InvalidInput
from memd.records.catalogs import mentioned_files
from memd.records.editing import name_for, valid_name
from memd.records.links import links_in
from memd.records.names import twins_among
from memd.records.summaries import name_from

NAMES = ["बैकअप नियम", "காப்பு விதி", "กฎสำรองข้อมูล", "نسخه\u200cها", "ශ්\u200dරී", "שָׁלוֹם", "བོད་ཡིག"]


@pytest.mark.parametrize("name", NAMES)
def test_a_name_keeps_its_signs_and_joiners(name):
    assert valid_name(name) == name_for(name) == name
    slug = name.replace(" ", "-")
    assert name_from(f"{name}!") == name_for(f"{name}?") == slug
    assert mentioned_files(f"See {slug}.md, [[{name} 2]]") == {f"{slug}.md", f"{name} 2.md"}


@pytest.mark.parametrize(
    "name", ["de\u200dploy", "\u200cنسخه", "ि", "a \u0301", "a\u202eb", "न\u200bम"]
)
def test_what_belongs_to_no_letter_is_refused(name):
    with pytest.raises(InvalidInput, match="cannot be a name"):
        valid_name(name)


def test_a_name_that_memd_makes_fits_and_ends_with_a_whole_letter():
    assert name_from("क" + "कि" * 40) == "क" + "कि" * 23
    assert valid_name(name_for("क" + "कि" * 40)) == "क" + "कि" * 32
    assert name_from("Cafe\u0301 rules") == "café-rules"
    with pytest.raises(InvalidInput, match="240 bytes of 200"):
        valid_name("कि" * 40)


def test_a_link_may_spell_a_long_name_in_percent_signs():
    file = "नियम" * 15 + ".md"
    assert links_in(f"[rule]({quote(file)})") == (file,)


def test_twins_are_named_where_their_paths_part():
    files = ["a.md", "A.md", "A.MD", "x/a.md", "Ops/db/b.md", "ops/db/b.md", "ops/c.md"]
    assert twins_among([*files, "x/é.md", "x/e\u0301.md"]) == [
        ["A.MD", "A.md", "a.md"],
        ["Ops/", "ops/"],
        ["x/e\u0301.md", "x/é.md"],
    ]


def test_a_store_and_a_document_keep_their_vowel_signs(memd, make_home, root):
    added = memd.call("store.add", path=str(root / "टीम नियम"))
    assert added["name"] == "टीम-नियम"
    page = memd.call("ingest", source="https://a.example/तैनाती", body="walrus", store=added["name"])
    assert page["id"].startswith("टीम-नियम:a-example-तैनाती-")
    memd.call("export", path=str(root / "all.tar.gz"))
    other = make_home("other").start()
    other.call("import", path=str(root / "all.tar.gz"))
    assert other.call("get", id=page["id"])["body"].strip() == "walrus"

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.api.search import SearchParams
from memd.config import SearchConfig
from memd.records.record import Header
from memd.search import structural
from memd.search.dates import Period, periods_in
from memd.search.embedder import Embedder
from memd.search.filters import Filter
from memd.search.passages import prose_passages
from memd.search.reader import Reader
from memd.search.service import search
from memd.search.snippets import snippet
from memd.search.terms import indexed_terms, terms_of
from tests.harness import note

FILLER = "".join(
    f"Paragraph {i} talks of nothing much, at some length, for a while.\n\n" * 2 for i in range(40)
)


def test_words_identifiers_and_scripts(index):
    cases = {
        "Die Größe der Übersicht in Łódź": ["grosse", "ubersicht", "lodz"],
        "We were deploying caches": ["deployed cache"],
        "Call fetchUserProfile first": ["fetch_user_profile", "profile"],
        "Bug PAY-204 is open": ["pay-204"],
        "Bug PAY-205 is open": ["PAY-205?"],
        "Needs v2.14.1 of the SDK": ["2.14.1", "2.14"],
        "Written in C#": ["c#"],
        "Written in C++": ["C++"],
        "デプロイの前にキャッシュを消す": ["キャッシュ"],
        "배포하기 전에 테스트를 실행": ["테스트"],
        "Кошка спит": ["КОШКА"],
        "Install python3.11 and libfoo-1.2.3": ["python", "3.11", "1.2.3", "python3"],
        "Un chef d'œuvre": ["oeuvre"],
        "مَرْحَبًا": ["مرحبا"],
    }
    index.add(**{f"n{i}": text for i, text in enumerate(cases)})
    for i, queries in enumerate(cases.values()):
        assert [index.find(query)[0] for query in queries] == [f"n{i}"] * len(queries)


@pytest.mark.parametrize(
    ("text", "queries"),
    [
        ("Перед релизом берём новые ключи", ["релиз", "ключ", "новый", "КЛЮЧЕЙ", "берем"]),
        ("يجب تحديث الخادم قبل النشر", ["خادم", "للخادم", "نشر", "الخـــادم"]),
        ("Τα κλειδιά του διακομιστή", ["κλειδί", "ΔΙΑΚΟΜΙΣΤΗΣ"]),
        ("சேவையகத்தை நிறுத்து", ["சேவையகம்", "சேவையகங்கள்"]),
        ("Use OAuth2, IPv6, utf8 and Python3.", ["oauth", "oauth2", "ipv", "UTF-8", "python"]),
        ("See OAuth2Client", ["oauth", "oauth2"]),
        (
            "wal\u2060rus he\xadron ib\U000e0041ex o\u3164ry\x08x",
            ["walrus", "heron", "ibex", "oryx"],
        ),
        ("walrus", ["wa\u202el\u200brus"]),
    ],
)
def test_a_word_is_found_in_its_other_forms(index, text, queries):
    index.add(a=text, b="Nothing else")
    for query in queries:
        assert index.find(query) == ["a"], query
        assert not set(terms_of(query)).isdisjoint(indexed_terms(text))  # and not as a typo


def test_a_number_in_the_query_still_tells_names_apart(index):
    index.add(four="Bind to IPv4", six="Bind to IPv6", commit="Since fad1234")
    assert index.find("ipv6") == ["six"]
    assert sorted(index.find("ipv")) == ["four", "six"]
    assert index.find("fad") == []


def test_snippet_and_gate_know_the_same_forms(index):
    index.add(a="Сначала о другом.\nПеред релизом меняем ключи.", b="First this.\nUse OAuth2.")
    for text, id in ("ключ для релиза", "s:a"), ("oauth", "s:b"):
        query, [best] = index.rank(text)
        assert snippet(best.passage, query)[1] == 2
        assert index.context(text)["ids"] == [id]


def test_any_text_is_a_query(index):
    index.add(a="walrus")

    @given(st.text(st.characters(codec="utf-8")) | st.text('"*()^~:-+\\[]{}/ ANDOR'))
    def check(text):
        assert index.find(f"walrus {text}") == ["a"]

    check()
    assert index.find("walrus " + " ".join(f"w{i}" for i in range(100_000))) == ["a"]


def test_the_header_weighs_more_than_the_body(index):
    index.add(
        a=note("Mind the walrus.", description="Animals"), b=note("Mind it.", tags=["walrus"])
    )
    index.add(c=note("Mind the animals.", description="Walrus"))
    assert index.find("walrus")[2] == "a"


def test_priority_and_tags_break_near_ties_only(index):
    text = "Restart the queue worker after a deploy."
    index.add(
        plain=note(text, tags=["other"]),
        high=note(text, tags=["other"], priority=4),
        rule=note(text, tags=["guidance"]),
        loud=note("A deploy takes an hour.", tags=["guidance"], priority=5),
    )
    assert index.find("queue worker deploy") == ["rule", "high", "plain", "loud"]


def test_words_that_stand_together_win(index):
    index.add(apart="pool one two three four connection", near="one two connection pool three four")
    assert index.find("connection pool") == ["near", "apart"]


def test_a_typo_in_a_rare_word(index):
    index.add(a="We run Grafana", b="We run a hero", c="ticket 12345")
    assert index.find("grafnaa") == index.find("graffana") == ["a"]
    assert index.find("heron") == index.find("12346") == []


def test_a_date_in_the_query(index):
    text = "Standup: the billing migration"
    index.add(a=note(text, date="2031-03-02"), b=note(text, date="2031-06-09"))
    assert index.find("billing migration in June")[0] == "b"
    assert index.find("billing on March 1st, 2031")[0] == "a"
    assert periods_in("we may march on", time.time()) == []
    assert periods_in("3 May 2031", time.time()) == [Period(2031, 5, 3)]


def test_a_small_store_competes_fairly_with_a_large_one(make_index):
    large = make_index("large").add(**{f"n{i}": f"filler {i}" for i in range(200)}, weak="a walrus")
    small = make_index("small").add(strong="walrus tusk")
    assert large.find("walrus tusk", small) == ["strong", "weak"]


def test_filters_reach_past_many_better_matches(index):
    index.add(**{f"n{i}": "walrus walrus" for i in range(300)})
    index.add(z=note(f"walrus {FILLER}", tags=["db"], owner=["Ops"], draft=True))
    assert index.find("walrus", tags=("db",)) == ["z"]
    assert index.find("walrus", where={"Owner": ["dev", "ops"], "draft": True}) == ["z"]
    assert index.find("walrus", where={"owner": "dev"}) == []


def test_a_superseded_record_retires(index):
    index.add(old=note("walrus", name="Old rule"), new=note("walrus", supersedes="[[old rule]]"))
    assert index.find("walrus") == ["new"]
    assert len(index.find("walrus", current_at=None)) == 2
    index.add(old=note("walrus", name="Old rule", supersedes="new"))
    assert len(index.find("walrus")) == 1


def test_an_edit_is_searchable_while_the_disk_is_still_busy(index, monkeypatch):
    index.add(a="walrus", b="heron walrus")
    commit, seen = index.passage_words.commit, []

    def slow_commit():
        seen.extend([index.find("walrus"), index.find("ibex heron")])
        commit()

    monkeypatch.setattr(index.passage_words, "commit", slow_commit)
    index.add(a="ibex heron")
    assert seen == [["b"], ["a", "b"]] == [index.find("walrus"), index.find("ibex heron")]


def test_a_snippet_has_the_match_and_its_line(index):
    text = note(f"{FILLER}The walrus is here.\n\n{FILLER}", name="long").replace("\n", "\r\n")
    index.add(a=text, b="word " * 90 + "heron " + "word " * 20)
    query, [best] = index.rank("walrus")
    words, line = snippet(best.passage, query)
    assert words.startswith("The walrus is here.")
    assert text.split("\r\n")[line - 1] == "The walrus is here."
    query, [best] = index.rank("heron")
    assert "heron" in snippet(best.passage, query)[0]


@given(
    st.lists(
        st.sampled_from(["word ", "Stop. ", "\n", "\n\n", "x" * 500, "缓存" * 40]), max_size=150
    )
)
def test_passages_cover_the_text_and_know_their_lines(pieces):
    text = "".join(f"{piece}{i}" if piece.strip() else piece for i, piece in enumerate(pieces))
    passages = prose_passages("", text, 1)
    lines = text.split("\n")
    assert all(p.text.split("\n")[0] in lines[p.line - 1] for p in passages)
    assert all(any(word in p.text for p in passages) for word in text.split() if len(word) < 100)


def test_an_edit_changes_only_nearby_passages():
    before = {p.text for p in prose_passages("", FILLER, 1)}
    inserted = "A new paragraph, long enough to be a step of its own. " * 3 + "\n\n"
    after = {p.text for p in prose_passages("", inserted + FILLER, 1)}
    assert len(after - before) <= 2


def test_structural_scores_are_bees():
    header = Header("db-pool_size", "Pool of connections", ("personal", "db-pool", "ops"), 2)
    asked = structural.tokens("The POOL size, db")
    assert asked == {"the", "pool", "size"}
    assert structural.score(header, asked, {"ops"}) == 2 + 1 + (1 + 2) + 2 * 2 + 1


@pytest.mark.parametrize("tag", ["rare", "два слова", "x" * 300])
def test_a_rare_tag_finds_its_records_without_trying_the_others(index, monkeypatch, tag):
    index.add(**{f"n{i}": note("A walrus, a walrus.", tags=["common"]) for i in range(150)})
    index.add(sought=note("A walrus among other words.", tags=["common", tag]))
    tried, accepts = set(), Filter.__call__
    monkeypatch.setattr(Filter, "__call__", lambda *a: tried.add(a[2].file) or accepts(*a))
    embedder = Embedder(SearchConfig(embeddings=False), index.folder)

    def find(*tags):
        hits = search(Reader([index]), SearchParams(query="walrus", tags=[*tags]), embedder)["hits"]
        return [hit["file"] for hit in hits]

    assert find("common", tag) == ["sought.md"]
    assert find("unknown") == []
    assert tried == {"sought.md"}

"""What is embedded, in which order, and what a bad endpoint can do to it."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memd.api.search import SearchParams
from memd.config import SearchConfig
from memd.errors import Unavailable
from memd.search import embedder as embedding
from memd.search import encoders
from memd.search.at_prompt import for_prompt
from memd.search.embedder import Embedder
from memd.search.endpoint import post
from memd.search.passages import digest_of
from memd.search.reader import Reader
from memd.search.service import search
from memd.search.vector_cache import VectorCache
from memd.search.vectors import Vectors, cosines
from tests.harness import MODELS, note, put, wait_until


def long_note(name):
    paragraphs = (f"Part {name}{i} begins. " + "More words follow here. " * 6 for i in range(8))
    return note("\n\n".join(paragraphs), description=f"About {name}")


def find(index, embedder, text, **params):
    return search(Reader([index]), SearchParams(query=text, **params), embedder)


@pytest.fixture
def embed(root, endpoint):
    """Gives indexes their vectors, by default from the endpoint."""
    embedders = []

    def start(*indexes, in_use=(), **config):
        embedder = Embedder(SearchConfig(**{"endpoint": endpoint.url} | config), root / "vectors")
        embedders.append(embedder)
        for index in indexes:
            embedder.attach(index)
        embedder.favour(in_use)
        embedder.start()
        embedder.settle()
        return embedder

    yield start
    for embedder in embedders:
        embedder.stop()


def test_headings_come_before_bodies_and_no_text_is_embedded_twice(make_index, embed, endpoint):
    one = make_index("one").add(a=long_note("a"), b=long_note("b"))
    embed(one, make_index("other").add(c=long_note("c")))
    assert sorted(map(str.strip, endpoint.texts[1:4])) == ["About a", "About b", "About c"]
    assert [endpoint.has_had(f"Part {n}{i} ") for n in "abc" for i in range(8)] == [1] * 24
    assert one.vectors.count == sum(record.passages for record in one.documents())


def test_the_project_in_use_goes_first(make_index, embed, endpoint):
    large = make_index("large").add(a=long_note("a"), b=long_note("b"))
    embed(make_index("small").add(c=long_note("c")), large, in_use=[large])
    assert [text for text in endpoint.texts if " c" in text] == endpoint.texts[-9:]


def test_a_search_puts_its_stores_first(make_index, embed, endpoint):
    small, large = make_index("small"), make_index("large")
    embedder = embed(small, large)
    endpoint.slow_word = "plug"
    small.add(plug="A plug keeps the embedder waiting.")
    wait_until(lambda: endpoint.has_had("plug"))
    small.add(c="Small news.")
    large.add(a="Large news.", b="Larger news.")
    find(large, embedder, "anything")
    endpoint.gate.set()
    embedder.settle()
    assert endpoint.texts[-1] == "Small news."


def test_a_heading_alone_does_not_keep_a_record_from_a_prompt(index, embed, endpoint):
    embedder = embed(index)
    endpoint.slow_word = "Part"
    index.add(a=long_note("a") + "\nThe walrus eats clams at low tide.\n")
    wait_until(lambda: endpoint.has_had("Part"))
    assert index.vectors.count == 1
    found = for_prompt(Reader([index]), "when does the walrus eat clams", 2000, embedder)
    assert found.result()["ids"] == ["s:a"]


@pytest.mark.parametrize("status", [400, 500])
def test_a_rejected_passage_costs_only_its_own_vector(index, embed, endpoint, status):
    endpoint.rejections["poison"] = status, {"error": {"message": "Input is too long."}}
    embedder = embed(index.add(bad="Some poison.", good="Fresh clams."))
    index.add(copy="Some poison.")
    embedder.settle()
    model = embedder.status()
    assert (model["state"], model["pending"]) == ("ready", 0)
    assert "1 text" in model["detail"] and "Input is too long." in model["detail"]
    assert endpoint.has_had("poison") == 2
    assert find(index, embedder, "fresh", mode="semantic")["hits"][0]["file"] == "good.md"
    result = find(index, embedder, "poison")
    assert (result["mode"], len(result["hits"])) == ("keyword", 2)
    assert "Input is too long" in result["notes"][0]


@pytest.mark.parametrize("outage", ["busy", "down"])
def test_an_outage_is_blamed_on_no_passage(index, embed, endpoint, monkeypatch, outage):
    monkeypatch.setattr(embedding, "_RETRY_SECONDS", (0.05,))
    embedder = embed(index)
    endpoint.broken = outage == "down"
    endpoint.rejections["clams"] = 429, b""
    index.add(a="Fresh clams.")
    wait_until(lambda: embedder.status()["state"] == "failed", step=0.002)
    endpoint.broken, endpoint.rejections = False, {}
    wait_until(lambda: index.vectors)
    assert embedder.status()["detail"] is None


def test_a_slow_reply_costs_only_that_query_its_meaning(index, embed, endpoint, monkeypatch):
    embedder = embed(index.add(a="The walrus eats clams."))
    endpoint.slow_word = "walrus"
    deadline = time.time() + 0.3
    found = for_prompt(Reader([index]), "walrus eats clams", 2000, embedder, deadline)
    assert found.result()["ids"] == ["s:a"]
    with monkeypatch.context() as patch:
        patch.setattr(embedding, "_QUERY_SECONDS", 0.1)
        result = find(index, embedder, "walrus")
    assert (result["mode"], len(result["hits"])) == ("keyword", 1)
    assert result["notes"] == ["Searched by keywords only. The endpoint did not answer in time."]
    assert find(index, embedder, "clams")["mode"] == "hybrid"


def test_a_record_can_be_edited_while_a_query_waits_and_is_found(index, embed, endpoint):
    embedder = embed(index.add(a="The walrus eats clams."))
    endpoint.slow_word = "WALRUS"
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(find, index, embedder, "WALRUS")
        wait_until(lambda: endpoint.has_had("WALRUS"))
        index.add(a="The walrus eats mussels.")
        endpoint.gate.set()
    assert result.result()["mode"] == "hybrid"
    assert [hit["snippet"] for hit in result.result()["hits"]] == ["The walrus eats mussels."]


def test_another_model_behind_the_same_name_gets_new_vectors(index, embed, endpoint, monkeypatch):
    monkeypatch.setattr(embedding, "_RETRY_SECONDS", (0.01,))
    embedder = embed(index.add(a="Fresh clams."))
    endpoint.width = 64
    wait_until(lambda: find(index, embedder, "fresh", mode="semantic")["mode"] == "semantic")
    embedder.settle()
    assert index.vectors.width == 64


def test_prefixes_tell_a_model_its_task(index, embed, endpoint):
    embed(index.add(a="Fresh clams.")).stop()
    embedder = embed(index, query_prefix="query: ", passage_prefix="passage: ")
    find(index, embedder, "clams")
    assert endpoint.texts[-2:] == ["passage: Fresh clams.", "query: clams"]


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ({"error": 'model "x" not found'}, '404 (Not Found): model "x" not found.'),
        ({"error": {"message": "Bad key: sk-hunter2/secret"}}, "Bad key: [key]."),
        (b"Bad key sk-hun*****cret here", "Bad key [key] here."),
        (b"\x1b[2Jone\r\ntwo \xff" + b" more" * 9000, "[2Jone two \ufffd more"),
        (b"", "404 (Not Found)."),
    ],
)
def test_an_errors_body_is_shown_as_one_line_without_the_key(endpoint, monkeypatch, body, shown):
    monkeypatch.setenv("KEY", "sk-hunter2/secret")
    endpoint.rejections["x"] = 404, body
    with pytest.raises(Unavailable) as failure:
        post(endpoint.url, "/embeddings", {"input": ["x"]}, "KEY", 30)
    message = str(failure.value)
    assert shown in message and message.isprintable() and len(message) < 400


def test_an_idle_model_is_let_go_and_gives_the_same_answer_after(index, embed, root, monkeypatch):
    monkeypatch.setattr(embedding, "_IDLE_SECONDS", 0.3)
    monkeypatch.setattr(encoders, "_MAX_RELOAD_SECONDS", 60)
    snapshot = next(Path(MODELS).glob("hub/models--Xenova--all-MiniLM-L6-v2/snapshots/*"))
    folder = shutil.copytree(snapshot, root / "model")
    embedder = embed(index.add(a="We ship on Tuesday."), endpoint=None, model=str(folder))
    is_let_go = lambda: embedder._maker.encoder._session is None  # noqa: E731
    before = embedder.embed_query("when do we deploy")
    wait_until(is_let_go)
    assert embedder.embed_query("when do we deploy") == before
    wait_until(is_let_go)
    loads, load = [], encoders._session
    monkeypatch.setattr(encoders, "_session", lambda file: loads.append(load(file)) or loads[-1])
    embedder.wake()
    wait_until(lambda: loads)
    embedder.embed_query("now it is there")
    wait_until(is_let_go)
    shutil.rmtree(folder)
    assert "Cannot load" in find(index, embedder, "ship")["notes"][0]


def test_the_cache_keeps_what_is_in_use_and_the_newest_of_the_rest(root):
    cache, digests = VectorCache(root / "cache.sqlite", 1), [digest_of(str(i)) for i in range(4500)]
    cache.put(dict.fromkeys(digests, b"v"))
    cache.trim(digests[:10], spare=2100)
    assert cache.get(digests).keys() == {*digests[:10], *digests[-2100:]}


def test_vectors_keep_their_documents_and_passages_through_many_edits():
    vectors, expected = Vectors(2), {}
    for turn in range(1, 120):
        document_id = turn % 7 + 1
        expected[document_id] = {2 * n: bytes([turn, n]) for n in range(turn % 3 + 1)}
        vectors.put(document_id, expected[document_id])
        expected.pop(turn % 11, None)
        vectors.remove([turn % 11])
        similarities = vectors.compare(b"\1\1")
        for each in range(12):
            rows = expected.get(each, {})
            assert vectors.of(each) == b"".join(rows.values())
            exact = {number: cosines(b"\1\1", row)[0] for number, row in rows.items()}
            assert vectors.by_passage(similarities, each) == pytest.approx(exact, abs=1e-4)
        assert set(similarities.best_owners(100, 0)) == expected.keys()


def test_a_slow_endpoint_keeps_no_failed_command_past_its_hooks_deadline(home, endpoint):
    home.configure(search={"endpoint": endpoint.url}).start()
    home.client.learn("KeyError: 'tusk'", "Add the key.")
    home.settle()
    endpoint.slow_word = "walrus"
    failure = {
        "conversation": "c",
        "command": "make",
        "text": "ValueError: no walrus here",
        "cwd": str(home.root),
    }
    home.call("agent.event", agent="claude", kind="tool_failed", deadline=0, **failure)
    assert not endpoint.has_had("walrus")


def test_without_a_cache_a_long_record_is_still_embedded_once(root, index, embed, endpoint):
    put(root / "vectors", "A file is in the folder's way.")
    paragraphs = (f"Part {i} begins. " + "More words follow here. " * 6 for i in range(200))
    embed(index.add(a="\n\n".join(paragraphs)))
    assert endpoint.has_had("Part 7 ") == endpoint.has_had("Part 199 ") == 1

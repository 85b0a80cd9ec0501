"""Search by meaning: with the real model, and with an endpoint that the tests serve."""

from pathlib import Path

import pytest

from tests.harness import MODELS, note, put, wait_until

RECORDS = {
    "db": note("Customer rows live in PostgreSQL 16.", description="Our database"),
    "lunch": note("On Fridays we order pizza for everyone.", tags=["food"]),
    "ship": note("Releases go out on Tuesday, once the smoke tests pass."),
}
LONG = "".join(f"Section {i}. " + f"Some words about topic {i}. " * 6 + "\n\n" for i in range(12))


@pytest.fixture
def filled(home):
    for name, text in RECORDS.items():
        put(home.notes / f"{name}.md", text)
    return home


def test_the_real_model_finds_by_meaning_and_knows_when_to_say_nothing(filled):
    memd = filled.configure(search={}).start().settle()
    client = memd.client
    assert client.status()["model"]["state"] == "ready"
    result = client.search("when do we deploy new versions?")
    assert (result["mode"], result["hits"][0]["file"]) == ("hybrid", "ship.md")
    assert memd.files("relational storage", mode="semantic")[0] == "db.md"
    assert memd.files("relational storage", mode="keyword") == []
    assert client.context("which database holds the customers?")["ids"] == ["notes:db"]
    assert client.context("explain how the tides work")["text"] == ""
    assert client.search("cuisine")["hint_tags"] == ["food"]
    reworded = "We keep customer rows in Postgres, version 16."
    again = client.write("pg", "Our database", reworded, store="notes")
    assert again["similar"] == ["notes:db"]

    folder = next(Path(MODELS).glob("hub/models--Xenova--all-MiniLM-L6-v2/snapshots/*"))
    memd.configure(search={"model": folder}).settle()
    assert client.status()["model"]["name"] == str(folder)
    assert memd.files("when do we deploy?", mode="semantic")[0] == "ship.md"


def test_without_the_model_keywords_answer_and_the_reply_says_so(filled, root):
    filled.env |= {"HF_HOME": str(root / "no-models"), "HF_HUB_OFFLINE": "1"}
    memd = filled.configure(search={}).start().settle()
    result = memd.client.search("pizza")
    assert (result["mode"], result["hits"][0]["file"]) == ("keyword", "lunch.md")
    assert "keywords only" in result["notes"][0]
    assert memd.client.status()["model"]["state"] == "failed"


@pytest.mark.parametrize("package", ["onnxruntime", "numpy"])
def test_without_the_models_runtime_memd_says_so_and_fetches_nothing(
    filled, root, endpoint, package
):
    put(root / "site/sitecustomize.py", f"import sys\nsys.modules[{package!r}] = None\n")
    filled.env |= {
        "PYTHONPATH": str(root / "site"),
        "HF_HOME": str(root / "models"),
        "HF_ENDPOINT": endpoint.url,
    }
    memd = filled.configure(search={}).start().settle()
    cause = f"{package} is not installed"
    model = memd.client.status()["model"]
    assert (model["state"], model["detail"], model["pending"]) == ("off", cause, 0)
    result = memd.client.search("pizza")
    assert (result["hits"][0]["file"], cause in result["notes"][0]) == ("lunch.md", True)
    assert not (root / "models").exists()
    if package == "onnxruntime":
        assert cause in memd.run("doctor").stdout
        put(root / "app/menu.txt", "pizza")
        assert cause in memd.client.code_search(root / "app", "pizza")["notes"][0]
        memd.configure(search={"endpoint": endpoint.url}).settle()
        assert memd.client.search("pizza")["mode"] == "hybrid"


def test_a_rename_a_restart_and_an_unchanged_passage_cost_nothing(home, endpoint):
    put(home.notes / "long.md", note(LONG, name="long"))
    home.env["KEY"] = "k"
    home.configure(search={"endpoint": endpoint.url, "api_key_env": "KEY"}).start().settle()
    assert (len(endpoint.texts) > 10, endpoint.keys) == (True, {"Bearer k"})
    endpoint.texts.clear()
    (home.notes / "long.md").rename(home.notes / "moved.md")
    home.settle().stop()
    home.start().settle().call("reindex")
    assert home.settle() and endpoint.texts == ["memory"]  # the probe of the vectors' width
    put(home.notes / "moved.md", note(LONG.replace("Section 5", "Part 5"), name="long"))
    assert home.settle() and 1 < len(endpoint.texts) <= 3


def test_a_record_without_a_vector_ranks_fairly(filled, endpoint):
    memd = filled.configure(search={"endpoint": endpoint.url}).start().settle()
    endpoint.slow_word = "Pizza order"
    memd.client.write("new", "Pizza order", f"Order pizza from the corner shop.\n\n{LONG}")
    assert memd.files("order pizza from the shop")[0] == "new.md"
    assert memd.client.status()["model"]["pending"] == 1


def test_an_endpoint_that_fails_and_comes_back(filled, endpoint):
    memd = filled.configure(search={"endpoint": endpoint.url}).start().settle()
    endpoint.broken = True
    result = memd.client.search("pizza")
    assert (result["mode"], len(result["hits"])) == ("keyword", 1)
    endpoint.broken = False
    wait_until(lambda: memd.client.search("pizza")["mode"] == "hybrid", step=0.2)


def test_hint_tags_from_a_chat_endpoint_are_cached_and_fail_silently(filled, endpoint):
    memd = filled.configure(search={"embeddings": False, "hint_endpoint": endpoint.url}).start()
    for _ in range(2):
        result = memd.client.search("hungry")
        assert (result["hint_tags"], result["hits"][0]["file"]) == (["food"], "lunch.md")
    assert len(endpoint.chats) == 1
    assert "pizza" not in str(endpoint.chats)
    endpoint.broken = True
    assert memd.client.search("thirsty") == {"mode": "keyword", "hits": []}

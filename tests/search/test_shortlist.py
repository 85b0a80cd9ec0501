import os
import random

import pytest

from tests.harness import note, put


def test_a_start_chooses_from_a_large_store_as_if_it_looked_at_every_record(index, monkeypatch):
    dice, budget = random.Random(1), 280
    headers = [{}, {}, {}, {"priority": 2}, {"priority": 4}, {"expires": "2001-01-01"}]
    headers += [{"status": "superseded"}]
    monkeypatch.setattr("memd.search.shortlist.OTHERS", 10)
    for step in range(12):
        for _ in range(40 if step % 3 == 0 else 5):
            text = note(f"Fact {dice.random()}.", **dice.choice(headers))
            path = put(index.root / f"n{dice.randrange(150)}.md", text)
            os.utime(path, (0, dice.uniform(1e9, 2e9)))
        listed = sorted(index.shortlist.files())
        for file in dice.sample(listed, len(listed) * 3 // 4) if step % 4 == 3 else ():
            (index.root / file).unlink()
        index.add()
        edited = dice.sample(sorted(index.by_file), 5)
        index.set_authorship({file: ("Ada", dice.uniform(1e9, 2e9)) for file in edited})

        chosen = index.context(budget=budget)

        with monkeypatch.context() as patch:
            patch.setattr("memd.search.shortlist.OTHERS", 0)
            assert chosen == index.context(budget=budget)
    assert len(index.shortlist.files()) < len(index.by_file)


@pytest.mark.parametrize("cause", ["unconfirmed", "excluded"])
def test_an_old_record_comes_when_none_of_the_newer_ones_may(index, monkeypatch, cause):
    monkeypatch.setattr("memd.search.shortlist.OTHERS", 10)
    os.utime(put(index.root / "old.md", note("Ask first.", written_by="person")), (0, 1e9))
    newer = {f"n{i}": note(f"Fact {i}.", written_by="agent") for i in range(50)}
    index.add(**newer).confirmed_only = cause == "unconfirmed"
    excluded = [f"s:{name}" for name in newer if cause == "excluded"]
    result = index.context(budget=280, exclude=excluded)
    assert (result["ids"], result["omitted"]) == (["s:old"], 0)

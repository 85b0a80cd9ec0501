from contextlib import closing

import pytest

from memd.errors import NotFound
from memd.sync.history_index import HISTORY_FILE, HistoryIndex
from memd.sync.ledger import blob_id


def test_the_changes_of_one_commit(team):
    [ana] = team.start({"a.md": "a\n", "b.md": "b\n", "c.md": "c\n", "d.md": "d\n"}, size=1)
    ana.put("a.md", "A\n"), ana.rename("b.md", "e.md"), ana.remove("c.md"), ana.put("f.md", "f\n")
    ana.sync()
    revision = team.tip()[:10]
    ana.put("a.md", "later\n"), ana.sync()
    with closing(HistoryIndex(ana.state / HISTORY_FILE)) as history:
        assert history.changes_of(revision) == [
            ("a.md", blob_id(b"a\n"), blob_id(b"A\n")),
            ("b.md", blob_id(b"b\n"), None),
            ("c.md", blob_id(b"c\n"), None),
            ("e.md", None, blob_id(b"b\n")),
            ("f.md", None, blob_id(b"f\n")),
        ]
        with pytest.raises(NotFound, match="names no one revision"):
            history.changes_of("nonsense")

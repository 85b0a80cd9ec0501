"""The report of `memd tidy`."""

import functools
import os
import time

from memd.api.checkout import Finding
from memd.api.records import Findings
from memd.records.names import original_of
from memd.records.times import format_time
from memd.search.duplicates import duplicate_pairs
from memd.search.embedder import Embedder
from memd.search.engine import with_repair
from memd.search.record_index import described
from memd.stores.store import Store


def tidy(stores: list[Store], embedder: Embedder, outdated: list[Finding]) -> Findings:
    found: Findings = {
        "duplicates": [],
        "expired": [],
        "dead_links": [],
        "conflicts": [],
        "outdated": outdated,
        "wrong": [],
        "twins": [],
    }
    now = time.time()
    for store in stores:
        index = store.index
        for pair in with_repair([index], functools.partial(duplicate_pairs, index, embedder)):
            found["duplicates"].append(list(pair))
        found["twins"] += [[*map(index.id_of, twins)] for twins in store.twins()]
        for record in sorted(index.documents(), key=lambda record: record.file):
            id, folder = index.id_of(record.file), (index.root / record.file).parent
            if record.meta.is_expired(now):
                expires_at = format_time(record.meta.expires or 0)
                found["expired"].append({"id": id, "expires_at": expires_at})
            for link in record.meta.links:
                target = index.graph.resolve(link, record.file)
                if target is None and not os.path.exists(folder / link):
                    found["dead_links"].append({"id": id, "target": link})
            if verdict := index.verdicts.objection(record):
                found["wrong"].append({"id": id, **described(verdict)})
            if original := original_of(record.file):
                found["conflicts"].append({"id": index.id_of(original), "copy": id})
    return found

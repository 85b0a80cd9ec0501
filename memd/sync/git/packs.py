"""Taking in a pack that a server has sent.

dulwich's `add_thin_pack` parses every tree in it, and reads the whole index of each pack that is
there already. So its cost would grow with the history, also for one new commit.
"""

import shutil
from typing import IO

from dulwich.pack import PackData, PackIndexer, extend_pack, write_pack_index

from memd.sync.git.objects import Objects

# A pack with this prefix holds commits only together with all that they descend from.
HISTORY_PACK = "pack-history-"


def add_fetched(objects: Objects, pack: IO[bytes], *, is_whole_history: bool) -> None:
    """Checks and indexes it, and appends the objects that its deltas rest on."""
    store, checksum = objects.store, b""
    prefix = HISTORY_PACK if is_whole_history else "pack-"
    with objects.draft(lambda: objects.pack_path(prefix, checksum, ".pack")) as file:
        pack.seek(0)
        shutil.copyfileobj(pack, file)
        file.seek(0)
        with PackData("the fetched pack", store.object_format, file) as data:
            data.check()
            indexer = PackIndexer.for_pack_data(data, store.get_raw)
            entries = list(indexer)
        checksum, bases = extend_pack(
            file, set(indexer.ext_refs()), store.get_raw, store.object_format
        )
    with objects.draft(lambda: objects.pack_path(prefix, checksum, ".idx")) as file:
        write_pack_index(file, sorted([*entries, *bases]), checksum)

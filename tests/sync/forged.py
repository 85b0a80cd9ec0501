"""Objects and packs that stand for far more than their bytes, made without git."""

import hashlib
import zlib

from dulwich.object_format import SHA1
from dulwich.pack import REF_DELTA, pack_header_chunks, pack_object_header, write_pack_index

from tests.harness import put

MIB = 2**20
FILE, FOLDER = b"100644", b"40000"
_KINDS = {b"commit": 1, b"tree": 2, b"blob": 3}
_BLOCK = 2**16


class Forge:
    """Gathers the entries of one pack for the team's remote. Ids are 20 bytes."""

    def __init__(self, team):
        self._team, self._entries = team, {}

    def whole(self, kind, *pieces):
        size, packer = sum(map(len, pieces)), zlib.compressobj(1)
        data = b"".join([*map(packer.compress, pieces), packer.flush()])
        return self._add(
            id_of(kind, pieces), pack_object_header(_KINDS[kind], None, size, SHA1), data
        )

    def blob(self, *pieces):
        return self.whole(b"blob", *pieces)

    def repeated(self, base, base_size, times, id):
        """A delta that makes so many copies of its base's first 64 KiB."""
        steps = _number(base_size) + _number(times * _BLOCK) + b"\x80" * times
        header = pack_object_header(REF_DELTA, base, len(steps), SHA1)
        return self._add(id, header, zlib.compress(steps))

    def tree(self, entries):
        return self.whole(b"tree", b"".join(b"%s %s\0%s" % entry for entry in entries))

    def nested(self, leaf, width, depth):
        """A tree in which `leaf` stands `width` to the power of `depth` times."""
        for _ in range(depth):
            leaf = self.tree((FOLDER, b"d%d" % number, leaf) for number in range(width))
        return leaf

    def push(self, entries, message=(b"Forged\n",)):
        """A commit that sets these entries at the top, each a mode and an id, or `None`."""
        top = {}
        for line in self._team.git("ls-tree", "main").splitlines():
            mode, _, id, name = line.encode().split()
            top[name] = (mode.lstrip(b"0"), bytes.fromhex(id.decode()))
        top = {name: entry for name, entry in (top | entries).items() if entry}
        names = sorted(top, key=lambda name: name + b"/" * (top[name][0] == FOLDER))
        tree = self.tree((top[name][0], name, top[name][1]) for name in names)
        who = "Eve <eve@example.com> 2000000000 +0000"
        header = f"tree {tree.hex()}\nparent {self._team.tip()}\nauthor {who}\ncommitter {who}\n\n"
        commit = self.whole(b"commit", header.encode(), *message)
        self._write_pack()
        put(self._team.remote / "refs/heads/main", f"{commit.hex()}\n")

    def _add(self, id, header, data):
        self._entries[id] = bytes(header) + data
        return id

    def _write_pack(self):
        pack, places = bytearray(b"".join(pack_header_chunks(len(self._entries)))), []
        for id, entry in self._entries.items():
            places.append((id, len(pack), zlib.crc32(entry)))
            pack += entry
        checksum = hashlib.sha1(pack).digest()
        path = put(self._team.remote / f"objects/pack/pack-{checksum.hex()}.pack", pack + checksum)
        with open(path.with_suffix(".idx"), "wb") as index:
            write_pack_index(index, sorted(places), checksum)
        self._entries = {}


def blob_id(*pieces):
    return id_of(b"blob", pieces)


def id_of(kind, pieces):
    digest = hashlib.sha1(b"%s %d\0" % (kind, sum(map(len, pieces))))
    for piece in pieces:
        digest.update(piece)
    return digest.digest()


def _number(value):
    groups = [value >> shift & 0x7F for shift in range(0, value.bit_length(), 7)]
    return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])

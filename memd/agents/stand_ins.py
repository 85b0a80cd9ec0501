"""Marks for a record's encoded data, so that an agent can rewrite it without seeing the data."""

import functools
import re
from urllib.parse import quote, unquote

from memd.client import Client
from memd.errors import InvalidInput
from memd.invisible import visible
from memd.records.blobs import with_blobs_as
from memd.records.names import digest

_STAND_IN = re.compile(r"\[encoded data [\da-f]{8} in ([^\s\[\]]++)\]")


def with_stand_ins(text: str, id: str) -> tuple[str, dict[str, str]]:
    """A text of this record, and the blob that each stand-in has replaced."""
    blobs = {}

    def stand_in_for(blob: str) -> str:
        stand_in = f"[encoded data {digest(blob, 8)} in {quote(id, safe=':/')}]"
        blobs[stand_in] = blob
        return stand_in

    return with_blobs_as(stand_in_for, visible(text)), blobs


def put_back(text: str, client: Client) -> str:
    """The text with its blobs. It raises rather than let a stand-in be saved in place of one."""

    @functools.cache
    def blobs_of(id: str) -> dict[str, str]:
        record = client.get(id)
        texts = () if record.get("withheld") else (record["description"], record["body"])
        return {k: v for each in texts for k, v in with_stand_ins(each, id)[1].items()}

    def blob_for(stand_in: re.Match[str]) -> str:
        id = unquote(stand_in[1])
        if blob := blobs_of(id).get(stand_in[0]):
            return blob
        raise InvalidInput(f"{id} no longer holds {stand_in[0]}. Use `get` on it again.")

    return _STAND_IN.sub(blob_for, text)

"""Export, import and ingest"""

from typing import Annotated, TypedDict

from memd.api.base import AbsolutePath, Bounds, EditParams, Method, Params, PlaceParams
from memd.api.records import Written


class TransferPart(TypedDict):
    name: str
    path: str | None
    added: int
    present: int
    differing: int  # yours stayed, and the other version was kept too


class TransferReport(TypedDict):
    parts: list[TransferPart]
    settings: list[str]
    skipped: list[str]
    notes: list[str]


class ExportParams(Params):
    path: AbsolutePath
    overwrite: bool = False


EXPORT = Method(
    "export", ExportParams, TransferReport, "Packs all stores, the config and the scores."
)


class ImportParams(Params):
    path: AbsolutePath
    place: dict[str, str] | None = None
    dry_run: bool = False


IMPORT = Method(
    "import",
    ImportParams,
    TransferReport,
    "Unpacks an export. `place` maps its stores to absolute paths of folders. What was imported "
    "is keyword-searchable on return.",
)


class BoringParams(PlaceParams):
    path: AbsolutePath | None = None
    brain: AbsolutePath | None = None
    dry_run: bool = False


IMPORT_BORING = Method(
    "import.boring",
    BoringParams,
    TransferReport,
    "Converts Boring's data into the brain. `brain` is the client's `BORING_BRAIN_PATH`.",
)


class IngestParams(PlaceParams, EditParams):
    source: Annotated[str, Bounds(min_length=1, max_length=4000)]
    body: str
    title: str = ""
    name: str | None = None
    store: str | None = None


class Ingested(Written):
    updated: bool


INGEST = Method(
    "ingest",
    IngestParams,
    Ingested,
    "Saves a document as a record. `body` is markdown: the daemon fetches and converts nothing.",
)

"""A model's files from the Hugging Face hub, by way of its cache on this machine."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from memd.errors import Unavailable

TOKENIZER = "tokenizer.json"

# So that teammates get the same vectors, whenever they install. Other models follow `main`.
_REVISIONS = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}

Progress = Callable[[str], None]


def cached_folder(name: str) -> Path:
    """Looks into the hub's cache directly: its own look-up imports a whole HTTP stack."""
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, "models--" + name.replace("/", "--"))
    pinned = repository / "snapshots" / _REVISIONS.get(name, "none")
    if (pinned / TOKENIZER).is_file():
        return pinned
    ref = repository / "refs/main"  # what the machine has already spares it the network
    return repository / "snapshots" / (ref.read_text().strip() if ref.is_file() else "none")


def download(name: str, files: Sequence[str], report: Progress) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError
    from huggingface_hub.utils.tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            self._done, self._size = options.get("initial", 0), options.get("total") or 0
            super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self._done += n or 0
            report(f"{self._done / 1e6:.0f} of {self._size / 1e6:.0f} MB")

    def fetch(file: str, revision: str | None) -> Path:
        return Path(hf_hub_download(name, file, revision=revision, tqdm_class=Reporter))

    report("starting")
    revision = _REVISIONS.get(name)
    try:
        folder = fetch(TOKENIZER, revision).parent
    except OSError as error:
        if not (revision and _is_not_found(error)):
            raise
        revision = None  # a mirror may have a copy of the files without their history
        folder = fetch(TOKENIZER, revision).parent
    for file in files:
        try:
            fetch(file, revision)
        except RemoteEntryNotFoundError:
            continue
        return folder
    raise Unavailable(f"{name} has no file {files[0]}. Set `model_file` under [search].")


def _is_not_found(error: OSError) -> bool:
    from huggingface_hub.errors import HfHubHTTPError

    # A 404 without the hub's own code for it comes as the cause of another error.
    return any(
        isinstance(each, HfHubHTTPError) and each.response.status_code == 404
        for each in (error, error.__cause__)
    )

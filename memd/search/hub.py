"""A model's files from the Hugging Face hub, by way of its cache on this machine."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from memd.errors import Unavailable

TOKENIZER = "tokenizer.json"

Progress = Callable[[str], None]


def cached_folder(name: str) -> Path:
    """Looks into the hub's cache directly: its own look-up imports a whole HTTP stack."""
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, "models--" + name.replace("/", "--"))
    ref = repository / "refs/main"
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

    report("starting")
    folder = Path(hf_hub_download(name, TOKENIZER, tqdm_class=Reporter)).parent
    for file in files:
        try:
            hf_hub_download(name, file, tqdm_class=Reporter)
        except RemoteEntryNotFoundError:
            continue
        return folder
    raise Unavailable(f"{name} has no file {files[0]}. Set `model_file` under [search].")

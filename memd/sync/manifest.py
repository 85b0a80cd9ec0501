"""A project's `.memd.toml`. Whoever can commit has written it, so it only ever makes proposals."""

from pathlib import Path

import msgspec
from msgspec import field

from memd import config
from memd.errors import ConfigError

FILE = ".memd.toml"
_MAX_BYTES = 2**20
_KEYS = (
    "It may set `remote`, `branch` and a list `include`, and have tables [stores.NAME] with "
    "`remote` and `branch`."
)


class Proposal(msgspec.Struct, forbid_unknown_fields=True):
    remote: str | None = None  # the origin, if left out
    branch: str | None = None

    @property
    def is_made(self) -> bool:
        return bool(self.remote or self.branch)


class Manifest(Proposal):
    """Its own `remote` and `branch` are for the project's store."""

    include: list[str] = field(default_factory=list)
    stores: dict[str, Proposal] = field(default_factory=dict)


def read(root: Path) -> Manifest:
    path = root / FILE
    if not path.is_file():
        return Manifest()
    if path.stat().st_size > _MAX_BYTES:
        raise ConfigError(f"{path} is over the limit of 1 MiB.")
    document = config.toml_in(config.read_text(path), path)
    if isinstance(document.get("sync"), dict):  # as it would stand in the config
        document |= document.pop("sync")
    if isinstance(document.get("include"), str):
        document["include"] = [document["include"]]
    try:
        manifest = msgspec.convert(document, Manifest)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`").replace("Object contains unknown field", "no key")
        raise ConfigError(f"{path}: {cause}. {_KEYS}") from error
    for name, proposal in manifest.stores.items():
        place = f"{path}: in [stores.{name}],"
        if not config.is_store_name(name):
            raise ConfigError(f"{place} the name may hold letters, digits, spaces and - _ . only.")
        if not proposal.is_made:
            raise ConfigError(f"{place} `remote` is missing.")
    return manifest

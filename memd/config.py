"""The config file: its keys, how it is read, and how it is edited without losing comments."""

import re
import tomllib
import unicodedata
from collections.abc import Callable, MutableMapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec
from msgspec import Meta, field, structs

from memd.api.policy import PolicyLevel
from memd.api.stores import Catalog
from memd.errors import ConfigError
from memd.records.encoding import decode, newline_of, with_newlines
from memd.records.files import write_atomic
from memd.records.names import signs_as_letters

BRAIN = "brain"
_STORE_NAME = re.compile(r"\w[\w .-]{0,99}")

Seconds = Annotated[float, Meta(gt=0, le=10**8)]
Days = Annotated[float, Meta(gt=0, le=10**5)]
Guidance = Literal["all", "confirmed"]
ConfigEdit = Callable[[MutableMapping[str, Any]], None]


class _Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class SearchConfig(_Section, frozen=True):
    embeddings: bool = True
    model: str = "Xenova/all-MiniLM-L6-v2"
    model_file: str = "onnx/model_quantized.onnx"
    endpoint: str | None = None
    api_key_env: str | None = None
    query_prefix: str = ""
    passage_prefix: str = ""
    min_similarity: Annotated[float, Meta(ge=0, le=1)] = 0.3
    hint_endpoint: str | None = None
    hint_model: str = ""
    hint_timeout_seconds: Seconds = 1.5


class SyncConfig(_Section, frozen=True):
    backend: Literal["local", "git"] = "local"
    remote: str | None = None
    branch: str = "main"
    pull_seconds: Seconds | None = None  # unset: it follows the work
    push_delay_seconds: Annotated[float, Meta(ge=0, le=10**8)] | None = None
    timeout_seconds: Seconds = 60
    pull: bool = True
    push: bool = True
    share_personal: bool | None = None  # unset: true for the brain alone
    commit_message: str = "memd: {summary} [skip ci]"

    @property
    def is_on(self) -> bool:
        return self.backend == "git" and bool(self.remote)


class StoreConfig(_Section, frozen=True):
    path: str | None = None  # only the brain may leave it out
    project: str | None = None
    used_in: tuple[str, ...] = ()  # projects that see the store, though it is none's own
    enabled: bool = True
    catalog: Catalog = "auto"
    guidance: Guidance = "all"
    sync: SyncConfig = field(default_factory=SyncConfig)


class PolicyConfig(_Section, frozen=True):
    level: PolicyLevel = "enabled"
    auto_approve: tuple[str, ...] = ()
    always_block: tuple[str, ...] = ()


class ConversationsConfig(_Section, frozen=True):
    enabled: bool = True
    retention_days: Days = 30
    off_in: tuple[str, ...] = ()


class CodeConfig(_Section, frozen=True):
    unused_days: Days = 28


class Config(_Section, frozen=True):
    search: SearchConfig = field(default_factory=SearchConfig)
    stores: dict[str, StoreConfig] = field(default_factory=dict)
    policy: PolicyConfig = field(default_factory=PolicyConfig)
    conversations: ConversationsConfig = field(default_factory=ConversationsConfig)
    code: CodeConfig = field(default_factory=CodeConfig)


def is_store_name(name: str) -> bool:
    return bool(_STORE_NAME.fullmatch(signs_as_letters(name)))


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes()).text
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from error


def toml_in(text: str, path: Path) -> dict[str, Any]:
    if "\0" in text:
        raise ConfigError(
            f"{path} holds NUL bytes, as UTF-16 without a byte-order mark does. Save it as UTF-8."
        )
    text = with_newlines(text)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid TOML: {error}.{_culprit(text, error)}") from error


def _culprit(text: str, error: Exception) -> str:
    """Names what came in with pasted text and looks right, such as a no-break space."""
    place = re.search(r"at line (\d+), column (\d+)\)$", str(error))
    rest = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :] if place else ""
    if rest.startswith("```"):
        return " Remove the ``` lines."
    if rest[:1].isascii():
        return ""
    return f" The character there is U+{ord(rest[0]):04X} {unicodedata.name(rest[0], '')}."


def parse(text: str, path: Path) -> Config:
    """Reads the text of the config at `path`, which errors name."""
    document = toml_in(text, path)
    stores = document.pop("stores", {})
    if not isinstance(stores, dict):
        raise ConfigError(f"{path}: write each store as a table, [stores.NAME].")
    config = _convert(document, Config, f"{path}:")
    for name, table in stores.items():
        place = f"{path}: in [stores.{name}],"
        store = config.stores[name] = _convert(table, StoreConfig, place)
        if not is_store_name(name):
            raise ConfigError(f"{place} the name may hold letters, digits, spaces and - _ . only.")
        if not store.path and name != BRAIN:
            raise ConfigError(f"{place} `path` is missing.")
        if "\0" in f"{store.path}{store.project}":
            raise ConfigError(f"{place} a path holds a NUL character.")
    return config


def edit(path: Path, change: ConfigEdit) -> None:
    """Applies `change` to the file's document, and saves it if the result is a valid config."""
    import tomlkit  # slow to import, and rarely needed

    text = read_text(path)
    parse(text, path)
    document = tomlkit.parse(with_newlines(text))
    change(document)
    edited = with_newlines(tomlkit.dumps(document), newline_of(text))
    parse(edited, path)
    if edited != text:
        # People link their config from a dotfiles repository; a remote's URL may hold a password.
        write_atomic(path.resolve(), edited.encode(), new_mode=0o600)


def table(document: MutableMapping[str, Any], *keys: str) -> MutableMapping[str, Any]:
    """The nested table at `keys` of a document under edit, made if it is missing."""
    for key in keys:
        document = document.setdefault(key, {})
    return document


_S = TypeVar("_S", bound=_Section)


def _convert(values: object, section: type[_S], place: str) -> _S:
    try:
        return msgspec.convert(values, section, strict=False)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`").replace("Object contains unknown field", "no key")
        if unknown := re.match(r"no key `(.*?)`", cause):
            keys = {key for kind in _Section.__subclasses__() for key in kind.__struct_fields__}
            if unknown[1] in keys:
                cause += "; it belongs under another heading"
            elif close := get_close_matches(unknown[1].lower(), keys, n=1):
                cause += f"; did you mean `{close[0]}`"
        elif wrong := re.fullmatch(r"Invalid enum value .*[`.](\w+)`", cause):
            fields = (each for kind in _Section.__subclasses__() for each in structs.fields(kind))
            choices = get_args(next(each.type for each in fields if each.name == wrong[1]))
            cause += f"; write one of {', '.join(choices)}"
        raise ConfigError(f"{place} {cause}. config.example.toml lists every key.") from error

"""JSON-RPC 2.0 without the socket: a line in, a line out."""

import typing
from collections.abc import Callable, Generator, Hashable
from typing import Any, NamedTuple, cast

import msgspec
import structlog

from memd import errors
from memd.api import VERSION, Json, is_newer
from memd.api.base import Method, P, R
from memd.daemon.schemas import schema_of

log = structlog.get_logger()


# They follow a reply for as long as the connection lasts. `None` among them means "none yet".
Notifications = Generator[Json | None, None, None]


class Reply(NamedTuple):
    line: bytes  # empty for a notification, which gets no answer
    notifications: Notifications | None = None


class _Request(msgspec.Struct):
    method: str
    jsonrpc: typing.Literal["2.0"] = "2.0"
    id: int | float | str | msgspec.UnsetType | None = msgspec.UNSET
    params: Any = None
    client: str | None = None  # memd's own clients send their version


class Dispatcher:
    """A handler runs on its connection's thread, with parameters that have been checked."""

    def __init__(self, is_stopping: Callable[[], bool]) -> None:
        self.handlers: dict[str, tuple[Method[Any, Any], Callable[[Any], object]]] = {}
        self._is_stopping = is_stopping

    def add(self, method: Method[P, R], handler: Callable[[P], R]) -> None:
        self.handlers[method.name] = method, handler

    def add_stream(self, method: Method[P, R], handler: Callable[[P], Notifications]) -> None:
        self.handlers[method.name] = method, handler

    def answer(self, line: bytes) -> Reply:
        try:
            request = msgspec.json.decode(line, type=_Request)
        except msgspec.ValidationError as error:
            problem = f"Send one JSON-RPC 2.0 object a line, with a `method`: {error}."
            return Reply(failure(_id_in(line), errors.InvalidRequest(problem)))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            return Reply(failure(None, errors.ParseError(f"The line is not UTF-8 JSON: {error}.")))
        silent = request.id is msgspec.UNSET
        request_id = None if silent else request.id
        try:
            result = self._call(request)
            stream = result if isinstance(result, Generator) else None
            if stream or result is None:
                result = {}
            reply = encode({"jsonrpc": "2.0", "id": request_id, "result": result})
        except Exception as error:
            return Reply(b"" if silent else failure(request_id, _explained(error, request.method)))
        return Reply(b"" if silent else reply, stream)

    def _call(self, request: _Request) -> object:
        if self._is_stopping():
            raise errors.Stopping("The daemon is stopping. Try again.")
        if request.client not in (None, VERSION) and is_newer(request.client or "", VERSION):
            raise errors.OutdatedDaemon(
                f"The daemon is memd {VERSION}, older than this client. Run `memd stop`."
            )
        if request.method not in self.handlers:
            known = ", ".join(sorted(self.handlers))
            raise errors.UnknownMethod(f"There is no method {request.method[:80]!r}. Try: {known}.")
        method, handler = self.handlers[request.method]
        schema = schema_of(cast(Hashable, method.params))
        if request.params and not isinstance(request.params, dict):
            raise errors.InvalidInput("`params` must be an object: parameters go by name.")
        given = {key: value for key, value in (request.params or {}).items() if value is not None}
        try:
            msgspec.convert(given, schema)
        except msgspec.ValidationError as error:
            cause = str(error).replace("`$.", "`")[:300]
            raise errors.InvalidInput(f"Bad parameters for {request.method}: {cause}.") from None
        return handler(method.params(**given))


def encode(message: Json) -> bytes:
    return msgspec.json.encode(message) + b"\n"


def failure(request_id: object, error: errors.MemdError) -> bytes:
    message = str(error).encode(errors="backslashreplace").decode()
    return encode(
        {"jsonrpc": "2.0", "id": request_id, "error": {"code": error.code, "message": message}}
    )


def _explained(error: Exception, method: str) -> errors.MemdError:
    if isinstance(error, errors.MemdError):
        return error
    if isinstance(error, OSError):
        place = f" at {error.filename}" if error.filename else ""
        return errors.StorageError(
            f"The disk refused{place}: {error.strerror or error}. "
            "No record was harmed; check the free space and the permissions."
        )
    if isinstance(error, ValueError) and "null" in str(error):
        return errors.InvalidInput("A path may not hold a NUL character.")
    log.error("request failed", method=method, exc_info=error)
    return errors.MemdError(f"memd failed with {type(error).__name__}. See `memd logs`.")


def _id_in(line: bytes) -> object:
    try:
        found = msgspec.json.decode(line).get("id")
    except (AttributeError, ValueError, RecursionError):
        return None
    return found if isinstance(found, int | str) else None

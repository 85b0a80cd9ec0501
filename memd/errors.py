"""Errors that cross the socket. Codes are stable; a message names the cause and the remedy."""


class MemdError(Exception):
    """A failure that memd can explain. `code` is its JSON-RPC error code."""

    code = -32603

    @staticmethod
    def from_reply(code: int, message: str) -> "MemdError":
        kind = next((kind for kind in MemdError.__subclasses__() if kind.code == code), MemdError)
        error = kind(message)
        error.code = code
        return error


class ParseError(MemdError):
    code = -32700


class InvalidRequest(MemdError):
    code = -32600


class UnknownMethod(MemdError):
    code = -32601


class InvalidInput(MemdError):
    code = -32602


class NotFound(MemdError):
    code = -32001


class AlreadyExists(MemdError):
    code = -32002


class StaleRevision(MemdError):
    """The file changed after the caller read it."""

    code = -32003


class TooLarge(MemdError):
    code = -32004


class StorageError(MemdError):
    """The disk refused: it is full, read-only or not ours to use."""

    code = -32005


class ConfigError(MemdError):
    code = -32006


class Refused(MemdError):
    """A guard or the user's policy forbids it."""

    code = -32007


class Unavailable(MemdError):
    """No daemon answered, or something that it needs is out of reach."""

    code = -32008


class SocketDenied(Unavailable):
    """This process may not use the socket, though a daemon may well answer there."""


class OutdatedDaemon(MemdError):
    """The client is newer than the daemon, which has done nothing with the request."""

    code = -32009


class Stopping(MemdError):
    """The daemon is shutting down and has done nothing with the request."""

    code = -32010

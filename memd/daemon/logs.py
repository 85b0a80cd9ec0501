"""The daemon's log: one JSON object a line, rotated. Never give it a record's text or a query."""

import logging
import sys
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path

import structlog
from structlog.typing import EventDict, WrappedLogger

from memd.errors import MemdError

MAX_BYTES = 2 * 2**20
OLD_FILES = 3


def configure(path: Path, echo: bool) -> None:
    common: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", utc=True, key="time"),
        _describe_exception,
    ]
    structlog.configure(
        processors=[*common, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=lambda *_: logging.getLogger("memd"),
    )
    formatter = structlog.stdlib.ProcessorFormatter(
        processor=structlog.processors.JSONRenderer(), foreign_pre_chain=common
    )
    handlers: list[logging.Handler] = [RotatingFileHandler(path, "a", MAX_BYTES, OLD_FILES)]
    if echo:
        handlers.append(logging.StreamHandler(sys.stderr))
    for handler in handlers:
        handler.setFormatter(formatter)
    logging.basicConfig(handlers=handlers, level=logging.WARNING, force=True)
    logging.getLogger("memd").setLevel(logging.INFO)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a full disk is no reason to print a trace for each line


def _describe_exception(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
    """Where it happened, but not what it says: a library's message may quote a record."""
    info = event.pop("exc_info", None)
    error = sys.exception() if info is True else info[1] if isinstance(info, tuple) else info
    if isinstance(error, BaseException):
        safe = isinstance(error, MemdError | OSError)
        event["exception"] = repr(error) if safe else type(error).__name__
        frames = traceback.extract_tb(error.__traceback__)[-8:]
        event["trace"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
    return event

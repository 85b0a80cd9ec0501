"""Text to vectors: by an ONNX model on this machine, or by an endpoint."""

import ctypes
import importlib
import os
import re
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from memd.config import SearchConfig
from memd.errors import Unavailable
from memd.paths import absolute
from memd.search import endpoint
from memd.search.hub import TOKENIZER, Progress, cached_folder, download
from memd.search.vectors import quantise

MAX_TOKENS = 256
_MAX_CHARACTERS = 4000
_MAX_RELOAD_SECONDS = 0.3  # a hook waits 0.8 in all
_USUAL_FILES = ("onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_SAMPLE_CHARACTERS = 400
_LETTERS_PER_TOKEN = 3.3
_WORD = re.compile(r"[^\W\d_]+")
_SYLLABLE = re.compile("[\u3040-\u9fff\uac00-\ud7af]")  # each says as much as three letters


class Encoder(Protocol):
    identity: str  # vectors of different identities never meet
    batch_size: int

    def encode(self, texts: Sequence[str], seconds: float) -> list[bytes]: ...

    def knows(self, text: str) -> bool: ...

    def rest(self) -> None:
        """Frees what `encode` can get back in a moment."""


def load(config: SearchConfig, report: Progress) -> Encoder:
    """It raises `ImportError` where the model's runtime is not installed."""
    if config.endpoint:
        return EndpointEncoder(config.endpoint, config.model, config.api_key_env)
    # Its own switch comes too late: by then it has stored an id for this machine, and reported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    for runtime in ("onnxruntime", "tokenizers"):  # without them, a download would be in vain
        importlib.import_module(runtime)
    files = (config.model_file, *_USUAL_FILES)
    if config.model.startswith(("/", "~", ".")):
        folder = absolute(Path.home() / os.path.expanduser(config.model))
        if not (model := _model_in(folder, files)):
            raise Unavailable(f"{folder} must hold {TOKENIZER} and {config.model_file}.")
        return OnnxEncoder(folder / TOKENIZER, model)
    folder = cached_folder(config.model)
    if not _model_in(folder, files):
        folder = download(config.model, files, report)
    return OnnxEncoder(folder / TOKENIZER, _model_in(folder, files) or folder / files[0])


class OnnxEncoder:
    # Padding changes what a quantised model gives for a text, and is no faster on one core.
    batch_size = 1

    def __init__(self, tokenizer_file: Path, model_file: Path) -> None:
        import tokenizers

        self.identity = _identity_of(model_file)
        self._file = model_file
        self._loading = threading.Lock()
        start = time.thread_time()
        self._session = _session(model_file)
        self._loading_seconds = time.thread_time() - start
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self._tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer_file)).compile()

    def encode(self, texts: Sequence[str], seconds: float) -> list[bytes]:
        return [self._encode(text) for text in texts]

    def knows(self, text: str) -> bool:
        """The words of a language that a model was not made for fall into many small tokens."""
        words = " ".join(_WORD.findall(text[:_SAMPLE_CHARACTERS]))
        tokens = self._tokenizer.encode(words, padding=None, truncation=None).ids[1:-1]
        letters = len(words) - words.count(" ") + 2 * len(_SYLLABLE.findall(words))
        return letters >= _LETTERS_PER_TOKEN * len(tokens)

    def rest(self) -> None:
        if self._loading_seconds <= _MAX_RELOAD_SECONDS:
            with self._loading:
                self._session = None
            _give_back_memory()

    def _encode(self, text: str) -> bytes:
        tokens = self._tokenizer.encode(text[:_MAX_CHARACTERS], padding=None, truncation=None).ids
        ids = np.array([[*tokens[:-1][: MAX_TOKENS - 1], tokens[-1]]], np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        output = self._loaded().run(None, {name: feed[name] for name in self._inputs})[0][0]
        return quantise(output.sum(axis=0) if output.ndim == 2 else output)

    def _loaded(self) -> Any:
        with self._loading:
            if self._session is None:
                try:
                    if _identity_of(self._file) != self.identity:
                        raise Unavailable("it was replaced")
                    self._session = _session(self._file)
                except Exception as error:  # onnxruntime's have no base of their own
                    raise Unavailable(f"Cannot load {self._file} again: {error}.") from error
            return self._session


class EndpointEncoder:
    batch_size = 32

    def __init__(self, url: str, model: str, key_variable: str | None) -> None:
        self._url, self._model, self._key_variable = url, model, key_variable
        self.identity = f"{url} {model}"

    def encode(self, texts: Sequence[str], seconds: float) -> list[bytes]:
        if seconds <= 0:
            raise Unavailable("There was no time left to ask the endpoint.")
        body = {"model": self._model, "input": [text[:_MAX_CHARACTERS] or " " for text in texts]}
        reply = endpoint.post(self._url, "/embeddings", body, self._key_variable, seconds)
        try:
            rows = sorted(reply["data"], key=lambda row: row.get("index", 0))
            matrix = np.array([row["embedding"] for row in rows], np.float32)
            if matrix.ndim != 2 or not np.isfinite(matrix).all():
                raise ValueError("not a vector of numbers for each text")
            return [quantise(vector) for vector, _ in zip(matrix, texts, strict=True)]
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise Unavailable("The endpoint's reply holds no embeddings.") from error

    def knows(self, text: str) -> bool:
        return True  # it does not tell, and most that are served know many languages

    def rest(self) -> None:
        """It holds nothing."""


def _identity_of(model_file: Path) -> str:
    status = model_file.stat()
    return f"{model_file.resolve()} {status.st_size} {status.st_mtime_ns}"


def _session(model_file: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # so it runs on the caller's thread, at its priority
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model_file, options, ["CPUExecutionProvider"])
    _give_back_memory()
    return session


def _give_back_memory() -> None:
    """glibc keeps what was freed, unless it is asked."""
    with suppress(AttributeError, OSError):
        ctypes.CDLL(None).malloc_trim(0)


def _model_in(folder: Path, files: Sequence[str]) -> Path | None:
    models = (folder / file for file in files if (folder / file).is_file())
    return next(models, None) if (folder / TOKENIZER).is_file() else None

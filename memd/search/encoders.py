"""Text to vectors: by an ONNX model on this machine, or by an endpoint."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from memd.config import SearchConfig
from memd.errors import Unavailable
from memd.paths import absolute
from memd.search import endpoint
from memd.search.hub import TOKENIZER, Progress, cached_folder, download
from memd.search.priority import is_only_query
from memd.search.vectors import quantise

MAX_TOKENS = 256
_MAX_CHARACTERS = 4000
_MAX_COPIED_BYTES = 40 * 2**20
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


def load(config: SearchConfig, report: Progress) -> Encoder:
    if config.endpoint:
        return EndpointEncoder(config.endpoint, config.model, config.api_key_env)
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

        status = model_file.stat()
        # With one thread it runs on the caller's, at its priority. A second embeds a query that
        # has the machine to itself a quarter faster, for another copy of the model in memory.
        self._session = self._quick_session = _session(model_file, 1)
        if status.st_size <= _MAX_COPIED_BYTES and (os.cpu_count() or 1) > 1:
            self._quick_session = _session(model_file, 2)
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self._tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer_file)).compile()
        self.identity = f"{model_file.resolve()} {status.st_size} {status.st_mtime_ns}"

    def encode(self, texts: Sequence[str], seconds: float) -> list[bytes]:
        return [self._encode(text) for text in texts]

    def knows(self, text: str) -> bool:
        """The words of a language that a model was not made for fall into many small tokens."""
        words = " ".join(_WORD.findall(text[:_SAMPLE_CHARACTERS]))
        tokens = self._tokenizer.encode(words, padding=None, truncation=None).ids[1:-1]
        letters = len(words) - words.count(" ") + 2 * len(_SYLLABLE.findall(words))
        return letters >= _LETTERS_PER_TOKEN * len(tokens)

    def _encode(self, text: str) -> bytes:
        tokens = self._tokenizer.encode(text[:_MAX_CHARACTERS], padding=None, truncation=None).ids
        ids = np.array([[*tokens[:-1][: MAX_TOKENS - 1], tokens[-1]]], np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        session = self._quick_session if is_only_query() else self._session
        output = session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        return quantise(output.mean(axis=0) if output.ndim == 2 else output)


class EndpointEncoder:
    batch_size = 32

    def __init__(self, url: str, model: str, key_variable: str | None) -> None:
        self._url, self._model, self._key_variable = url, model, key_variable
        self.identity = f"{url} {model}"

    def encode(self, texts: Sequence[str], seconds: float) -> list[bytes]:
        body = {"model": self._model, "input": [text[:_MAX_CHARACTERS] or " " for text in texts]}
        reply = endpoint.post(self._url, "/embeddings", body, self._key_variable, seconds)
        try:
            rows = sorted(reply["data"], key=lambda row: row.get("index", 0))
            matrix = np.array([row["embedding"] for row in rows], np.float32)
            return [quantise(vector) for vector, _ in zip(matrix, texts, strict=True)]
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise Unavailable("The endpoint's reply holds no embeddings.") from error

    def knows(self, text: str) -> bool:
        return True  # it does not tell, and most that are served know many languages


def _session(model_file: Path, threads: int) -> Any:
    # Its own switch comes too late: by then it has stored an id for this machine, and reported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # none between queries
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model_file, options, ["CPUExecutionProvider"])


def _model_in(folder: Path, files: Sequence[str]) -> Path | None:
    models = (folder / file for file in files if (folder / file).is_file())
    return next(models, None) if (folder / TOKENIZER).is_file() else None

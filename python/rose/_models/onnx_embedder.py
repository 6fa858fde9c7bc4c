"""A sentence embedder on ONNX Runtime, which needs no torch."""

from __future__ import annotations

import json
import os
import threading
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rose._errors import ModelError, require_extra
from rose._models.embedders import ONNX, CheckedEmbedder, may_be_cut

_GRAPHS = ("onnx/model.onnx", "model.onnx")
_POOLING, _LENGTH = "1_Pooling/config.json", "sentence_bert_config.json"
# What sentence-transformers reads with the small models. Their tokenizers claim more or less.
_USUAL_LENGTH = 256


class OnnxEmbedder(CheckedEmbedder):
    """The mean of the tokens' vectors, unless the model's own files say that it takes the first."""

    def __init__(self, source: str) -> None:
        self._source = os.path.realpath(source) if os.path.isdir(source) else source
        self.name = ONNX + self._source
        self._session: Any = None
        self._closed, self._lock = False, threading.Lock()

    def load(self) -> None:
        with self._lock:
            if self._closed:
                raise ModelError(f"the embedder {self.name} is closed")
            if self._session is None:
                needed = ("onnxruntime", "tokenizers", "huggingface_hub")
                require_extra("onnx", f"The embedder {self.name}", *needed)
                try:
                    self._open(self._folder())
                except Exception as error:  # none of those libraries has one class for its errors
                    cause = (str(error).strip() or type(error).__name__).splitlines()[0]
                    raise ModelError(f"cannot load the embedder {self.name}: {cause}") from error

    def close(self) -> None:
        with self._lock:
            self._session, self._closed = None, True

    def is_long(self, text: str) -> bool:
        if not may_be_cut(self.name, text):
            return False
        self.load()
        return bool(self._tokenizer.encode(text).overflowing)

    def embed(self, texts: list[str]) -> ArrayLike:
        self.load()
        session, encoded = self._session, self._tokenizer.encode_batch(texts)
        fields = {
            "input_ids": "ids",
            "attention_mask": "attention_mask",
            "token_type_ids": "type_ids",
        }
        given = {
            name: np.array([getattr(text, field) for text in encoded], np.int64)
            for name, field in fields.items()
        }
        outputs = [output.name for output in session.get_outputs()]
        wanted = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        (vectors,) = session.run([wanted], {i.name: given[i.name] for i in session.get_inputs()})
        if vectors.ndim == 3:
            counted = given["attention_mask"][:, :, None]
            vectors = vectors[:, 0] if self._takes_first else (vectors * counted).sum(axis=1)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def _folder(self) -> Path:
        if os.path.isdir(self._source):
            return Path(self._source)
        import huggingface_hub

        files = [*_GRAPHS, *(f"{g}_data" for g in _GRAPHS), "tokenizer.json", _POOLING, _LENGTH]
        return Path(huggingface_hub.snapshot_download(self._source, allow_patterns=files))

    def _open(self, folder: Path) -> None:
        import onnxruntime
        import tokenizers

        def settings(name: str) -> Any:
            return json.loads((folder / name).read_bytes()) if (folder / name).exists() else {}

        if not (graphs := [folder / name for name in _GRAPHS if (folder / name).exists()]):
            raise FileNotFoundError(f"it has no {' or '.join(_GRAPHS)}")
        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(settings(_LENGTH).get("max_seq_length", _USUAL_LENGTH))
        self._tokenizer.enable_padding(**(self._tokenizer.padding or {}) | {"length": None})
        self._takes_first = settings(_POOLING).get("pooling_mode_cls_token", False)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Threads that spin after a text would take the cores from the language model.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(graphs[0], options, ["CPUExecutionProvider"])

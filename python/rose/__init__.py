"""Makes a language model better and cheaper on a stream of similar questions, with no training."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

# Each name is imported on first use, so that `import rose` costs next to nothing.
_HOMES = {
    "METHODS": "rose._reasoning.methods",
    "Embedder": "rose._models.embedders",
    "Experience": "rose._pool.experience",
    "Index": "rose._index",
    "LocalModel": "rose._models.local.model",
    "Method": "rose._reasoning.method",
    "Model": "rose._models.base",
    "OpenAIEmbedder": "rose._models.api.embedder",
    "OpenAIModel": "rose._models.api.model",
    "Pool": "rose._pool.pool",
    "Result": "rose._reasoning.result",
    "Rose": "rose._pipeline.rose",
    "RoseError": "rose._errors",
    "Sampling": "rose._models.sampling",
    "entropy": "rose._index",
    "evaluate": "rose._evaluation.evaluate",
    "extract_answer": "rose._answers.extract",
    "partition": "rose._index",
    "run": "rose._runs.run",
}

__all__ = [
    "METHODS",
    "Embedder",
    "Experience",
    "Index",
    "LocalModel",
    "Method",
    "Model",
    "OpenAIEmbedder",
    "OpenAIModel",
    "Pool",
    "Result",
    "Rose",
    "RoseError",
    "Sampling",
    "entropy",
    "evaluate",
    "extract_answer",
    "partition",
    "parts",
    "reference",
    "run",
]

if TYPE_CHECKING:
    from rose import parts, reference
    from rose._answers.extract import extract_answer
    from rose._errors import RoseError
    from rose._evaluation.evaluate import evaluate
    from rose._index import Index, entropy, partition
    from rose._models.api.embedder import OpenAIEmbedder
    from rose._models.api.model import OpenAIModel
    from rose._models.base import Model
    from rose._models.embedders import Embedder
    from rose._models.local.model import LocalModel
    from rose._models.sampling import Sampling
    from rose._pipeline.rose import Rose
    from rose._pool.experience import Experience
    from rose._pool.pool import Pool
    from rose._reasoning.method import Method
    from rose._reasoning.methods import METHODS
    from rose._reasoning.result import Result
    from rose._runs.run import run

    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name in ("parts", "reference"):
            value = importlib.import_module(f"rose.{name}")
        elif name == "__version__":
            value = importlib.import_module("importlib.metadata").version("rose")
        elif name in _HOMES:
            value = getattr(importlib.import_module(_HOMES[name]), name)
        else:
            raise AttributeError(f"module 'rose' has no attribute {name!r}")
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]

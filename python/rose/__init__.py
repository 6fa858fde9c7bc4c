"""Makes a language model reason better on a stream of questions, with no labels or training."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

# Each name is imported on first use, so that `import rose` costs next to nothing.
_HOMES = {
    "Experience": "rose._pool.experience",
    "Index": "rose._index",
    "LocalModel": "rose._models.local.model",
    "OpenAIEmbedder": "rose._models.api.embedder",
    "OpenAIModel": "rose._models.api.model",
    "Pool": "rose._pool.pool",
    "Result": "rose._reasoning.result",
    "Rose": "rose._reasoning.rose",
    "RoseError": "rose._errors",
    "entropy": "rose._index",
    "extract_answer": "rose._answers.extract",
    "partition": "rose._index",
}

__all__ = [
    "Experience",
    "Index",
    "LocalModel",
    "OpenAIEmbedder",
    "OpenAIModel",
    "Pool",
    "Result",
    "Rose",
    "RoseError",
    "entropy",
    "extract_answer",
    "partition",
    "reference",
]

if TYPE_CHECKING:
    from rose import reference
    from rose._answers.extract import extract_answer
    from rose._errors import RoseError
    from rose._index import Index, entropy, partition
    from rose._models.api.embedder import OpenAIEmbedder
    from rose._models.api.model import OpenAIModel
    from rose._models.local.model import LocalModel
    from rose._pool.experience import Experience
    from rose._pool.pool import Pool
    from rose._reasoning.result import Result
    from rose._reasoning.rose import Rose

    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name == "reference":
            value = importlib.import_module("rose.reference")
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

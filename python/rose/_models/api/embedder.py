"""Embeddings from a server."""

from __future__ import annotations

from numpy.typing import ArrayLike

from rose._models.api.client import Client
from rose._models.embedders import CheckedEmbedder


class OpenAIEmbedder(CheckedEmbedder):
    """An embedder behind an OpenAI-compatible `/embeddings`. The arguments are `OpenAIModel`'s."""

    def __init__(
        self,
        name: str,
        base_url: str | None = None,
        *,
        api_key: str | None = None,
        timeout: float = 60,
        max_retries: int = 4,
    ) -> None:
        if not (isinstance(name, str) and name):
            raise ValueError(f"name must be the embedder's name on the server, not {name!r}")
        self.name = f"api:{name}"
        self._model = name
        self._client = Client(base_url, api_key, timeout, max_retries)

    def close(self) -> None:
        self._client.close()

    def embed(self, texts: list[str]) -> ArrayLike:
        body = {"model": self._model, "input": texts, "encoding_format": "float"}
        reply = self._client.post("/embeddings", body)
        try:
            return [item["embedding"] for item in reply["data"]]
        except (KeyError, TypeError):
            raise self._client.nonsense(reply) from None

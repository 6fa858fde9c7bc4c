"""Sends requests through an `openai` client that the application has configured, and owns."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Awaitable
from functools import partial
from typing import Any

from rose._background import CALLERS_LOOP, in_background
from rose._models.api.client import Client, Json

_NAMES_A_CREDENTIAL = re.compile("auth|key|token|secret|cookie|sig", re.I)
# As Azure's token providers give them. The client keeps no copy that could be looked for.
_WEB_TOKEN = re.compile(r"\beyJ[\w-]+\.[\w.-]+")


def client_for(
    given: Any, base_url: str | None, api_key: str | None, timeout: float, max_retries: int
) -> Client:
    if given is None:
        return Client(base_url, api_key, timeout, max_retries)
    import openai

    if not isinstance(given, (openai.OpenAI, openai.AsyncOpenAI)):
        kind = type(given).__name__
        raise ValueError(f"client must be an openai.OpenAI or openai.AsyncOpenAI, not {kind}")
    if base_url or api_key:
        raise ValueError("a client has its own base_url and api_key, so give neither beside it")
    return _GivenClient(given, isinstance(given, openai.AsyncOpenAI), timeout, max_retries)


class _GivenClient(Client):
    def __init__(self, given: Any, is_async: bool, timeout: float, max_retries: int) -> None:
        self._given, self._is_async = given, is_async
        super().__init__(str(given.base_url), given.api_key or "unused", timeout, max_retries)

    def safe(self, value: object, length: int = 500) -> str:
        """Looks up the credentials anew, since a client may renew them at any time."""
        client = self._client
        fields = {**client.default_headers, **client.default_query, "key": client.api_key}
        for name, text in fields.items():
            if _NAMES_A_CREDENTIAL.search(name) and isinstance(text, str):
                self._secrets |= set(text.split()[-1:])
        return _WEB_TOKEN.sub("***", super().safe(value, length))

    def close(self) -> None:
        self._closed.set()

    def _connect(self) -> None:
        """The copy shares the connections. rose retries by itself, as it knows what is worth it."""
        self._client = self._given.with_options(max_retries=0)

    def _loop(self) -> asyncio.AbstractEventLoop | None:
        return CALLERS_LOOP.get() if self._is_async else None

    def _send(self, path: str, body: Json | None) -> Awaitable[bytes]:
        client: Any = self._client
        call = partial(client.get, path) if body is None else partial(client.post, path, body=body)
        if not self._is_async:
            return asyncio.wrap_future(in_background(partial(call, cast_to=bytes)))
        # A connection belongs to one event loop, so the application must not inherit one of rose's.
        headers = {} if self._loop() else {"Connection": "close"}
        sending: Awaitable[bytes] = call(cast_to=bytes, options={"headers": headers})
        return sending

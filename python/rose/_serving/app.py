"""The routes."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from rose._errors import RoseError
from rose._question import Question
from rose._reasoning.result import Result
from rose._reasoning.rose import Rose
from rose._serving.chat import read_chat
from rose._serving.errors import RefusalError, error_response
from rose._serving.guards import Places, authorise, limited_body
from rose._serving.replies import reply_to


def build_app(
    reasoner: Rose, api_key: str | None, jobs: int, max_queue: int, answer_type: str | None
) -> FastAPI:
    handlers: Any = dict.fromkeys([RoseError, HTTPException, Exception], error_response)
    app = FastAPI(openapi_url=None, exception_handlers=handlers)
    running, places = asyncio.Semaphore(jobs), Places(jobs + max_queue)
    name, started = reasoner.settings["model"], int(time.time())
    card = {"id": name, "object": "model", "created": started, "owned_by": "rose"}

    async def in_turn(asked: Rose, question: Question, user: str) -> Result:
        async with running:
            return await asked.aask(
                question.text, choices=question.choices, answer_type=question.answer_type, user=user
            )

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/v1/models")
    async def models(request: Request) -> dict[str, Any]:
        authorise(request, api_key)
        return {"object": "list", "data": [card]}

    @app.get("/v1/models/{any_name:path}")
    async def model(request: Request) -> dict[str, Any]:
        authorise(request, api_key)
        return card

    @app.post("/v1/chat/completions")
    async def complete(request: Request) -> Response:
        authorise(request, api_key)
        chat = read_chat(await limited_body(request))
        question = chat.question(answer_type)
        with places.taken():
            result = await _while_connected(
                request, in_turn(chat.applied_to(reasoner), question, chat.caller())
            )
        return reply_to(chat, question, result, name)

    return app


async def _while_connected(request: Request, work: Awaitable[Result]) -> Result:
    """A client that hangs up stops costing tokens."""
    answer = asyncio.ensure_future(work)
    hang_up = asyncio.ensure_future(request.receive())  # the body is read, so nothing else comes
    try:
        either: list[asyncio.Future[Any]] = [answer, hang_up]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise RefusalError(400, "disconnected", "the client hung up")
        return answer.result()
    finally:
        answer.cancel()
        hang_up.cancel()

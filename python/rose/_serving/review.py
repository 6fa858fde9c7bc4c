"""The review page's routes. They change a pool, and answer only the page that this process gave."""

from __future__ import annotations

import hmac
import secrets
from collections import deque
from importlib import resources
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from rose._errors import RoseError
from rose._pool.experience import VERIFIED_RANK, Entry, Experience, Subject
from rose._pool.feedback import Verdict
from rose._pool.owners import Asker
from rose._pool.pool import Pool
from rose._pool.tasks import Task
from rose._serving.errors import RefusalError, error_response
from rose._serving.guards import authorise, parsed_body

_QUEUE, _NEIGHBOURS, _MOST_UNDONE = 200, 4, 200
_FILES = {"": "text/html", "review.js": "text/javascript", "review.css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; frame-ancestors 'none'; form-action 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Key(BaseModel):
    id: str
    owner: str
    task: str


class _Judgement(_Key):
    shown: str
    """The answer that the page showed."""
    answer: str | None = None
    correct: bool | None = None


class _Desk:
    def __init__(self, pool: Pool, task: Task | None) -> None:
        self._pool, self._task = pool, task and pool.identified(task)
        self._done: deque[tuple[Entry, Experience]] = deque(maxlen=_MOST_UNDONE)

    def queue(self) -> dict[str, Any]:
        rows = self._pool.unverified()
        rows = [row for row in rows if self._task is None or row.task == self._task.id]
        labels = {task: self._pool.labels_of(task, self._task) for task in {r.task for r in rows}}
        named = {task: own.names for task, own in labels.items() if own}
        return {"rows": list(map(_shown, rows[:_QUEUE])), "total": len(rows), "labels": named}

    def neighbours(self, key: _Key) -> list[dict[str, str]]:
        entry = self._pool.entry_at(key.id, key.owner, key.task)
        pool = self._pool.around(entry, Asker(key.owner, task=key.task))
        near = pool.where(pool.uncertainties == VERIFIED_RANK).nearest(_NEIGHBOURS)
        return [{"question": row.line, "answer": row.answer} for row in reversed(near)]

    def judge(self, judgement: _Judgement) -> dict[str, Any]:
        before = self._pool.entry_at(judgement.id, judgement.owner, judgement.task)
        row = before.experience
        if row.answer != judgement.shown or row.verified:
            raise RefusalError(409, "changed", "this answer has changed meanwhile: reload the page")
        subject = Subject(row.asked, row.owner, row.task)
        verdict = Verdict(subject, judgement.answer, judgement.correct)
        (after,) = self._pool.judge([verdict], self._task)
        self._done.append((before, after))
        return _shown(after)

    def undo(self) -> dict[str, Any]:
        if not self._done:
            raise RefusalError(409, "nothing_to_undo", "there is nothing to undo")
        before, after = self._done.pop()
        if self._pool.get(after) != after:
            raise RefusalError(409, "changed", "that answer has changed since, so it stays")
        self._pool.put_back(before)
        return _shown(before.experience)


def build_review(pool: Pool, task: Task | None) -> FastAPI:
    handlers: Any = dict.fromkeys([RoseError, HTTPException, Exception], error_response)
    app, desk = FastAPI(openapi_url=None, exception_handlers=handlers), _Desk(pool, task)
    # A page on another port of this machine is another site too, and cannot read this.
    token = secrets.token_urlsafe()

    @app.post("/api/{action}")
    async def act(action: str, request: Request) -> Any:
        authorise(request, None)
        if not hmac.compare_digest(request.headers.get("x-rose-page", "").encode(), token.encode()):
            raise RefusalError(403, "not_this_page", "this page is out of date: reload it")
        try:
            match action:
                case "queue" | "undo":
                    return await run_in_threadpool(getattr(desk, action))
                case "neighbours":
                    return await run_in_threadpool(
                        desk.neighbours, await parsed_body(request, _Key)
                    )
                case "judge":
                    return await run_in_threadpool(
                        desk.judge, await parsed_body(request, _Judgement)
                    )
        except ValueError as error:
            raise RefusalError(400, "invalid_value", str(error)) from None
        raise HTTPException(404)

    @app.get("/{name:path}")
    def file(name: str, request: Request) -> Response:
        authorise(request, None)
        if name not in _FILES:
            raise HTTPException(404)
        text = resources.files(__package__).joinpath(name or "review.html").read_text("utf-8")
        return Response(text.replace("{{token}}", token), 200, _HEADERS, _FILES[name])

    return app


def _shown(row: Experience) -> dict[str, Any]:
    names = ("id", "owner", "task", "answer", "rationale", "held", "model")
    votes = list(row.votes.items())  # as pairs, since JavaScript would sort numeric keys
    return {name: getattr(row, name) for name in names} | {"question": row.line, "votes": votes}

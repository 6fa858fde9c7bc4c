"""The review page's routes. They change a pool, and answer only the page that this process gave."""

from __future__ import annotations

import hmac
import secrets
from collections import deque
from dataclasses import asdict
from importlib import resources
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from rose._errors import RoseError
from rose._pool.changes import Verdict
from rose._pool.experience import VERIFIED_RANK, Entry, Experience
from rose._pool.lookup import entry_at
from rose._pool.memory import Memory
from rose._pool.owners import Asker
from rose._serving.errors import RefusalError, error_response
from rose._serving.guards import authorise, parsed_body
from rose._tasks.task import Task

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


class _ReviewQueue:
    def __init__(self, memory: Memory, task: Task | None) -> None:
        self._memory, self._task = memory, task
        self._done: deque[tuple[Entry, Experience]] = deque(maxlen=_MOST_UNDONE)

    def queue(self) -> dict[str, Any]:
        rows = self._memory.unverified(self._memory.scope_of(self._task))
        labels = {}
        for task_id, answer_type in {(row.task, row.answer_type) for row in rows[:_QUEUE]}:
            if label_set := self._memory.task_of(task_id, answer_type, self._task).label_set:
                labels[task_id] = label_set.names
        return {"rows": list(map(_shown, rows[:_QUEUE])), "total": len(rows), "labels": labels}

    def neighbours(self, key: _Key) -> list[dict[str, str]]:
        entry = self._entry(key)
        row, asker = entry.experience, Asker(key.owner, task=key.task)
        pool = self._memory.candidates(entry.embedding, [row.answer_type], asker, Task(), row.id)
        near = pool.where(pool.uncertainties == VERIFIED_RANK).nearest(_NEIGHBOURS)
        return [{"question": other.line, "answer": other.answer} for other in reversed(near)]

    def judge(self, judgement: _Judgement) -> dict[str, Any]:
        before = self._entry(judgement)
        row = before.experience
        if row.answer != judgement.shown or row.verified:
            raise RefusalError(409, "changed", "this answer has changed meanwhile: reload the page")
        verdict = Verdict(row.key, judgement.answer, judgement.correct, reason="queued")
        (after,) = self._memory.review([verdict], self._task)
        self._done.append((before, after))
        return _shown(after)

    def undo(self) -> dict[str, Any]:
        if not self._done:
            raise RefusalError(409, "nothing_to_undo", "there is nothing to undo")
        (before, after), store = self._done.pop(), self._memory.store
        now = self._memory.entry(after.key)
        if now is None or asdict(now.experience) != asdict(after):
            raise RefusalError(409, "changed", "that answer has changed since, so it stays")
        store.write(lambda: store.overwrite(before))
        return _shown(before.experience)

    def _entry(self, key: _Key) -> Entry:
        store = self._memory.store
        return store.read(lambda: entry_at(store, key.id, key.owner, key.task))


def build_review(memory: Memory, task: Task | None) -> FastAPI:
    handlers: Any = dict.fromkeys([RoseError, HTTPException, Exception], error_response)
    app, review = FastAPI(openapi_url=None, exception_handlers=handlers), _ReviewQueue(memory, task)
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
                    return await run_in_threadpool(getattr(review, action))
                case "neighbours":
                    return await run_in_threadpool(
                        review.neighbours, await parsed_body(request, _Key)
                    )
                case "judge":
                    return await run_in_threadpool(
                        review.judge, await parsed_body(request, _Judgement)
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

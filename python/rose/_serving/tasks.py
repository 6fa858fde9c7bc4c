"""What a server offers under one model name, and the tasks that requests make within that."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rose._identity import key_of
from rose._pipeline.rose import Rose
from rose._pipeline.settings import NO_TASK
from rose._pool.memory import Memory
from rose._pool.owners import Asker, owner_for
from rose._pool.pool import memory_of
from rose._pool.task_records import OF_A_REQUEST, stem
from rose._serving.chat import Chat
from rose._serving.errors import RefusalError


@dataclass
class Offer:
    name: str
    reasoner: Rose
    most_tasks: int
    share: bool
    answer_type: str | None = None
    content: str = "reasoning"

    def __post_init__(self) -> None:
        self.settings, self._own = self.reasoner.settings, stem(self.reasoner.task_id)
        stored = self.memory.store.read(self.memory.store.task_ids)
        self._tasks = {stem(task) for task in stored if task.startswith(OF_A_REQUEST)}

    @property
    def memory(self) -> Memory:
        return memory_of(self.reasoner.pool)

    def applied_to(self, chat: Chat) -> Rose:
        """A request with instructions, labels or a schema of its own is a task of its own."""
        own, changes = self.settings, self._task_of(chat)
        task = changes.get("task")
        is_kept = chat.store is not False and not chat.history()
        has_room = task is None or task in self._tasks or len(self._tasks) < self.most_tasks
        is_named = Asker(owner_for(chat.caller()), self.share).may_store
        may_store = own["learn"] and is_kept and has_room and is_named
        if chat.options.vote_on:
            changes["vote_on"] = chat.options.vote_on
        if chat.seed is not None:
            changes["seed"] = chat.seed
        try:
            limit = chat.most_tokens(own["max_tokens"])
            asked = self.reasoner.using(**changes, learn=may_store, max_tokens=limit)
        except ValueError as error:
            param = "response_format" if "schema" in str(error) else "messages"
            raise RefusalError(400, "invalid_value", str(error), param) from None
        if may_store and task:
            self._tasks.add(task)
        return asked

    def _task_of(self, chat: Chat) -> dict[str, Any]:
        """Gives the settings in which the request's task differs from the configured one."""
        own, told = self.settings, chat.instructions()
        given = {"labels": chat.options.labels, "schema": chat.answer_schema()}
        answers = {name: value for name, value in given.items() if value is not None}
        if all(own[name] == value for name, value in answers.items()):
            answers = {}
        changes: dict[str, Any] = NO_TASK | answers if answers else {}
        if told:
            changes["instructions"] = "\n\n".join(filter(None, [own["instructions"], told]))
        if changes:
            changes["task"] = OF_A_REQUEST + key_of(self._own, told, answers or None)[:16]
        return changes


def offer_for(offers: Mapping[str, Offer], model: str | None, any_name: bool) -> Offer:
    if any_name:
        return next(iter(offers.values()))
    if model is None or model not in offers:
        raise RefusalError(404, "model_not_found", f"model must be one of {list(offers)}", "model")
    return offers[model]

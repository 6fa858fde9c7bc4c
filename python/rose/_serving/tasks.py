"""What a server offers under one model name, and the tasks that requests make within that."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rose._identity import key_of
from rose._pool.owners import Asker, owner_for
from rose._reasoning.rose import Rose
from rose._serving.chat import Chat
from rose._serving.errors import RefusalError

_OF_A_REQUEST = "request:"
_NO_FORM = dict.fromkeys(("labels", "none_label", "skip_at", "schema", "vote_on"))


@dataclass
class Offer:
    name: str
    reasoner: Rose
    most_tasks: int
    share: bool
    answer_type: str | None = None
    content: str = "reasoning"

    def __post_init__(self) -> None:
        self.settings, stored = self.reasoner.settings, self.reasoner.pool.task_ids()
        self._tasks = {task for task in stored if task.startswith(_OF_A_REQUEST)}
        self._own = self.reasoner.task_id

    def applied_to(self, chat: Chat) -> Rose:
        """A request with instructions, labels or a schema of its own is a task of its own."""
        own = self.settings
        form = {"labels": chat.options.labels, "schema": chat.answer_schema()}
        form = {name: value for name, value in form.items() if value is not None}
        is_as_configured = all(own[name] == value for name, value in form.items())
        changes: dict[str, Any] = {} if is_as_configured else _NO_FORM | form
        if told := chat.instructions():
            changes["instructions"] = "\n\n".join(filter(None, [own["instructions"], told]))
        task = _OF_A_REQUEST + key_of(self._own, told, None if is_as_configured else form)[:16]
        changes |= {"task": task} if changes else {}
        may_store = chat.store is not False and not chat.history()
        may_store &= own["learn"] and Asker(owner_for(chat.caller()), self.share).may_store
        if "task" in changes and task not in self._tasks:
            may_store &= len(self._tasks) < self.most_tasks
        changes |= {"vote_on": chat.options.vote_on} if chat.options.vote_on else {}
        changes |= {"seed": chat.seed} if chat.seed is not None else {}
        try:
            limit = chat.most_tokens(own["max_tokens"])
            asked = self.reasoner.using(**changes, learn=may_store, max_tokens=limit)
        except ValueError as error:
            param = "response_format" if "schema" in str(error) else "messages"
            raise RefusalError(400, "invalid_value", str(error), param) from None
        if may_store and "task" in changes:
            self._tasks.add(task)
        return asked


def offer_for(offers: Mapping[str, Offer], model: str | None, any_name: bool) -> Offer:
    if any_name:
        return next(iter(offers.values()))
    if model is None or model not in offers:
        raise RefusalError(404, "model_not_found", f"model must be one of {list(offers)}", "model")
    return offers[model]

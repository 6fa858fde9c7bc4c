"""A caller's verdict on one of its own answers."""

from __future__ import annotations

from typing import Any

from rose._pool.lookup import entry_at
from rose._pool.owners import owner_for
from rose._serving.chat import FromCaller
from rose._serving.errors import RefusalError
from rose._serving.replies import Json
from rose._serving.tasks import Offer


class Feedback(FromCaller):
    experience_id: str
    task: str | None = None
    answer: Any = None
    correct: bool | None = None


def take_feedback(offer: Offer, given: Feedback) -> Json:
    reasoner, caller = offer.reasoner, given.caller()
    if not offer.settings["learn"]:
        raise RefusalError(403, "read_only", "this server adds nothing to its pool")
    if not (caller or offer.share):
        raise RefusalError(400, "invalid_value", "feedback needs the user who asked", "user")
    try:
        task = reasoner.task_id if given.task is None else given.task
        store, owner = offer.memory.store, owner_for(caller)
        row = store.read(lambda: entry_at(store, given.experience_id, owner, task)).experience
        made = reasoner.feedback(row, given.answer, correct=given.correct, user=caller)
    except ValueError as error:
        raise RefusalError(400, "invalid_value", str(error), "answer") from None
    return {"experience_id": made.id, "answer": made.answer, "verified": made.verified}

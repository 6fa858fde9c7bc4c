"""What rose cannot vote on goes to the upstream once, and stays out of the pool."""

from __future__ import annotations

import asyncio
import json
import threading

from rose._background import in_background
from rose._models.api.failures import ServerError
from rose._models.api.model import OpenAIModel
from rose._serving.chat import Chat
from rose._serving.errors import RefusalError
from rose._serving.replies import Json
from rose._serving.tasks import Offer

# Not the servers' own fields, some of which would choose another model or another length.
_PASSED = (
    *("messages", "tools", "tool_choice", "parallel_tool_calls", "functions", "function_call"),
    *("response_format", "temperature", "top_p", "frequency_penalty", "presence_penalty"),
    *("seed", "stop", "reasoning_effort", "user", "safety_identifier"),
)


def upstream_for(offer: Offer, field: str, what: str) -> OpenAIModel:
    if not isinstance(model := offer.reasoner.model, OpenAIModel):
        message = f"rose cannot vote on {what}, and has no upstream server to pass it to"
        raise RefusalError(400, "unsupported_parameter", message, field)
    return model


async def passed_on(model: OpenAIModel, chat: Chat, body: bytes, limit: int) -> Json:
    sent = {name: value for name, value in json.loads(body).items() if name in _PASSED}
    abandoned = threading.Event()
    try:
        work = in_background(lambda: model.pass_on(sent, chat.most_tokens(limit), abandoned))
        reply = await asyncio.wrap_future(work)
    except ServerError as error:
        raise error.for_the_caller() from None
    finally:
        abandoned.set()
    choices, usage = reply.get("choices"), reply.get("usage")
    first = choices[0] if isinstance(choices, list) and choices else None
    if not (isinstance(first, dict) and isinstance(first.get("message"), dict)):
        raise model.client.nonsense(reply)
    ignored = [name for name in chat.ignored() if name not in _PASSED]
    marks = {"source": "upstream", "passed_through": True, "ignored": ignored}
    marks["lowered"] = chat.lowered(limit)
    return {"choices": [first], "usage": usage if isinstance(usage, dict) else None, "rose": marks}

"""A result as a chat completion, whole or in chunks."""

from __future__ import annotations

import json
import time
import uuid
from typing import Any

from fastapi import Response

from rose._answers.extract import extract_answer
from rose._question import Question
from rose._reasoning.result import Result
from rose._serving.chat import Chat

_EVIDENCE = (
    *("answer", "answer_type", "confidence", "votes", "uncertainty", "unreadable"),
    *("abstained", "rejected", "experience_id", "source", "copies"),
)


def reply_to(chat: Chat, question: Question, result: Result, model: str) -> Response:
    content, finish_reason = _content(question, result)
    for stop in chat.stops():
        content = content.partition(stop)[0]
    head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": model}
    usage = {
        name: getattr(result.usage, name)
        for name in ("prompt_tokens", "completion_tokens", "total_tokens")
    }
    evidence = {name: getattr(result, name) for name in _EVIDENCE} | {
        "demonstrations": [shown.id for shown in result.demonstrations],
        "usage_estimated": result.usage.estimated,
        "ignored": chat.ignored(),
    }
    if not chat.stream:
        choices = _choices(finish_reason, message={"role": "assistant", "content": content})
        body = head | {"object": "chat.completion", **choices, "usage": usage, "rose": evidence}
        return Response(json.dumps(body), media_type="application/json")

    # No path is the reply until the vote is over, so there is nothing to send sooner.
    chunks = [
        _choices(None, delta={"role": "assistant", "content": ""}),
        *(_choices(None, delta={"content": line}) for line in content.splitlines(keepends=True)),
        _choices(finish_reason, delta={}) | {"rose": evidence},
    ]
    if chat.stream_options and chat.stream_options.include_usage:
        chunks.append({"choices": [], "usage": usage})
    events = [json.dumps(head | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
    text = "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])
    return Response(text, media_type="text/event-stream")


def _content(question: Question, result: Result) -> tuple[str, str]:
    """A client that reads only the text must find the vote's answer in it."""
    if result.answer is None:
        return result.paths[0].strip(), "length" if result.cut_off else "stop"
    text = result.rationale or ""
    if extract_answer(text, result.answer_type, question.choices) != result.answer:
        text += f"\nThe answer is {result.answer}."
    return text.strip(), "stop"


def _choices(finish_reason: str | None, **fields: dict[str, str]) -> dict[str, Any]:
    return {"choices": [{"index": 0, **fields, "logprobs": None, "finish_reason": finish_reason}]}

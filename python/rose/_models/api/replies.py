"""Reads the paths and the cost out of a chat completion."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from rose._models.api.client import Client, Json
from rose._models.api.failures import Kind, kind_of_finish
from rose._models.api.truncation import Messages, tokens_read
from rose._models.base import Completion, Usage, estimate_usage

REFUSED = Completion("")
"""Stands for a path that a filter stopped. It is told from an empty one by identity."""
_CLOSES_THINKING = re.compile(r"</think>", re.I)


@dataclass
class Reply:
    """What one request has brought, over all its tries."""

    client: Client
    completions: list[Completion] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    choices: int = 0
    """How many the server sent, broken ones included."""
    read: int | None = None
    thinks_apart: bool = False
    """Whether the thinking came in a field of its own."""
    refusal: str = ""

    def take(self, reply: Json, body: Json) -> None:
        """Raises if nothing in it is a path."""
        try:
            choices = reply["choices"][: body.get("n", 1)]
            taken = [self._completion(choice, "stop" in body) for choice in choices]
            texts = [completion.text for completion in taken if completion]
            self.usage += _usage(reply, body["messages"], texts)
        except (AttributeError, KeyError, TypeError):
            raise self.client.nonsense(reply) from None
        if not choices:
            raise self.client.nonsense(reply)
        self.completions, self.choices = list(filter(None, taken)), len(choices)
        self.read = tokens_read(reply)
        if all(map(_is_broken, choices)):
            ending = {"message": f"its reply ended with {choices[0].get('finish_reason')}"}
            raise self.client.failure(200, choices[0].get("error") or ending)

    def _completion(self, choice: Json, had_stop: bool) -> Completion | None:
        if _is_broken(choice):
            return None
        kind, message = kind_of_finish(choice.get("finish_reason")), choice.get("message") or {}
        if kind is Kind.QUESTION_REFUSED or message.get("refusal"):
            self.refusal = self.client.safe(message.get("refusal") or choice["finish_reason"])
            return REFUSED
        content = choice["message"].get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        if not isinstance(content, str):
            raise TypeError
        has_thought = bool(message.get("reasoning_content") or message.get("reasoning"))
        self.thinks_apart |= has_thought
        if had_stop and has_thought and not (content or kind):  # the stop ended the thinking
            return None
        return Completion(content, cut_off=kind is Kind.TOO_LONG)


def ends_unopened_thinking(path: Completion) -> bool:
    """Some chat templates write the opening tag themselves."""
    return bool(_CLOSES_THINKING.search(path.text)) and "<think>" not in path.text.lower()


def as_thinking(path: Completion) -> Completion:
    """For a model whose replies open with thinking: one that was cut may never have left it."""
    is_inside = path.cut_off and not _CLOSES_THINKING.search(path.text)
    return Completion(f"<think>{path.text.removeprefix('<think>')}", True) if is_inside else path


def transcript(messages: Messages) -> str:
    if len(messages) == 1:
        return messages[0]["content"]
    return "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in messages)


def _is_broken(choice: Json) -> bool:
    return bool(choice.get("error")) or kind_of_finish(choice.get("finish_reason")) is Kind.RETRY


def _usage(reply: Json, messages: Messages, texts: list[str]) -> Usage:
    counts = reply.get("usage") or {}
    details = counts.get("prompt_tokens_details") or {}
    prompt, completion, total, cached = (
        count if isinstance(count, int) and count > 0 else 0
        for count in (
            *map(counts.get, ("prompt_tokens", "completion_tokens", "total_tokens")),
            details.get("cached_tokens") or counts.get("prompt_cache_hit_tokens"),
        )
    )
    if not prompt + completion or not isinstance(counts.get("prompt_tokens"), int):
        return estimate_usage(transcript(messages), "".join(texts))
    prompt += cached * (cached > prompt)  # some count it apart from the rest
    # Gemini counts its thinking only in the total.
    return Usage(prompt, max(completion, total - prompt), False, cached)

"""Reads a chat request. Each field is honoured, refused, or named in the reply as ignored."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rose._pool.owners import owner_for
from rose._question import Question, checked_question
from rose._reasoning.rose import Rose
from rose._serving.errors import RefusalError

# These ask for another kind of reply, unless they are empty or have one of the values here.
_UNSUPPORTED: dict[str, list[object]] = {
    "tools": [],
    "functions": [],
    "tool_choice": ["none", "auto"],
    "function_call": ["none", "auto"],
    "response_format": [{"type": "text"}],
    "json_schema": [],
    "grammar": [],
    "n": [1],
    "logprobs": [],
    "top_logprobs": [],
    "logit_bias": [],
    "modalities": [["text"]],
    "audio": [],
}
_Tokens = Annotated[int, Field(ge=1)]


class _Fields(BaseModel):
    model_config = ConfigDict(extra="allow", strict=True)


class _Part(_Fields):
    type: str
    text: str = ""


class _Message(_Fields):
    role: str
    content: str | list[_Part] | None = None


class _StreamOptions(_Fields):
    include_usage: bool | None = None


class _RoseOptions(BaseModel, extra="forbid"):
    choices: list[str] | None = None
    answer_type: str | None = None


class Chat(_Fields):
    messages: list[_Message]
    model: str | None = None
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    max_tokens: _Tokens | None = None
    max_completion_tokens: _Tokens | None = None
    seed: Annotated[int, Field(ge=-(2**63), lt=2**63)] | None = None
    stop: str | list[str] | None = None
    user: str | None = None
    safety_identifier: str | None = None
    rose: _RoseOptions | None = None

    def caller(self) -> str:
        """The newer field wins, since clients also put a shared cache key in the older."""
        name = self.safety_identifier or self.user or ""
        try:
            owner_for(name)
        except ValueError as error:
            raise RefusalError(400, "invalid_value", str(error), "user") from None
        return name if name.strip() else ""

    def question(self, answer_type: str | None) -> Question:
        turns = [message for message in self.messages if not _is_system(message)]
        if [message.role for message in turns] != ["user"]:
            raise _unsupported(
                "messages",
                "rose answers one question at a time: send one user message, with or without "
                "system messages, and no earlier turns",
            )
        own = self.rose or _RoseOptions()
        try:
            return checked_question(_text(turns[0]), own.choices, own.answer_type or answer_type)
        except ValueError as error:
            raise RefusalError(400, "invalid_value", str(error), "messages") from None

    def applied_to(self, reasoner: Rose) -> Rose:
        own = reasoner.settings
        system = [own["instructions"], *(_text(m) for m in self.messages if _is_system(m))]
        limits = filter(None, [own["max_tokens"], self.max_tokens, self.max_completion_tokens])
        try:
            return reasoner.using(
                instructions="\n\n".join(filter(None, system)),
                max_tokens=min(limits),
                seed=own["seed"] if self.seed is None else self.seed,
            )
        except ValueError as error:
            raise RefusalError(
                400, "invalid_value", f"system message: {error}", "messages"
            ) from None

    def stops(self) -> list[str]:
        return list(filter(None, [self.stop] if isinstance(self.stop, str) else self.stop or []))

    def ignored(self) -> list[str]:
        """Such as the temperature: the vote needs the server's own."""
        return [name for name in self.others() if name not in _UNSUPPORTED]

    def others(self) -> dict[str, Any]:
        return {name: v for name, v in (self.model_extra or {}).items() if v is not None}


def read_chat(body: bytes) -> Chat:
    try:
        chat = Chat.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        message = f"{place or 'the body'}: {first['msg']}"
        raise RefusalError(400, "invalid_value", message, place or None) from None
    for name, value in chat.others().items():
        is_harmless = name not in _UNSUPPORTED or not value or value in _UNSUPPORTED[name]
        if not is_harmless or name == "web_search_options":  # which is on even when empty
            raise _unsupported(name, f"rose cannot honour {name}: it gives one reply, in text")
    return chat


def _is_system(message: _Message) -> bool:
    return message.role in ("system", "developer")


def _text(message: _Message) -> str:
    if not isinstance(message.content, list):
        return message.content or ""
    for part in message.content:
        if part.type != "text":
            raise _unsupported("messages", f"rose reads only text, not {part.type[:40]}")
    return "\n".join(part.text for part in message.content)


def _unsupported(param: str, message: str) -> RefusalError:
    return RefusalError(400, "unsupported_parameter", message, param)

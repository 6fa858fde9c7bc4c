"""Reads a record that holds a chat, as fine-tuning files and batches of requests do."""

from __future__ import annotations

from typing import Any

_COLUMNS = ("messages", "conversations", "conversation", "input", "prompt", "body")
_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "developer": "system"}

Turn = tuple[str, str]


def chat_in(fields: dict[str, Any]) -> tuple[str, list[Turn]] | None:
    """Returns the column that holds a chat, and its turns as roles and texts."""
    for column in (column for column in fields if column.lower() in _COLUMNS):
        value = fields[column]
        value = value.get("messages", value.get("input")) if isinstance(value, dict) else value
        if isinstance(value, list) and value and all(map(_is_message, value)):
            return column, list(map(_turn, value))
    return None


def question_of(turns: list[Turn]) -> str:
    """Joins the turns up to the user's last. The rest is the answer, which no prompt may hold."""
    last = max((place for place, (role, _) in enumerate(turns) if role == "user"), default=None)
    if last is None:
        raise ValueError("its chat has no user's turn")
    is_one_turn = all(role == "system" for role, _ in turns[:last])
    return "\n\n".join(
        text if is_one_turn or role == "system" else f"{role.capitalize()}: {text}"
        for role, text in turns[: last + 1]
        if text.strip()
    )


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("role", value.get("from")), str)


def _turn(message: dict[str, Any]) -> Turn:
    role = str(message.get("role", message.get("from"))).strip().lower()
    content = message.get("content", message.get("value")) or ""
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("its chat holds something other than text, such as an image")
    return _ROLES.get(role, role), "\n".join(map(str, texts))

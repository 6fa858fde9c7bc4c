"""Lays a chat out as text, by a model's own template."""

from __future__ import annotations

import ctypes
import datetime
import itertools
from typing import Any

import jinja2
import llama_cpp
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from rose._errors import ModelError
from rose._models.base import without_system

Turns = list[dict[str, str]]

_THINKING, _CHANNEL = "<think>", "<|channel|>"
_FIXED_DAY = datetime.date(2026, 1, 1)
_QUESTION, _INSTRUCTIONS = "Where is the question", "Here are the instructions"


def opens_thinking(prompt: str) -> bool:
    """Some templates write the opening tag themselves, so a reply has none."""
    return prompt.rstrip().endswith(_THINKING)


class _Formatter(Jinja2ChatFormatter):
    @staticmethod
    def strftime_now(f: str) -> str:
        """Today's date would change the prompt at midnight, and with it a seed's paths."""
        return _FIXED_DAY.strftime(f)


class ChatTemplate:
    """Renders chats by a model's template. One that would lose the question is refused."""

    def __init__(self, source: str, bos: str, eos: str) -> None:
        self._source = source
        self.can_think = any(word in source for word in ("enable_thinking", _THINKING, _CHANNEL))
        is_jinja = "{{" in source or "{%" in source
        try:
            self._jinja = _Formatter(source, eos_token=eos, bos_token=bos) if is_jinja else None
        except jinja2.TemplateError as error:
            raise ModelError(f"the model's chat template is broken: {error}") from error
        asked = [{"role": "user", "content": _QUESTION}]
        if _QUESTION not in self._rendered(asked, False):
            raise ModelError("the model's chat template leaves the question out of the prompt")
        try:
            told = self._rendered([{"role": "system", "content": _INSTRUCTIONS}, *asked], False)
        except ModelError:
            told = ""
        self._has_system_role = _INSTRUCTIONS in told and _QUESTION in told

    def layout(self, turns: Turns, thinks: bool) -> str:
        """Renders the turns up to the model's thinking if it `thinks`, and else up to its reply."""
        text = self._rendered(turns if self._has_system_role else without_system(turns), thinks)
        if thinks:
            return text
        if _CHANNEL in self._source and text.endswith("<|start|>assistant"):
            return f"{text}{_CHANNEL}final<|message|>"
        return f"{text}\n</think>\n\n" if opens_thinking(text) else text

    def _rendered(self, turns: Any, thinks: bool) -> str:
        if self._jinja is None:
            return _by_name(self._source, turns)
        switch: Any = {"enable_thinking": thinks}
        try:
            return str(self._jinja(messages=turns, **switch).prompt)
        except (jinja2.TemplateError, TypeError, ValueError) as error:
            raise ModelError(f"the model's chat template refused the prompt: {error}") from error


def _by_name(name: str, turns: Turns) -> str:
    """A template may be only the name of one that llama.cpp has built in."""
    pairs = [(t["role"].encode(), t["content"].replace("\0", " ").encode()) for t in turns]
    chat = (llama_cpp.llama_chat_message * len(pairs))(
        *itertools.starmap(llama_cpp.llama_chat_message, pairs)
    )

    def apply(room: int) -> tuple[int, bytes]:
        text = ctypes.create_string_buffer(room)
        size = llama_cpp.llama_chat_apply_template(
            name.strip().encode(), chat, len(pairs), True, text, room
        )
        return size, text.raw

    if (size := apply(1)[0]) < 0:
        raise ModelError(
            f"the model's chat template is {name[:60]!r}, which llama.cpp does not know"
        )
    return apply(size + 1)[1][:size].decode(errors="replace")

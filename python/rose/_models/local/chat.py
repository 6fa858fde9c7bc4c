"""Turns a prompt into tokens through the model's own chat template."""

from __future__ import annotations

import datetime
import re
from dataclasses import replace
from typing import Any, NamedTuple

import jinja2
import llama_cpp
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from rose._errors import ModelError, UnsupportedSettingError
from rose._models.base import Request
from rose._models.local.weights import Weights

# A Unicode noncharacter. The text on its two sides is tokenised apart.
_SEAM = "\ufdd0"
_THINKING = "<think>"
_FIXED_DAY = datetime.date(2026, 1, 1)


class Rendered(NamedTuple):
    text: str
    tokens: list[int]
    stable: int
    """How many of the first tokens any prompt with these instructions has."""


def opens_thinking(prompt: str) -> bool:
    """Some templates write the opening tag themselves, so a reply has none."""
    return prompt.rstrip().endswith(_THINKING)


class _Formatter(Jinja2ChatFormatter):
    @staticmethod
    def strftime_now(f: str) -> str:
        """Today's date would change the prompt at midnight, and with it a seed's paths."""
        return _FIXED_DAY.strftime(f)


class ChatFormat:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._last_bare: tuple[str, list[int]] = ("", [])
        vocab = weights.vocab
        bos = llama_cpp.llama_vocab_bos(vocab)
        self._start = [bos] if bos >= 0 and llama_cpp.llama_vocab_get_add_bos(vocab) else []
        controls = [
            re.escape(spelling)
            for token in range(weights.vocabulary_size)
            if llama_cpp.llama_vocab_is_control(vocab, token)
            and (spelling := weights.spelling(token))
        ]
        self._control = re.compile("|".join(controls) or "(?!)")
        template = llama_cpp.llama_model_chat_template(weights.handle, None)
        self._can_think = any(
            word in (template or b"") for word in (b"enable_thinking", b"<think>")
        )
        try:
            self._formatter = template and _Formatter(
                template.decode(errors="replace"),
                eos_token=weights.spelling(llama_cpp.llama_vocab_eos(vocab)),
                bos_token=weights.spelling(bos),
            )
        except jinja2.TemplateError as error:
            raise ModelError(f"the model's chat template is broken: {error}") from error

    def check(self, thinking: bool | None) -> None:
        if thinking and not self._can_think:
            raise UnsupportedSettingError(
                "the model cannot honour thinking=True: its chat template has no thinking"
            )

    def render(self, request: Request) -> Rendered:
        text = self._layout(request)
        tokens, stable = self._prompt_tokens(text), 0
        if request.prompt.system:
            bare = replace(request.prompt, examples=(), history=(), question="")
            bare_text = self._layout(replace(request, prompt=bare, follow_up=None))
            if self._last_bare[0] != bare_text:
                self._last_bare = bare_text, self._prompt_tokens(bare_text)
            # Less the last few, which depend on how the first question begins.
            pairs = enumerate(zip(tokens, self._last_bare[1], strict=False))
            stable = max(next((n for n, (a, b) in pairs if a != b), 0) - 2, 0)
        return Rendered(text.replace(_SEAM, ""), tokens, stable)

    def tokens_of(self, text: str) -> tuple[int, ...]:
        return tuple(self._tokens(self._as_text(text)))

    def _prompt_tokens(self, text: str) -> list[int]:
        tokens = self._tokens(text)
        return tokens if tokens[:1] == self._start else self._start + tokens

    def _tokens(self, text: str) -> list[int]:
        return [token for part in text.split(_SEAM) for token in self._weights.tokenize(part)]

    def _layout(self, request: Request) -> str:
        self.check(thinking := request.sampling.thinking)
        if not self._formatter:  # a base model
            return self._as_text(request.text())
        turns: Any = [
            {**turn, "content": self._as_text(turn["content"])} for turn in request.prompt.turns()
        ]
        # A follow-up goes on from a reply, so any thinking is over.
        thinks = bool(thinking) and request.follow_up is None
        switch: Any = {"enable_thinking": thinks}
        try:
            text = str(self._formatter(messages=turns, **switch).prompt)
        except (jinja2.TemplateError, ValueError) as error:
            raise ModelError(f"the model's chat template refused the prompt: {error}") from error
        if thinks:  # words put in its mouth would take the place of its thinking
            return text
        return text + "\n</think>\n\n" * opens_thinking(text) + self._as_text(request.opening())

    def _as_text(self, text: str) -> str:
        """Keep a `<|im_end|>` that a user typed from becoming the control token."""
        return self._control.sub(lambda found: found[0][0] + _SEAM + found[0][1:], text)

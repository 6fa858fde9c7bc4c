"""Turns a prompt into tokens through the model's own chat template."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import NamedTuple

import llama_cpp

from rose._errors import UnsupportedSettingError
from rose._models.base import Request
from rose._models.local.templates import ChatTemplate
from rose._models.local.weights import Weights

# A Unicode noncharacter. The text on its two sides is tokenised apart.
_SEAM = "\ufdd0"


class Rendered(NamedTuple):
    text: str
    tokens: list[int]
    stable: int
    """How many first tokens any prompt with these instructions, or the template's own, has."""
    lead: int
    """The same for any that also has this first example."""


class ChatFormat:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._last_bare: dict[int, tuple[str, list[int]]] = {}  # by its number of examples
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
        source = llama_cpp.llama_model_chat_template(weights.handle, None)
        ends = weights.spelling(bos), weights.spelling(llama_cpp.llama_vocab_eos(vocab))
        self._template = ChatTemplate(source.decode(errors="replace"), *ends) if source else None

    def check(self, thinking: bool | None) -> None:
        if thinking and not (self._template and self._template.can_think):
            raise UnsupportedSettingError(
                "the model cannot honour thinking=True: its chat template has no thinking"
            )

    def render(self, request: Request) -> Rendered:
        text = self._layout(request)
        tokens = self._prompt_tokens(text)
        stable = self._shared(request, tokens, examples=0)
        lead = self._shared(request, tokens, examples=1) if request.prompt.examples else stable
        return Rendered(text.replace(_SEAM, ""), tokens, stable, lead)

    def tokens_of(self, text: str) -> tuple[int, ...]:
        return tuple(self._tokens(self._as_text(text)))

    def _shared(self, request: Request, tokens: list[int], examples: int) -> int:
        bare = replace(request.prompt, examples=request.prompt.examples[:examples])
        bare = replace(bare, history=(), question="")
        text = self._layout(replace(request, prompt=bare, follow_up=None))
        if examples not in self._last_bare or self._last_bare[examples][0] != text:
            self._last_bare[examples] = text, self._prompt_tokens(text)
        pairs = enumerate(zip(tokens, self._last_bare[examples][1], strict=False))
        # Less the last few, which depend on how the next question begins.
        return max(next((n for n, (a, b) in pairs if a != b), 0) - 2, 0)

    def _prompt_tokens(self, text: str) -> list[int]:
        tokens = self._tokens(text)
        return tokens if tokens[:1] == self._start else self._start + tokens

    def _tokens(self, text: str) -> list[int]:
        return [token for part in text.split(_SEAM) for token in self._weights.tokenize(part)]

    def _layout(self, request: Request) -> str:
        self.check(thinking := request.sampling.thinking)
        if self._template is None:  # a base model
            return self._as_text(request.text())
        turns = [
            {**turn, "content": self._as_text(turn["content"])} for turn in request.prompt.turns()
        ]
        # A follow-up goes on from a reply, so any thinking is over.
        thinks = bool(thinking) and request.follow_up is None
        # Words put in its mouth would take the place of its thinking.
        opening = "" if thinks else self._as_text(request.opening())
        return self._template.layout(turns, thinks) + opening

    def _as_text(self, text: str) -> str:
        """Keep a `<|im_end|>` that a user typed from becoming the control token."""
        return self._control.sub(lambda found: found[0][0] + _SEAM + found[0][1:], text)

"""Samples paths from a server's `/chat/completions`."""

from __future__ import annotations

import threading
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from rose._background import in_background
from rose._checks import whole_number
from rose._errors import ModelError, PromptTooLongError
from rose._models.api.client import Client, Json, ServerError
from rose._models.api.dialect import HONOURED, NOT_STANDARD, Dialect, fields_of, is_overflow
from rose._models.api.truncation import Messages, TruncationCheck, tokens_read
from rose._models.base import TRIGGER, Completion, Model, Request, Samples, Usage, estimate_usage
from rose._models.copies import count_independent
from rose._models.quoting import without_controls
from rose._models.sampling import Sampling

_POLL_SECONDS = 0.05
_MOST_UNFINISHED = 256


@dataclass
class _Haul:
    """The paths that one request has been paid for so far."""

    next_seed: int | None
    completions: list[Completion] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    prompt_tokens: int | None = None
    """What the server last said that it read."""


class OpenAIModel(Model):
    """A model behind an OpenAI-compatible server: OpenAI, llama-server, vLLM or Ollama.

    Args:
        name: The model's name on the server.
        base_url: Such as `"http://localhost:8080/v1"`. By default `OPENAI_BASE_URL`, or OpenAI.
        api_key: By default `OPENAI_API_KEY`.
        chat_turns: Send each demonstration as a user turn and an assistant turn, not all in one
            message. Small models follow them better that way.
        concurrency: The most requests in flight for one question.
        timeout: Seconds to wait for one request.
        max_retries: Further tries after a rate limit, a time-out or a server error.
    """

    def __init__(
        self,
        name: str,
        base_url: str | None = None,
        *,
        api_key: str | None = None,
        chat_turns: bool = False,
        concurrency: int = 20,
        timeout: float = 600,
        max_retries: int = 4,
    ) -> None:
        if not (isinstance(name, str) and name):
            raise ValueError(f"name must be the model's name on the server, not {name!r}")
        self.name = name
        self.settings = {"served": True, "chat_turns": bool(chat_turns)}
        self._chat_turns = chat_turns
        self._concurrency = whole_number("concurrency", concurrency, most=256)
        self.client = Client(base_url, api_key, timeout, max_retries)
        self._dialect = Dialect().without(*NOT_STANDARD if self.client.is_openai else ())
        self.origin, self._truncation, self._gave_copies = (
            self.client.address,
            TruncationCheck(),
            False,
        )
        self._needs_seeds = False
        """A seed of our own overrides a server's fixed one, and passes a cache."""
        self._unfinished: dict[Request, _Haul] = {}
        self._lock = threading.Lock()

    def check(self, sampling: Sampling) -> None:
        sampling.refuse_all_but(HONOURED, "a server")

    def may_copy(self, sampling: Sampling) -> bool:
        return True

    def sample(self, request: Request) -> Samples:
        messages = self._messages(request)
        with self._lock:
            haul = self._unfinished.pop(request, None) or _Haul(
                request.first_seed(self._needs_seeds)
            )
        try:
            self._try_prompt(request, messages)
            if self._gave_copies and request.paths > 2:  # two show whether it still does
                self._fill(haul, replace(request, paths=2), messages)
            self._fill(haul, request, messages)
        except PromptTooLongError as error:
            error.paid = haul.usage.prompt_tokens, haul.usage.completion_tokens
            raise
        except BaseException:
            self._keep(request, haul)
            raise
        self._dialect.warn_of_losses(request.sampling.temperature)
        return Samples(tuple(haul.completions), _transcript(messages), haul.usage)

    def close(self) -> None:
        self.client.close()

    def _messages(self, request: Request) -> Messages:
        prompt = request.prompt
        messages = prompt.turns() if self._chat_turns else prompt.one_turn()
        if self._chat_turns and prompt.opening not in (
            TRIGGER,
            "",
        ):  # here the opening is the method
            messages[-1]["content"] += f"\n{prompt.opening}"
        if request.follow_up:
            messages.append({"role": "assistant", "content": request.follow_up.path})
            messages.append({"role": "user", "content": request.follow_up.cue})
        return [m | {"content": without_controls(m["content"])} for m in messages]

    def _fill(self, haul: _Haul, request: Request, messages: Messages) -> None:
        """Once the server only repeats itself, its further copies are not paid for."""
        while (had := len(haul.completions)) < request.paths:
            if had > 1 and count_independent([path.text for path in haul.completions]) == 1:
                haul.completions = haul.completions[:1] * request.paths
                return
            self._top_up(haul, request, messages)
            if not had:
                self._refuse_if_cut(haul, request, messages)
            if len(texts := [path.text for path in haul.completions]) > 1:
                self._gave_copies = count_independent(texts) == 1
                self._needs_seeds |= count_independent(texts) < len(texts)

    def _refuse_if_cut(self, haul: _Haul, request: Request, messages: Messages) -> None:
        def count(longer: Messages) -> int | None:
            read = tokens_read(self._ask_for_one_token(request, longer))
            haul.usage += Usage(read or 0, 1)
            return read

        self._truncation.refuse_if_cut(messages, haul.prompt_tokens, count)

    def _ask_for_one_token(self, request: Request, messages: Messages) -> Json:
        fields, needed = fields_of(request)
        body = {"model": self.name, "messages": messages, "n": 1, **fields, "max_tokens": 1}
        return self._negotiate(body, needed)[0]

    def _try_prompt(self, request: Request, messages: Messages) -> None:
        """llama-server aborts if a prompt overflows with `n` above 1, so ask for one token first.

        It caches the prompt, which is therefore still read only once.
        """

        def ask_for_one_token() -> None:
            if self.client.is_llama_server():
                self._ask_for_one_token(request, messages)

        if request.paths > 1 and not request.drawn:
            trial = in_background(ask_for_one_token)
            _wait_until([trial], 0, request)
            trial.result()

    def _top_up(self, haul: _Haul, request: Request, messages: Messages) -> None:
        """Ask once for every missing path. A failure raises only if no path at all arrived."""
        had, width = len(haul.completions), self._dialect.most_choices
        fields, needed = fields_of(request)
        wanted: Json = {"model": self.name, "messages": messages, **fields}
        sent: list[Future[tuple[list[Completion], Usage, int | None]]] = []
        try:
            for first in range(had, request.paths, width):
                _wait_until(sent, self._concurrency - 1, request)
                if any(future.done() and future.exception() for future in sent):
                    break
                count = min(width, request.paths - first)
                body = {**wanted, "n": count, "seed": haul.next_seed}
                sent.append(in_background(partial(self._complete, body, needed)))
                if haul.next_seed is not None:  # servers give choice i the seed + i
                    haul.next_seed += count
            _wait_until(sent, 0, request)
        finally:
            for future in sent:
                if future.done() and not future.exception():
                    completions, usage, haul.prompt_tokens = future.result()
                    haul.completions += completions
                    haul.usage += usage
        errors = [error for future in sent if (error := future.exception())]
        if errors and len(haul.completions) == had:
            raise errors[0]

    def _complete(
        self, wanted: Json, needed: dict[str, str]
    ) -> tuple[list[Completion], Usage, int | None]:
        reply, body, dialect = self._negotiate(wanted, needed)
        asked = body.get("n", 1)
        try:
            choices = reply["choices"][:asked]
            thought = [_has_thought(choice["message"]) for choice in choices]
            completions = [_completion(choice) for choice in choices]
            usage = _usage(reply, body, completions)
        except (AttributeError, KeyError, TypeError):
            raise self.client.nonsense(reply) from None
        if not completions:
            raise self.client.nonsense(reply)
        if len(completions) < asked:
            dialect = dialect.at_most(len(completions))
        if any(thought):  # a stop sequence would also end the thinking, before any answer
            dialect = dialect.without("stop")
        with self._lock:
            self._dialect = self._dialect.merged(dialect)
        if "stop" in body:
            pairs = zip(completions, thought, strict=True)
            completions = [c for c, thinks in pairs if c.text or c.cut_off or not thinks]
        return completions, usage, tokens_read(reply)

    def _negotiate(self, wanted: Json, needed: dict[str, str]) -> tuple[Json, Json, Dialect]:
        """Send less and less of `wanted` until the server takes it."""
        dialect = self._dialect
        while True:
            body = dialect.body(wanted, needed)
            try:
                return self.client.post("/chat/completions", body), body, dialect
            except ServerError as error:
                if is_overflow(error):
                    raise PromptTooLongError(f"the prompt is too long: {error}") from None
                if (plainer := dialect.after(error, body, needed)) is None:
                    raise ModelError(str(error)) from None
                dialect = plainer

    def _keep(self, request: Request, haul: _Haul) -> None:
        """So that asking again pays only for the paths that are missing."""
        with self._lock:
            if haul.completions:
                self._unfinished[request] = haul
            if len(self._unfinished) > _MOST_UNFINISHED:
                del self._unfinished[next(iter(self._unfinished))]


def _wait_until(futures: list[Future[Any]], most_running: int, request: Request) -> None:
    request.raise_if_abandoned()
    while len(running := [future for future in futures if not future.done()]) > most_running:
        wait(running, _POLL_SECONDS, FIRST_COMPLETED)
        request.raise_if_abandoned()


def _has_thought(message: Json) -> bool:
    return bool(message.get("reasoning_content") or message.get("reasoning"))


def _completion(choice: Json) -> Completion:
    content = choice["message"].get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    if not isinstance(content, str):
        raise TypeError
    return Completion(content, cut_off=choice.get("finish_reason") in ("length", "content_filter"))


def _usage(reply: Json, body: Json, completions: list[Completion]) -> Usage:
    counts = reply.get("usage") or {}
    prompt, completion = counts.get("prompt_tokens"), counts.get("completion_tokens")
    if isinstance(prompt, int) and isinstance(completion, int) and prompt + completion > 0:
        return Usage(prompt, completion)
    return estimate_usage(_transcript(body["messages"]), "".join(c.text for c in completions))


def _transcript(messages: Messages) -> str:
    if len(messages) == 1:
        return messages[0]["content"]
    return "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in messages)

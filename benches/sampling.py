"""Twenty paths from rose, from twenty calls of `Llama`, and from llama-server."""

from __future__ import annotations

import subprocess
import time
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

import llama_cpp
import openai

from benches.page import hardware, publish, table
from benches.prompts import MAX_TOKENS, PATHS, request_of
from rose import LocalModel
from rose._models.base import NEXT_QUESTION, Request
from rose._models.local.chat import ChatFormat
from rose._models.local.files import find_gguf
from rose._models.local.model import DEFAULT_MODEL, _default_threads
from rose._models.local.weights import Weights
from support.real import LLAMA_SERVER, llama_server

_LENGTHS = (800, 1800)
_QUESTIONS = 2
_NEUTRAL = {"top_k": 0, "min_p": 0.0, "repeat_penalty": 1.0}


@dataclass(frozen=True)
class Tally:
    tokens: int = 0
    seconds: float = 0
    decoding: float = 0
    prefilling: float = 0

    def __add__(self, other: Tally) -> Tally:
        return Tally(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def rate(self) -> float:
        return self.tokens / self.seconds


def run(_: Path) -> None:
    gguf = find_gguf(DEFAULT_MODEL, None)
    chat = ChatFormat(Weights(gguf))
    rows = []
    for length in _LENGTHS:
        ours = calls = server = Tally()
        # Contenders take turns, so that a slow spell of the machine falls on them all.
        for seed in range(_QUESTIONS):
            request = request_of(length, seed, chat)
            prompt = chat.render(request)[1]
            ours += time_rose(gguf, request)
            server += time_server(gguf, prompt, seed)
            calls += time_calls(gguf, prompt, seed)
            print(f"{len(prompt)} tokens:", ours, server, calls, sep="\n  ", flush=True)
        rows.append(_row(length, ours, calls, server))
    header = ["prompt", "tokens a path", "rose, tokens/s", "20 calls of `Llama`", "llama-server"]
    build = subprocess.getoutput(f"'{LLAMA_SERVER}' --version").split("version: ")[1].split("\n")[0]
    publish(
        "performance.md",
        "sampling",
        table([*header, "reading the prompt", "outside `llama_decode`"], rows),
        f"{_QUESTIONS} questions a row. {hardware('llama-cpp-python')} llama-server is {build}.",
    )


def time_rose(gguf: Path, request: Request) -> Tally:
    decode, prefills, steps = llama_cpp.llama_decode, [], []

    def timed(context: llama_cpp.llama_context_p, batch: llama_cpp.llama_batch) -> int:
        start = time.perf_counter()
        status = decode(context, batch)
        llama_cpp.llama_synchronize(context)  # a GPU returns before it is done
        (steps if batch.seq_id[0][0] else prefills).append(time.perf_counter() - start)
        return status

    with closing(LocalModel(gguf)) as model:
        model.sample(replace(request, prompt=replace(request.prompt, examples=()), max_tokens=2))
        with mock.patch.object(llama_cpp, "llama_decode", timed):
            start = time.perf_counter()
            tokens = model.sample(request).usage.completion_tokens
            return Tally(tokens, time.perf_counter() - start, sum(steps + prefills), sum(prefills))


def time_calls(gguf: Path, prompt: list[int], seed: int) -> Tally:
    """`Llama` keeps the last call's cache, so it reads the prompt only once."""
    threads = _default_threads()
    settings = {"n_threads": threads, "n_threads_batch": threads, "n_gpu_layers": -1}
    model = llama_cpp.Llama(str(gguf), n_ctx=len(prompt) + MAX_TOKENS, verbose=False, **settings)
    with closing(model):
        model.create_completion("Hello", max_tokens=2)
        start, tokens = time.perf_counter(), 0
        for path in range(PATHS):
            reply = model.create_completion(
                prompt, seed=seed * PATHS + path, **_sampling(), **_NEUTRAL
            )
            # It does not count the token that ends a path, as the other two do.
            ended = reply["choices"][0]["finish_reason"] == "stop"
            tokens += reply["usage"]["completion_tokens"] + ended
        return Tally(tokens, time.perf_counter() - start)


def time_server(gguf: Path, prompt: list[int], seed: int, attention: str = "off") -> Tally:
    cells = len(prompt) + PATHS * MAX_TOKENS
    flags = ["-np", PATHS, "-c", cells, "--kv-unified", "-fa", attention, "-t", _default_threads()]
    with llama_server(gguf, *flags) as url, openai.OpenAI(base_url=url, api_key="none") as client:
        client.completions.create(model="any", prompt="Hello", max_tokens=2)
        start = time.perf_counter()
        # The native route gives each path's own count of tokens.
        paths = client.with_options(timeout=3600).post(
            url.removesuffix("/v1") + "/completion",
            body={"prompt": prompt, "n_cmpl": PATHS, "seed": seed, **_sampling(), **_NEUTRAL},
            cast_to=object,
        )
        seconds = time.perf_counter() - start
    if len({path["content"] for path in paths}) < 2 or len(paths) != PATHS:
        raise AssertionError("llama-server did not sample the paths independently")
    return Tally(sum(path["tokens_predicted"] for path in paths), seconds)


def _sampling() -> dict[str, object]:
    return {"temperature": 1.0, "top_p": 1.0, "max_tokens": MAX_TOKENS, "stop": [NEXT_QUESTION]}


def _row(length: int, ours: Tally, calls: Tally, server: Tally) -> list[str]:
    return [
        f"{length:,}",
        f"{ours.tokens / PATHS / _QUESTIONS:.0f}",
        f"{ours.rate:.1f}",
        *(f"{ours.rate / peer.rate:.2f}×" for peer in (calls, server)),
        f"{ours.prefilling / ours.seconds:.0%}",
        f"{1 - ours.decoding / ours.seconds:.1%}",
    ]

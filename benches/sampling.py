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

from benches.native import native_program, native_server
from benches.page import hardware, publish, table
from benches.prompts import MAX_TOKENS, PATHS, request_of
from benches.recorded import SMOLLM2
from rose import LocalModel, Sampling
from rose._models.base import Request
from rose._models.local.chat import ChatFormat
from rose._models.local.files import find_gguf
from rose._models.local.model import _default_threads
from rose._models.local.weights import Weights

_LENGTHS = (800, 1800)
_NEUTRAL = {"top_k": 0, "min_p": 0.0, "repeat_penalty": 1.0}


@dataclass(frozen=True)
class Tally:
    tokens: int
    seconds: float
    decoding: float = 0
    prefilling: float = 0

    @property
    def rate(self) -> float:
        return self.tokens / self.seconds


def run(_: Path) -> None:
    build = _version(native_program())
    gguf = find_gguf(SMOLLM2, None)
    chat = ChatFormat(Weights(gguf))
    rows = []
    for length in _LENGTHS:
        request = request_of(length, 0, chat)
        prompt = chat.render(request)[1]
        calls = time_calls(gguf, prompt)
        ours = time_rose(gguf, request)
        peers = [calls, time_server(gguf, prompt)]
        print(f"{len(prompt)} tokens:", ours, *peers, sep="\n  ", flush=True)
        rows.append(_row(length, ours, peers))
    header = ["prompt", "tokens a path", "rose, tokens/s", "20 calls of `Llama`", "llama-server"]
    publish(
        "performance.md",
        "sampling",
        table([*header, "reading the prompt", "outside `llama_decode`"], rows),
        f"One question a row. {hardware('llama-cpp-python')} The server is {build}.",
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
        bare = replace(request.prompt, examples=())
        model.sample(replace(request, prompt=bare, sampling=Sampling(max_tokens=2)))
        with mock.patch.object(llama_cpp, "llama_decode", timed):
            start = time.perf_counter()
            tokens = model.sample(request).usage.completion_tokens
            return Tally(tokens, time.perf_counter() - start, sum(steps + prefills), sum(prefills))


def time_calls(gguf: Path, prompt: list[int]) -> Tally:
    """`Llama` keeps the last call's cache, so it reads the prompt only once."""
    threads = _default_threads()
    settings = {"n_threads": threads, "n_threads_batch": threads, "n_gpu_layers": -1}
    model = llama_cpp.Llama(str(gguf), n_ctx=len(prompt) + MAX_TOKENS, verbose=False, **settings)
    with closing(model):
        model.create_completion("Hello", max_tokens=2)
        start, tokens = time.perf_counter(), 0
        for path in range(PATHS):
            reply = model.create_completion(prompt, seed=path, **_sampling(), **_NEUTRAL)
            # It does not count the token that ends a path, as the other two do.
            ended = reply["choices"][0]["finish_reason"] == "stop"
            tokens += reply["usage"]["completion_tokens"] + ended
        return Tally(tokens, time.perf_counter() - start)


def time_server(gguf: Path, prompt: list[int]) -> Tally:
    with (
        native_server(gguf, PATHS, len(prompt) + PATHS * MAX_TOKENS) as url,
        openai.OpenAI(base_url=url, api_key="none", timeout=3600) as client,
    ):
        route = url.removesuffix("/v1") + "/completion"  # gives each path's own count of tokens
        client.post(route, body={"prompt": "Hello", "max_tokens": 2}, cast_to=object)
        body = {"prompt": prompt, "n_cmpl": PATHS, "seed": 0, **_sampling(), **_NEUTRAL}
        start = time.perf_counter()
        paths = client.post(route, body=body, cast_to=object)
        seconds = time.perf_counter() - start
    if len({path["generation_settings"]["seed"] for path in paths}) != PATHS:
        raise AssertionError("llama-server did not give each path its own seed")
    return Tally(sum(path["tokens_predicted"] for path in paths), seconds)


def _version(program: str) -> str:
    report = subprocess.run([program, "--version"], capture_output=True, text=True, check=True)
    return (report.stdout + report.stderr).split("version: ")[1].splitlines()[0]


def _sampling() -> dict[str, object]:
    return {"temperature": 1.0, "top_p": 1.0, "max_tokens": MAX_TOKENS, "stop": ["\nQ:"]}


def _row(length: int, ours: Tally, peers: list[Tally]) -> list[str]:
    return [
        f"{length:,}",
        f"{ours.tokens / PATHS:.0f}",
        f"{ours.rate:.1f}",
        *(f"{ours.rate / peer.rate:.2f}×" for peer in peers),
        f"{ours.prefilling / ours.seconds:.0%}",
        f"{1 - ours.decoding / ours.seconds:.1%}",
    ]

"""What each quantisation of a model costs in fidelity, and gains in speed."""

from __future__ import annotations

import time
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benches.page import ROOT, hardware, publish, table
from benches.prompts import PATHS, request_of
from benches.recorded import SMOLLM2
from rose._models.local.chat import ChatFormat
from rose._models.local.context import Context, Step, steps_of
from rose._models.local.files import find_gguf
from rose._models.local.model import _default_threads
from rose._models.local.weights import Weights

_TYPES = ("F16", "Q8_0", "Q4_K_M", "Q4_0")
_CHUNK, _PROMPT, _STEPS = 128, 800, 16


def run(_: Path) -> None:
    rows, exact = [], None
    for name in _TYPES:
        gguf = find_gguf(SMOLLM2, name)
        with closing(Weights(gguf)) as weights:
            reading, writing = _speeds(weights)
            found = _log_probabilities(weights)
        exact = found if exact is None else exact
        divergence = (np.exp(exact) * (exact - found)).sum(axis=1).mean()
        agreement = np.mean(exact.argmax(axis=1) == found.argmax(axis=1))
        size = gguf.stat().st_size / 1e9
        figures = f"{size:.1f} {reading:.0f} {writing:.0f} {divergence:.3f} {agreement:.0%}"
        rows.append([name, *figures.split()])
        print(rows[-1], flush=True)
    header = ["type", "GB", "prompt, tokens/s", "20 paths, tokens/s"]
    publish(
        "performance.md",
        "quantization",
        table([*header, "KL divergence from F16", "same likeliest token"], rows),
        f"Fidelity is over {len(found)} tokens of word problems. {hardware('llama-cpp-python')}",
    )


def _speeds(weights: Weights) -> tuple[float, float]:
    chat, paths = ChatFormat(weights), range(1, PATHS + 1)
    prompt = chat.render(request_of(_PROMPT, 0, chat))[1]
    with closing(Context(weights, 2048, PATHS + 1, _CHUNK, _default_threads())) as context:
        context.step(steps_of(prompt[:2], 0, 0))
        context.drop(0)
        start = time.perf_counter()
        for at in range(0, len(prompt), _CHUNK):
            context.step(steps_of(prompt[at : at + _CHUNK], at, 0))
        read = time.perf_counter()
        for path in paths:
            context.fork(0, path)
        for step in range(_STEPS):
            context.step([Step(prompt[step + path], len(prompt) + step, path) for path in paths])
        return len(prompt) / (read - start), PATHS * _STEPS / (time.perf_counter() - read)


def _log_probabilities(weights: Weights) -> NDArray[np.float64]:
    chat = ChatFormat(weights)
    questions = (ROOT / "examples" / "questions.txt").read_text(encoding="utf-8")
    texts = [weights.tokenize(questions), chat.render(request_of(_PROMPT, 1, chat))[1][:400]]
    logits = []
    for tokens in texts:
        with closing(Context(weights, len(tokens), 1, len(tokens), _default_threads())) as context:
            everywhere = context.step([Step(token, at, 0) for at, token in enumerate(tokens)])
            logits.append(everywhere.astype(np.float64))
    stacked = np.concatenate(logits)
    return stacked - np.logaddexp.reduce(stacked, axis=1, keepdims=True)

"""Checks a GPU build of llama.cpp against the CPU, on random weights, with no download."""

from __future__ import annotations

import argparse
import contextlib
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import rose
from rose._models.local.context import Context, Step
from rose._models.local.weights import Weights
from rose.parts import Prompt, Request
from support.tiny_models import tiny_gguf

_SCALE, _JOBS = 16, 8
_LABELS = ("card lost", "card late", "cash fee", "cash limit", "refund", "refused")
_INSTRUCTIONS = "Route each message to one team of the bank, and give no reason. " * 2
# Each back end rounds its activations to 8 bits in its own way.
_MOST_LOGIT_ERROR, _MOST_SCORE_ERROR = 0.05, 0.03


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/check-gpu", description=__doc__)
    parser.add_argument("--allow-cpu", action="store_true", help="Run even if there is no GPU.")
    allows_cpu = parser.parse_args().allow_cpu
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as models:
        file = tiny_gguf(Path(folder), "llama", _SCALE)
        gpu, cpu = (
            models.enter_context(contextlib.closing(rose.LocalModel(file, gpu_layers=layers)))
            for layers in (None, 0)
        )
        if gpu.device.startswith("CPU") and not allows_cpu:
            raise SystemExit("llama.cpp finds no GPU: see 'On a GPU' in docs/models.md")
        print(f"Comparing {gpu.device} with {cpu.device}.")
        ours, theirs = _logits(file, None, chunk=64), _logits(file, 0, chunk=1)
        logit_error = float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs))
        expected, _ = _scores(cpu, 1)
        _scores(gpu, _JOBS)  # it warms up, and makes room for several questions
        (alone, serial), (together, batched) = _scores(gpu, 1), _scores(gpu, _JOBS)
    score_error = float(np.abs(np.array([alone, together]) - expected).max())
    print(f"Logits differ by {logit_error:.2%} (at most {_MOST_LOGIT_ERROR:.0%} passes).")
    print(f"Label scores differ by {score_error:.4f} (at most {_MOST_SCORE_ERROR} passes).")
    print(f"A question takes {serial:.1f} ms alone, and {batched:.1f} ms among {_JOBS} at once.")
    if not (logit_error <= _MOST_LOGIT_ERROR and score_error <= _MOST_SCORE_ERROR):
        raise SystemExit("The two disagree: do not use this build.")
    print("The two agree.")


def _logits(file: Path, gpu_layers: int | None, chunk: int) -> np.ndarray:
    weights = Weights(file, gpu_layers)
    context = Context(weights, cells=256, sequences=1, chunk=chunk, threads=1)
    steps = [Step(token, at, 0) for at, token in enumerate(weights.tokenize(_INSTRUCTIONS)[:64])]
    logits = context.step(steps).copy()
    context.close()
    weights.close()
    return logits


def _scores(model: rose.LocalModel, jobs: int) -> tuple[np.ndarray, float]:
    """Gives each message's probabilities, and the milliseconds that a message took."""

    def scored(number: int) -> list[float]:
        prompt = Prompt((), f"Message {37 * number} is about my money.", system=_INSTRUCTIONS)
        samples = model.sample(Request(prompt, one_of=_LABELS, wants_probabilities=True))
        return [samples.probabilities[label] for label in _LABELS]

    start = time.perf_counter()
    with ThreadPoolExecutor(jobs) as threads:
        scores = np.array(list(threads.map(scored, range(4 * _JOBS))))
    return scores, 1000 * (time.perf_counter() - start) / len(scores)


if __name__ == "__main__":
    main()

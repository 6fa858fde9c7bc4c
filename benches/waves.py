"""The time that early stopping saves on the local model, where a small batch is less efficient."""

from __future__ import annotations

import contextlib
import time
from pathlib import Path

from benches.page import hardware, publish, table
from benches.recorded import own_votes
from rose import LocalModel, Result, Rose

_QUESTIONS = 5


def run(_: Path) -> None:
    questions = [vote.question for vote in own_votes("zero-shot-sc")[:_QUESTIONS]]
    with contextlib.closing(LocalModel()) as model:
        runs = {stop_at: _timed(model, questions, stop_at) for stop_at in (None, 0.95)}
    full_results, full_seconds = runs[None]
    rows = [
        [
            f"`stop_at={stop_at}`",
            ", ".join(str(len(result.paths)) for result in results),
            f"{sum(result.usage.completion_tokens for result in results):,}",
            sum(a.answer == b.answer for a, b in zip(results, full_results, strict=True)),
            f"{seconds:.0f}",
            f"{seconds / full_seconds:.0%}",
        ]
        for stop_at, (results, seconds) in runs.items()
    ]
    header = ["", "paths", "completion tokens", "same answer", "seconds", "of the full vote's time"]
    about = f"{len(questions)} AddSub questions, `zero-shot-sc` and the default model. "
    publish("cost.md", "waves", table(header, rows), about + hardware("llama-cpp-python"))


def _timed(
    model: LocalModel, questions: list[str], stop_at: float | None
) -> tuple[list[Result], float]:
    with Rose(model, method="zero-shot-sc", stop_at=stop_at, seed=1) as reasoner:
        start = time.perf_counter()
        results = [reasoner.ask(question, answer_type="number") for question in questions]
        return results, time.perf_counter() - start

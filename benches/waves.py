"""The time that `auto` saves on the local model, where a small batch is less efficient."""

from __future__ import annotations

import contextlib
import time
from pathlib import Path

from benches.page import hardware, publish, table
from benches.recorded import own_votes
from rose import LocalModel, Result, Rose

_QUESTIONS = 6


def run(_: Path) -> None:
    questions = [vote.question for vote in own_votes()[:_QUESTIONS]]
    with contextlib.closing(LocalModel()) as model:
        runs = {method: _timed(model, questions, method) for method in ("zero-shot-sc", "auto")}
    rows = [
        [
            f"`{method}`",
            ", ".join(str(len(result.paths)) for result in results),
            f"{sum(result.usage.total_tokens for result in results):,}",
            f"{seconds:.0f}",
            f"{seconds / runs['zero-shot-sc'][1]:.0%}",
        ]
        for method, (results, seconds) in runs.items()
    ]
    header = ["method", "paths", "tokens", "seconds", "of the full vote's time"]
    about = f"{len(questions)} AddSub questions, `paths=10` and the default model. "
    publish("cost.md", "waves", table(header, rows), about + hardware("llama-cpp-python"))


def _timed(model: LocalModel, questions: list[str], method: str) -> tuple[list[Result], float]:
    with Rose(model, method=method, paths=10, seed=1) as reasoner:
        start = time.perf_counter()
        results = [reasoner.ask(question, answer_type="number") for question in questions]
        return results, time.perf_counter() - start

"""Questions a second with several in flight, against a server with a fixed latency."""

from __future__ import annotations

import multiprocessing
import time
from pathlib import Path
from typing import Any

from benches.page import hardware, publish, table
from rose import OpenAIEmbedder, OpenAIModel, Rose
from support.mock_server import MockServer, honest

_QUESTIONS = 96
_LATENCY = 0.25


def run(_: Path) -> None:
    def slow(body: dict[str, Any]) -> Any:
        time.sleep(_LATENCY)
        return honest(body)

    server = MockServer()
    server.chat = slow
    # A real server does not compete with its client for the GIL.
    process = multiprocessing.get_context("fork").Process(target=server.serve_forever)
    process.start()
    try:
        _rate(server.url, jobs=16)  # the client imports much on its first requests
        rates = {jobs: _rate(server.url, jobs) for jobs in (1, 8, 16)}
    finally:
        process.kill()
        server.server_close()
    rows = [[jobs, f"{rate:.1f}", f"{rate / rates[1]:.1f}×"] for jobs, rate in rates.items()]
    publish(
        "performance.md",
        "jobs",
        table(["jobs", "questions a second", "against serial"], rows),
        f"{_QUESTIONS} questions of 20 paths; a mock on loopback takes {_LATENCY} s to answer. "
        + hardware("openai"),
    )


def _rate(url: str, jobs: int) -> float:
    with Rose(
        OpenAIModel("mock", url), embedder=OpenAIEmbedder("mock", url), method="rose"
    ) as reasoner:
        start = time.perf_counter()
        results = list(reasoner.stream((f"{n} + 1?" for n in range(_QUESTIONS)), jobs=jobs))
        return len(results) / (time.perf_counter() - start)

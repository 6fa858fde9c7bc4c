"""`rose serve` under load, and the latency that it adds to an instant mock upstream."""

from __future__ import annotations

import http.client
import json
import multiprocessing
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil

from benches.page import hardware, publish, table
from rose import Pool
from support.command import served_by, serving
from support.mock_server import MockServer

_CLIENTS, _LAPS, _LAP, _SERIAL, _PATHS = 64, 5, 2000, 500, 20


def run(_: Path) -> None:
    upstream = MockServer()
    process = multiprocessing.get_context("fork").Process(target=upstream.serve_forever)
    process.start()
    try:
        with tempfile.TemporaryDirectory() as folder:
            flags = [*served_by(upstream), "--paths", _PATHS, "--pool", f"{folder}/pool", "--share"]
            with serving(*flags) as server:
                rows = _load(_asker(server.url), psutil.Process(server.pid), f"{folder}/pool")
                direct, through = (
                    1000 * np.array([ask(f"{n} + 2?")[0] for n in range(_SERIAL)])
                    for ask in (_asker(upstream.url, n=_PATHS), _asker(server.url))
                )
    finally:
        process.kill()
        upstream.server_close()
    header = ["requests", "errors", "experiences", "memory, MB", "requests a second", "median, ms"]
    publish(
        "serving.md",
        "serving",
        table(header, rows),
        f"Then one client alone waits {np.median(through):.1f} ms at the median "
        f"({np.percentile(through, 99):.1f} at the 99th percentile), against "
        f"{np.median(direct):.1f} ms for the same {_PATHS} paths straight from the upstream. So "
        f"rose adds {np.median(through) - np.median(direct):.1f} ms, which covers the embedding "
        f"request, the selection, the vote and the commit. {hardware('fastapi', 'uvicorn')}",
    )


def _load(
    ask: Callable[[str], tuple[float, int]], server: psutil.Process, location: str
) -> list[list[object]]:
    rows, errors = [], 0
    with ThreadPoolExecutor(_CLIENTS) as clients, Pool(location) as pool:
        for done in range(_LAP, _LAPS * _LAP + 1, _LAP):
            start = time.perf_counter()
            replies = list(clients.map(ask, (f"{n} + 1?" for n in range(done - _LAP, done))))
            rate = _LAP / (time.perf_counter() - start)
            errors += sum(status != 200 for _, status in replies)
            wait = 1000 * np.median([seconds for seconds, _ in replies])
            figures = (server.memory_info().rss / 1e6, rate, wait)
            rows.append([f"{done:,}", errors, f"{len(pool):,}", *(f"{x:.0f}" for x in figures)])
    return rows


def _asker(url: str, **fields: int) -> Callable[[str], tuple[float, int]]:
    """Lighter than the `openai` client, which would take a core from the server."""
    own = threading.local()

    def ask(question: str) -> tuple[float, int]:
        if not hasattr(own, "connection"):
            own.connection = http.client.HTTPConnection(urlsplit(url).netloc)
        body = {"model": "any", "messages": [{"role": "user", "content": question}], **fields}
        start = time.perf_counter()
        own.connection.request("POST", "/v1/chat/completions", json.dumps(body).encode())
        with own.connection.getresponse() as response:
            response.read()
        return time.perf_counter() - start, response.status

    return ask

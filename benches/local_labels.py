"""Rows a minute on the default model, beside llama-server with a grammar."""

from __future__ import annotations

import contextlib
import json
import time
import urllib.request
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import rose
from benches.native import native_server
from benches.page import hardware, publish, table
from benches.sheet import Sheet
from rose._models.local.files import find_gguf
from rose._models.local.model import DEFAULT_MODEL

_ROWS, _JOBS, _ROUNDS = 48, 8, 2


def run(data: Path) -> None:
    sheet, gguf = Sheet.read(data), find_gguf(DEFAULT_MODEL, None)
    labels, messages = sorted(set(sheet.labels)), list(sheet.messages)
    with contextlib.ExitStack() as stack:
        job = stack.enter_context(rose.Rose(method="zero-shot", labels=labels))
        url = stack.enter_context(native_server(gguf, slots=1, cells=2048))
        before, after = job.ask("MESSAGE").prompt.split("MESSAGE")
        grammar = f"root ::= {' | '.join(map(json.dumps, labels))}"

        def served(ending: str) -> Callable[[str], object]:
            def ask(message: str) -> object:
                body = {"prompt": before + message + ending, "grammar": grammar, "temperature": 0}
                address = url.removesuffix("/v1") + "/completion"
                return json.load(urllib.request.urlopen(address, json.dumps(body).encode()))

            return ask

        contenders = {
            "llama-server, rose's prompt": (served(after), 1),
            "llama-server, without the words that lead into the label": (
                served(after.rpartition("\n")[0] + "\n"),
                1,
            ),
            "rose": (job.ask, 1),
            f"rose, `jobs={_JOBS}`": (job.ask, _JOBS),
        }
        seconds = dict.fromkeys(contenders, 0.0)
        for ask, jobs in contenders.values():  # each caches the instructions, and makes its room
            _seconds(ask, messages[-jobs:], jobs)
        for turn in range(_ROUNDS):
            for name, (ask, jobs) in contenders.items():
                seconds[name] += _seconds(ask, messages[turn:_ROWS:_ROUNDS], jobs)
    peer = next(iter(seconds.values()))
    rows = [[name, f"{60 * _ROWS / s:.0f}", f"{peer / s:.2f}×"] for name, s in seconds.items()]
    header = ["", "rows a minute", "against the first"]
    publish("performance.md", "local_labels", table(header, rows), hardware("llama-cpp-python"))


def _seconds(ask: Callable[[str], object], messages: Sequence[str], jobs: int) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(jobs) as threads:
        list(threads.map(ask, messages))
    return time.perf_counter() - start

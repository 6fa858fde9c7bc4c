"""A llama-server with the same kernels as rose. A packaged one is built for the oldest CPUs."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from pathlib import Path

from rose._models.local.model import _default_threads
from support.real import llama_server

VARIABLE = "NATIVE_LLAMA_SERVER"


def native_program() -> str:
    if not (program := os.getenv(VARIABLE)):
        raise SystemExit(f"set {VARIABLE} to a llama-server that was built for this CPU")
    return program


def native_server(gguf: Path, slots: int, cells: int) -> AbstractContextManager[str]:
    tuned = ["-fa", "off", "-ctk", "q8_0"]  # as rose is on a CPU, where both are faster
    flags = ["-np", slots, "-c", cells, "--kv-unified", *tuned, "-t", _default_threads()]
    return llama_server(gguf, *flags, program=native_program())

"""Reads what llama.cpp says about itself: its build, and the errors in its log."""

from __future__ import annotations

import functools
import os
import threading
from collections import deque

import llama_cpp

_ERROR_LEVEL = 4
_errors: deque[bytes] = deque(maxlen=8)
_info_lock = threading.Lock()
_has_gpu = threading.Event()


@llama_cpp.llama_log_callback  # type: ignore[untyped-decorator]
def _record(level: int, text: bytes, _user_data: object) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(text)
        if _has_gpu.is_set():  # CUDA logs a cause, and then aborts the process
            os.write(2, text)


@functools.cache
def start_quietly() -> None:
    llama_cpp.llama_log_set(_record, None)
    llama_cpp.llama_backend_init()
    if llama_cpp.llama_supports_gpu_offload():
        _has_gpu.set()


def system_info() -> str:
    with _info_lock:  # llama.cpp rewrites one static string for each call
        return str(llama_cpp.llama_print_system_info().decode())


def take_cause() -> str:
    """Returns the first error logged since the last call. Later ones only repeat that it failed."""
    cause = _errors[0].decode(errors="replace").strip() if _errors else "llama.cpp gave no cause"
    _errors.clear()
    return cause

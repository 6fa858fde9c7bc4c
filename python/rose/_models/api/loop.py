"""The event loop that carries all requests. Only there can one be cut off at any moment."""

from __future__ import annotations

import asyncio
import functools
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import CancelledError, wait
from typing import Any, TypeVar

from rose._errors import AbandonedError

Value = TypeVar("Value")

POLL_SECONDS = 0.05
_LOCK = threading.Lock()


def run(work: Coroutine[Any, Any, Value], *cancelled: threading.Event) -> Value:
    """Stops `work` as soon as one of `cancelled` is set, which closes its connection."""
    with _LOCK:
        loop = _loop_of(os.getpid())
    future = asyncio.run_coroutine_threadsafe(work, loop)
    try:
        while not wait([future], POLL_SECONDS).done:
            if any(event.is_set() for event in cancelled):
                raise CancelledError
        return future.result()
    except CancelledError:
        raise AbandonedError("the question was cancelled") from None
    finally:
        future.cancel()


@functools.cache
def _loop_of(process: int) -> asyncio.AbstractEventLoop:
    """A forked child has no thread of its parent's, so it gets a loop of its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="rose-requests", daemon=True).start()
    return loop

"""Runs an app until a signal, and for a stated time after it."""

from __future__ import annotations

import contextlib
import os
import socket
import threading
from types import FrameType

import uvicorn
from fastapi import FastAPI

_SECONDS_TO_CLOSE = 2


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # A thread that hangs in a model or an embedder cannot be stopped, and would be waited for.
        # Every change to a pool is committed at once, so ending here loses none.
        seconds = (self.config.timeout_graceful_shutdown or 0) + _SECONDS_TO_CLOSE
        last_resort = threading.Timer(seconds, os._exit, [0])
        last_resort.daemon = True
        last_resort.start()
        super().handle_exit(sig, frame)


def serve(app: FastAPI, listener: socket.socket, drain: int) -> None:
    # asyncio sets this only on sockets of its own making. Without it a reply can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # With no access log, since a client may put its key in a URL.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, timeout_graceful_shutdown=drain
    )
    with contextlib.suppress(KeyboardInterrupt):  # uvicorn raises it once it has finished
        _Server(config).run([listener])

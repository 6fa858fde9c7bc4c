"""Answer OpenAI chat requests over HTTP."""

from __future__ import annotations

import argparse
import contextlib
import os
import re
import socket

from rose._checks import whole_number
from rose._cli.opening import open_rose
from rose._cli.options import add_rose_arguments
from rose._errors import require_extra
from rose._reasoning.rose import MAX_JOBS
from rose._terminal import say

_SHARED = "All callers share one memory (--share): any request's text may reach another's prompt."
_APART = (
    "Callers are kept apart by `user` or `safety_identifier`; a request with neither is not "
    "stored. Older unverified rows are shown only after `rose pool adopt`."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="any but loopback needs a key (default 127.0.0.1)")
    add("--port", type=int, default=8000, help="0 takes a free one (default 8000)")
    add("--api-key", metavar="KEY", help="that clients must send (default: ROSE_API_KEY)")
    add("--jobs", type=int, default=16, metavar="N", help="questions in flight (default 16)")
    add("--max-queue", type=int, default=256, metavar="N", help="more that may wait (default 256)")
    add("--share", action="store_true", help="show every caller's experiences to all callers")
    add_rose_arguments(parser)


def execute(arguments: argparse.Namespace) -> None:
    require_extra("serve", "rose serve", "fastapi", "uvicorn")
    import uvicorn

    from rose._serving.app import build_app
    from rose._serving.guards import is_loopback

    host, port = arguments.host, whole_number("--port", arguments.port, least=0, most=65535)
    jobs = whole_number("--jobs", arguments.jobs, most=MAX_JOBS)
    max_queue = whole_number("--max-queue", arguments.max_queue, least=0)
    key = (arguments.api_key or os.environ.get("ROSE_API_KEY", "")).strip()
    if not re.fullmatch(r"[ -~]*", key):
        raise ValueError("the server's API key holds a line break or a character that is not ASCII")
    if not (key or is_loopback(host)):
        raise ValueError(f"listening on {host!r} needs an API key: set ROSE_API_KEY")

    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    # Bound first, so that a port in use is reported before a model is loaded.
    with (
        socket.create_server((host, port), family=family) as listener,
        open_rose(arguments) as reasoner,
    ):
        # asyncio sets this only on sockets of its own making. Without it a reply can wait 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        app = build_app(
            reasoner.using(share=arguments.share), key, jobs, max_queue, arguments.answer_type
        )
        # With no access log, since a client may put its key in a URL.
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False))
        say(_SHARED if arguments.share else _APART)
        say(f"Serving on http://{shown}:{listener.getsockname()[1]}/v1")
        with contextlib.suppress(KeyboardInterrupt):  # uvicorn raises it once it has finished
            server.run([listener])

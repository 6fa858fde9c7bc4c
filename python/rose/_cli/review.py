"""Accept or correct a pool's least sure answers, in a page on this machine."""

from __future__ import annotations

import argparse
import socket

from rose._checks import whole_number
from rose._cli.flags import TASK_FLAGS, Flags
from rose._cli.opening import open_pool, task_to_edit
from rose._errors import require_extra
from rose._pool.pool import memory_of
from rose._terminal import say


def add_arguments(flags: Flags) -> None:
    add = flags.group("everyday")
    add("--pool", required=True, metavar="FILE|URL")
    add("--port", type=int, default=8001, help="8001 by default; 0 takes a free one.")
    flags.add_settings(TASK_FLAGS)


def execute(arguments: argparse.Namespace) -> None:
    require_extra("serve", "rose review", "fastapi", "uvicorn")
    from rose._serving.review import build_review
    from rose._serving.running import serve

    port = whole_number("--port", arguments.port, least=0, most=65535)
    with open_pool(arguments) as pool, socket.create_server(("127.0.0.1", port)) as listener:
        app = build_review(memory_of(pool), task_to_edit(arguments))
        say(f"Serving on http://127.0.0.1:{listener.getsockname()[1]}/")
        serve(app, listener, drain=2)

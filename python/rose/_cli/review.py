"""Accept or correct a pool's least sure answers, in a page on this machine."""

from __future__ import annotations

import argparse
import socket

from rose._checks import whole_number
from rose._cli.opening import open_pool, settings_from
from rose._cli.options import add_task_arguments
from rose._errors import require_extra
from rose._pool.tasks import Task
from rose._reasoning.settings import Settings, flattened
from rose._terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pool", required=True, metavar="FILE|URL")
    parser.add_argument("--port", type=int, default=8001, help="0 takes a free one (default 8001)")
    add_task_arguments(parser)
    parser.set_defaults(embedder=None, base_url=None, embedder_base_url=None)


def execute(arguments: argparse.Namespace) -> None:
    require_extra("serve", "rose review", "fastapi", "uvicorn")
    from rose._serving.review import build_review
    from rose._serving.running import serve

    port = whole_number("--port", arguments.port, least=0, most=65535)
    task = Settings.of(flattened(settings_from(arguments))).own_task
    with open_pool(arguments) as pool, socket.create_server(("127.0.0.1", port)) as listener:
        app = build_review(pool, None if task == Task() else task)
        say(f"Serving on http://127.0.0.1:{listener.getsockname()[1]}/")
        serve(app, listener, drain=2)

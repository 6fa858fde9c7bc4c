"""The flags that every command shares, and the `Rose` that they describe."""

from __future__ import annotations

import argparse
import contextlib
import os
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from rose._answers.extract import ANSWER_TYPES
from rose._cli.terminal import say
from rose._models.api.embedder import OpenAIEmbedder
from rose._models.api.model import OpenAIModel
from rose._models.base import Model
from rose._models.embedders import DEFAULT_EMBEDDER
from rose._models.local.model import DEFAULT_MODEL, LocalModel
from rose._pool.sqlite import SqliteStore
from rose._reasoning.rose import Rose, checked_settings

_LOCAL_ONLY = ("quantization", "gpu_layers", "threads", "context")
_SERVER_ONLY = ("chat_turns", "concurrency", "timeout", "max_retries")


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the method").add_argument
    add("--model", help=f"a Hub name, .gguf file, or name on the server (default {DEFAULT_MODEL})")
    add(
        "--embedder",
        default=DEFAULT_EMBEDDER,
        help="a sentence-transformers name, or api:NAME for the server's (default %(default)s)",
    )
    add("--pool", metavar="FILE", help="keeps the experiences between runs (default: in memory)")
    add("--k", type=int, default=8, help="most demonstrations in a prompt (default 8)")
    add("--paths", type=int, default=20, help="chains of thought for a question (default 20)")
    add("--temperature", type=float, default=1.0, help="(default 1.0)")
    add("--lam", type=float, default=1.2, help="tolerance of uncertainty (default 1.2)")
    add("--max-tokens", type=int, default=512, help="most tokens in one path (default 512)")
    add("--seed", type=int, help="makes a serial run repeatable")
    add("--answer-type", choices=ANSWER_TYPES, help="(default: worked out for each question)")

    add = parser.add_argument_group("a local model").add_argument
    add("--quantization", metavar="TYPE", help="such as Q8_0")
    add("--gpu-layers", type=int, metavar="N", help="most layers on the GPU (default: all)")
    add("--threads", type=int, metavar="N", help="CPU threads")
    add("--context", type=int, metavar="N", help="most tokens in a prompt plus one path")

    add = parser.add_argument_group("a server", "Its key is read from OPENAI_API_KEY.").add_argument
    add("--base-url", metavar="URL", help="such as http://localhost:8080/v1")
    add("--embedder-base-url", metavar="URL", help="for api:NAME, if it is on another server")
    add("--chat-turns", action="store_true", default=None, help="one turn for each demonstration")
    add("--concurrency", type=int, metavar="N", help="requests at once a question (default 20)")
    add("--timeout", type=float, metavar="SECONDS", help="for one request (default 600)")
    add("--max-retries", type=int, metavar="N", help="for one request (default 4)")


def method_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """Checked here too, so that a wrong flag is reported before a model is downloaded."""
    names = ("k", "paths", "temperature", "lam", "seed", "max_tokens")
    settings = checked_settings(*(getattr(arguments, name) for name in names))
    if arguments.base_url and not arguments.model:
        raise ValueError("--base-url needs --model, the model's name on that server")
    for name in _given(arguments, _LOCAL_ONLY if arguments.base_url else _SERVER_ONLY):
        kind = "a local model, not" if arguments.base_url else "a server, and needs"
        raise ValueError(f"--{name.replace('_', '-')} is for {kind} --base-url")
    return asdict(settings)


@contextlib.contextmanager
def open_rose(arguments: argparse.Namespace) -> Iterator[Rose]:
    settings = method_settings(arguments)
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    embedder = arguments.embedder
    if embedder.startswith("api:"):
        if not (url := arguments.embedder_base_url or arguments.base_url):
            raise ValueError("--embedder api:NAME needs --base-url or --embedder-base-url")
        limits = _given(arguments, ("timeout", "max_retries"))
        embedder = OpenAIEmbedder(embedder.removeprefix("api:"), url, **limits)
    if arguments.pool:  # a file that is no pool is refused before a model is downloaded
        SqliteStore(arguments.pool).close()
    with (
        contextlib.closing(_model(arguments)) as model,
        Rose(model, pool=arguments.pool, embedder=embedder, **settings) as reasoner,
    ):
        if reasoner.device:
            say(f"{model.name} on {reasoner.device}; the pool holds {len(reasoner.pool)}")
        yield reasoner


def _model(arguments: argparse.Namespace) -> Model:
    if arguments.base_url:
        return OpenAIModel(arguments.model, arguments.base_url, **_given(arguments, _SERVER_ONLY))
    return LocalModel(arguments.model or DEFAULT_MODEL, **_given(arguments, _LOCAL_ONLY))


def _given(arguments: argparse.Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}

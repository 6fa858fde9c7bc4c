"""Builds what the flags describe."""

from __future__ import annotations

import argparse
import contextlib
import os
import pkgutil
import sys
from collections.abc import Callable, Iterator
from typing import Any

from rose._cli.options import LOCAL_ONLY, SERVER_ONLY, given, given_settings
from rose._cli.terminal import say
from rose._errors import RoseError
from rose._files.inputs import Layout, read_examples
from rose._models.api.embedder import OpenAIEmbedder
from rose._models.api.model import OpenAIModel
from rose._models.base import Model
from rose._models.embedders import DEFAULT_EMBEDDER, Embedder, embedder_from
from rose._models.local.model import DEFAULT_MODEL, LocalModel
from rose._pool.location import open_store
from rose._reasoning.rose import Rose


@contextlib.contextmanager
def open_rose(arguments: argparse.Namespace) -> Iterator[Rose]:
    options: dict[str, Any] = given_settings(arguments) | {"examples": examples_from(arguments)}
    options["verify"] = arguments.verify and _verifier(arguments.verify)
    pool = arguments.pool or None
    with contextlib.closing(open_embedder(arguments)) as embedder:
        # A file that is no pool is refused before a model is downloaded.
        open_store(pool, create=arguments.learn).close()
        with (
            contextlib.closing(open_model(arguments)) as model,
            Rose(model, pool=pool, embedder=embedder, **options) as reasoner,
        ):
            if reasoner.device:
                say(f"{model.name} on {reasoner.device}; the pool holds {len(reasoner.pool)}")
            yield reasoner


def open_model(arguments: argparse.Namespace) -> Model:
    if arguments.base_url:
        return OpenAIModel(arguments.model, arguments.base_url, **given(arguments, *SERVER_ONLY))
    return LocalModel(arguments.model or DEFAULT_MODEL, **given(arguments, *LOCAL_ONLY))


def open_embedder(arguments: argparse.Namespace) -> Embedder:
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    name = DEFAULT_EMBEDDER if arguments.embedder is None else arguments.embedder
    if not name.startswith("api:"):
        return embedder_from(name)
    if not (url := arguments.embedder_base_url or arguments.base_url):
        raise ValueError("--embedder api:NAME needs --base-url or --embedder-base-url")
    limits = given(arguments, "timeout", "max_retries")
    return OpenAIEmbedder(name.removeprefix("api:"), url, **limits)


def examples_from(arguments: argparse.Namespace) -> list[dict[str, Any]] | None:
    if not arguments.examples:
        return None
    return read_examples(arguments.examples, Layout(answer_type=arguments.answer_type))


def _verifier(name: str) -> Callable[[str, str], object]:
    sys.path.append(os.getcwd())
    try:
        function = pkgutil.resolve_name(name)
    except Exception as error:  # the user's module may raise anything
        raise ValueError(f"--verify cannot load {name}: {error}") from None
    if not callable(function):
        raise ValueError(f"--verify needs MODULE:FUNCTION, and {name} is no function")

    def verify(question: str, answer: str) -> object:
        try:
            return function(question, answer)
        except Exception as error:
            raise RoseError(f"{name} failed on the answer {answer!r}: {error!r}") from error

    return verify

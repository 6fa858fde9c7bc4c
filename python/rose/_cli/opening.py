"""Builds what the flags describe."""

from __future__ import annotations

import argparse
import contextlib
import os
import pkgutil
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rose._cli.options import LOCAL_ONLY, SERVER_ONLY, given
from rose._errors import RoseError
from rose._files.columns import Layout
from rose._files.inputs import read_examples
from rose._files.labels import read_labels
from rose._files.records import read_json
from rose._models.api.embedder import OpenAIEmbedder
from rose._models.api.model import OpenAIModel
from rose._models.base import Model
from rose._models.embedders import CheckedEmbedder, embedder_from
from rose._models.local.model import DEFAULT_MODEL, LocalModel
from rose._models.sampling import SAMPLING_NAMES, Sampling
from rose._models.sources import is_local
from rose._pool.location import made_with, open_store, usual_embedder
from rose._pool.pool import Pool
from rose._reasoning.method import Method
from rose._reasoning.rose import Rose
from rose._reasoning.settings import VALUE_NAMES, Settings, flattened
from rose._terminal import say

FILE_READERS = {"labels": read_labels, "schema": read_json}


@contextlib.contextmanager
def open_rose(arguments: argparse.Namespace, named: dict[str, Any] | None = None) -> Iterator[Rose]:
    settings, pool = named or named_settings(arguments), arguments.pool or None
    # A wrong flag, or a file that is no pool, is refused before a model is downloaded.
    learns = Settings.of(flattened(settings)).learn
    with (
        contextlib.closing(open_model(arguments)) as model,
        contextlib.closing(open_embedder(arguments)) as embedder,
    ):
        open_store(pool, create=learns).close()
        device = getattr(model, "device", None)  # which loads it
        with Rose(model, pool=pool, embedder=embedder, **settings) as reasoner:
            if device:
                say(f"{model.name} on {device}; the pool holds {len(reasoner.pool)}")
            yield reasoner


@contextlib.contextmanager
def open_pool(arguments: argparse.Namespace, create: bool = False) -> Iterator[Pool]:
    """Also makes the pool's own embedder the default of `--embedder`."""
    own = made_with(arguments.pool, create) or ""
    if arguments.embedder is None and not own.startswith("function:"):
        arguments.embedder = own or None
    has_server = arguments.base_url or arguments.embedder_base_url
    with contextlib.ExitStack() as stack:
        embedder = None
        if arguments.embedder and (has_server or arguments.embedder != own):
            embedder = stack.enter_context(contextlib.closing(open_embedder(arguments)))
        yield stack.enter_context(Pool(arguments.pool, embedder=embedder))


def named_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    method = {"method": method_from(arguments.method)} if arguments.method else {}
    return settings_from(arguments) | method


def settings_from(arguments: argparse.Namespace) -> dict[str, Any]:
    """Only those that a flag names."""
    settings = given(arguments, *(name for name in VALUE_NAMES if name not in SAMPLING_NAMES))
    settings["sampling"] = Sampling(**given(arguments, *SAMPLING_NAMES))
    settings |= {
        name: FILE_READERS[name](file) for name, file in given(arguments, *FILE_READERS).items()
    }
    for file in given(arguments, "examples").values():
        settings["examples"] = read_examples(file, Layout(answer_type=arguments.answer_type))
    for flag, name in given(arguments, "verify", "extractor").items():
        if not callable(function := _imported(flag, name)):
            raise ValueError(f"--{flag} needs MODULE:FUNCTION, and {name} is no function")
        settings[flag] = _UsersFunction(name, function)
    return settings


def method_from(name: str) -> str | Method:
    if ":" not in name:
        return name
    if not isinstance(method := _imported("method", name), Method):
        raise ValueError(f"--method needs a rose.Method, and {name} is none")
    return method


def open_model(arguments: argparse.Namespace) -> Model:
    """A local one is loaded when it is first used."""
    if arguments.base_url and not arguments.model:
        raise ValueError("--base-url needs --model, the model's name on that server")
    for name in given(arguments, *LOCAL_ONLY if arguments.base_url else SERVER_ONLY):
        kind = "a local model, not" if arguments.base_url else "a server, and needs"
        raise ValueError(f"--{name.replace('_', '-')} is for {kind} --base-url")
    if arguments.base_url:
        return OpenAIModel(arguments.model, arguments.base_url, **given(arguments, *SERVER_ONLY))
    return LocalModel(arguments.model or DEFAULT_MODEL, lazy=True, **given(arguments, *LOCAL_ONLY))


def take_recorded_model(arguments: argparse.Namespace, recorded: Mapping[str, Any]) -> None:
    """Fills in the model's flags that a resumed command leaves out."""
    if arguments.model is None:
        if not (arguments.base_url or is_local(recorded["settings"])):
            raise ValueError(f"it was begun with the model {recorded['name']}: give that again")
        arguments.model = recorded["name"]
    if arguments.model == recorded["name"]:
        for name in SERVER_ONLY if arguments.base_url else LOCAL_ONLY:
            if getattr(arguments, name) is None:
                setattr(arguments, name, recorded["settings"].get(name))


def open_embedder(arguments: argparse.Namespace) -> CheckedEmbedder:
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    name = (
        usual_embedder(arguments.pool or None) if arguments.embedder is None else arguments.embedder
    )
    if not name.startswith("api:"):
        return embedder_from(name)
    if not (url := arguments.embedder_base_url or arguments.base_url):
        raise ValueError("--embedder api:NAME needs --base-url or --embedder-base-url")
    limits = given(arguments, "timeout", "max_retries")
    return OpenAIEmbedder(name.removeprefix("api:"), url, **limits)


@dataclass(frozen=True)
class _UsersFunction:
    """Its failure is one line, like any other."""

    name: str
    __wrapped__: Any

    def __call__(self, *arguments: object) -> Any:
        try:
            return self.__wrapped__(*arguments)
        except Exception as error:
            raise RoseError(f"{self.name} failed on {arguments!r:.200}: {error!r}") from error


def _imported(flag: str, name: str) -> object:
    sys.path.append(os.getcwd())
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:  # the user's module may raise anything
        raise ValueError(f"--{flag} cannot load {name}: {error}") from None

"""The flags that the commands share."""

from __future__ import annotations

import argparse
import json
from typing import Any

from rose._answers.extract import ANSWER_TYPES
from rose._files.columns import LAYOUT_NAMES, Layout
from rose._files.records import FORMATS
from rose._models.embedders import DEFAULT_EMBEDDER
from rose._models.local.model import DEFAULT_MODEL
from rose._reasoning.methods import DEFAULT_METHOD, METHODS

LOCAL_ONLY = ("quantization", "gpu_layers", "threads", "context")
SERVER_ONLY = ("chat_turns", "concurrency", "timeout", "max_retries")
REPEATABLE: dict[str, Any] = {"action": "append", "default": []}
METHOD_HELP = f"{', '.join(METHODS)}, or your own as MODULE:NAME"


def add_rose_arguments(parser: argparse.ArgumentParser) -> None:
    """All that describes one `Rose`."""
    add_pool_arguments(parser, "keeps the experiences (default: in memory)")
    add_answering_arguments(parser)


def add_pool_arguments(parser: argparse.ArgumentParser, purpose: str) -> None:
    add = parser.add_argument_group("the pool").add_argument
    add("--pool", metavar="FILE|URL", help=purpose)
    add("--no-learn", dest="learn", action="store_false", default=None, help="add nothing to it")


def add_answering_arguments(parser: argparse.ArgumentParser) -> None:
    add = add_method_arguments(parser).add_argument
    add("--method", metavar="NAME", help=f"{METHOD_HELP} (default {DEFAULT_METHOD})")
    add_model_arguments(parser)


def add_method_arguments(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("the method")
    add = group.add_argument
    add("--k", type=int, help="most demonstrations in a prompt (default 8)")
    add("--paths", type=int, help="chains of thought for a question (default 20)")
    add("--lam", type=float, help="tolerance of uncertainty (default 1.2)")
    add("--threshold", type=float, help="a fixed limit on uncertainty, in place of --lam")
    add("--seed", type=int, help="makes a serial run repeatable")
    add_answer_type_argument(group)
    add("--examples", metavar="FILE", help="your own demonstrations, for the few-shot methods")
    add("--stop-at", type=float, metavar="P", help="stop a vote that is this settled, such as 0.95")
    add("--min-confidence", type=float, metavar="P", help="abstain, and store nothing, below this")
    add("--max-size", type=int, metavar="N", help="most experiences in the pool")
    add("--max-demonstration-tokens", type=int, metavar="N", help="cap on a prompt's examples")
    add("--verify", metavar="MODULE:FUNCTION", help="store only the answers that it accepts")
    add("--answer-cue", action="append", metavar="TEXT", help='as "the answer is"; repeat it')
    add("--yes-word", action="append", metavar="WORD", help="another word for yes; repeat it")
    add("--no-word", action="append", metavar="WORD", help="another word for no; repeat it")
    add("--extractor", metavar="MODULE:FUNCTION", help="reads a path's answer")

    add_task_arguments(parser)

    add = parser.add_argument_group("sampling").add_argument
    add("--temperature", type=float, help="(default 1.0)")
    add("--top-p", type=float, metavar="P", help="keep the likeliest tokens up to this probability")
    add(
        "--top-k", type=int, metavar="N", help="keep this many of the likeliest tokens; 0 keeps all"
    )
    add("--min-p", type=float, metavar="P", help="drop tokens below this share of the likeliest")
    add("--max-tokens", type=int, metavar="N", help="most tokens in one path (default 512)")
    add("--thinking", action=argparse.BooleanOptionalAction, help="for a model that has the switch")
    add("--extra", type=_json, metavar="JSON", help="further fields of a request to a server")
    return group


def add_task_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the task").add_argument
    add("--instructions", metavar="TEXT", help="stand before the examples, as a system message")
    add("--labels", metavar="FILE", help="the answers: a JSON list or object, or one a line")
    add("--none-label", metavar="LABEL", help="the label for when no other fits")
    add("--skip-at", type=float, metavar="P", help="skip the model where memory is this accurate")
    add("--schema", metavar="FILE", help="a JSON Schema that each answer must fit")
    add("--vote-on", action="append", metavar="FIELD", help="of the schema; repeat it")
    add("--explain", action="store_true", default=None, help="reason before a label or an object")
    add("--task", metavar="NAME", help="keeps its rows apart from other tasks' in the pool")


def add_prices_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--prices", type=_numbers, metavar="IN,OUT[,CACHED]", help="of a million tokens"
    )


def add_answer_type_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--answer-type", choices=ANSWER_TYPES, help="(default: worked out)")


def add_embedder_arguments(parser: argparse.ArgumentParser, required: bool) -> None:
    """For the commands that need no model."""
    add = parser.add_argument
    add("--embedder", required=required, help="a sentence-transformers name, onnx:NAME or api:NAME")
    add("--base-url", metavar="URL", help="the server of api:NAME")


def add_model_arguments(parser: argparse.ArgumentParser, several: bool = False) -> None:
    add = parser.add_argument_group("the models").add_argument
    add(
        "--model",
        action="append" if several else "store",
        help=f"a Hub name, .gguf file, or name on the server (default {DEFAULT_MODEL})"
        + "; repeat it to compare" * several,
    )
    add(
        "--embedder",
        help="a sentence-transformers name, onnx:NAME, or api:NAME for the server's (default: the "
        f"pool's own, or {DEFAULT_EMBEDDER})",
    )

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


def add_layout_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the file, where rose cannot tell").add_argument
    add("--format", choices=FORMATS)
    add("--encoding", help="such as cp1252 (default: Unicode)")
    add("--question-column", **REPEATABLE, metavar="NAME", help="repeat it to join several")
    add("--choices-column", **REPEATABLE, metavar="NAME", help="repeat it for one column a choice")
    add("--id-column", metavar="NAME")
    add("--no-header", action="store_true", default=None, help="the columns are then 1, 2, 3...")
    add("--sheet", metavar="NAME", help="of a workbook")


def layout_from(arguments: argparse.Namespace) -> Layout:
    return Layout.of(given(arguments, *LAYOUT_NAMES))


def _numbers(text: str) -> list[float]:
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError("give numbers, as in 0.15,0.60") from None


def _json(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"it is not JSON: {error}") from None


def given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}

"""The flags of `rose eval`, and the plan that they describe."""

from __future__ import annotations

import argparse
import json
from dataclasses import fields
from pathlib import Path

from rose._checks import whole_number
from rose._cli import options
from rose._cli.opening import examples_from
from rose._cli.options import METHOD_NAMES, REPEATABLE
from rose._evaluation import datasets
from rose._evaluation.paper import SETS
from rose._evaluation.plan import Plan, swept
from rose._evaluation.presets import PRESETS, Preset
from rose._models.embedders import DEFAULT_EMBEDDER
from rose._models.local.model import DEFAULT_MODEL
from rose._pool.examples import experiences_from
from rose._reasoning.methods import METHODS
from rose._reasoning.settings import Settings

_BASELINE = "zero-shot-sc"
_SWEEPABLE = [field.name for field in fields(Settings) if field.name not in ("method", "learn")]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", type=Path, metavar="FOLDER", help="for the records and reports; resumes")
    add("--preset", choices=PRESETS, help="one of the paper's tables or figures")
    add("--dry-run", action="store_true", help="only estimate the calls and tokens")
    add("--report-only", action="store_true", help="rebuild the reports from --output's records")
    add("--target-accuracy", type=float, default=0.9, metavar="P", help="to abstain for (0.9)")
    add("--jobs", type=int, default=1, metavar="N", help="runs in flight (default 1)")

    add = parser.add_argument_group("the questions").add_argument
    add("--dataset", **REPEATABLE, metavar="NAME|FILE", help=f"{', '.join(SETS)}, or your own")
    add("--data-dir", type=Path, metavar="DIR", help="holds the named sets (default: download)")
    add("--gold-column", metavar="NAME", help="the right answers in your own file")
    add("--skip", type=int, default=0, metavar="N", help="leave out the first N")
    add("--shuffle", action="store_true", help="shuffle the rest, by --seed")
    add("--limit", type=int, metavar="N", help="then take the first N")
    add("--orders", type=int, metavar="N", help="run them in N orders (default 1)")
    options.add_layout_arguments(parser)

    add = options.add_method_arguments(parser).add_argument
    add(
        "--method",
        **REPEATABLE,
        dest="methods",
        choices=METHODS,
        metavar="NAME",
        help=f"repeat it: {METHOD_NAMES} (default: rose and {_BASELINE})",
    )
    add("--baseline", choices=METHODS, metavar="NAME", help=f"(default {_BASELINE}, or the first)")
    add("--sweep", **REPEATABLE, metavar="NAME=A,B", help="run each value, as in lam=1.2,1.6")
    options.add_model_arguments(parser)


def plan_from(arguments: argparse.Namespace) -> Plan:
    preset = PRESETS.get(arguments.preset) or Preset([], ())
    if not (sources := arguments.dataset or preset.datasets):
        raise ValueError("give --dataset or --preset")
    methods = arguments.methods or ([] if arguments.preset else ["rose", _BASELINE])
    variants = [*preset.variants, *({"method": method} for method in methods)]
    methods = [variant["method"] for variant in variants]
    baseline = arguments.baseline or (_BASELINE if _BASELINE in methods else methods[0])
    variants += [{"method": baseline}] * (baseline not in methods)
    shared = {"seed": 0} | options.given_settings(arguments)
    variants = swept([shared | v for v in variants], dict(map(_sweep, arguments.sweep)))
    if any(Settings(**variant).seed is None for variant in variants):
        raise ValueError("an evaluation needs a seed")

    skip = whole_number("--skip", arguments.skip, least=0)
    limit = None if arguments.limit is None else whole_number("--limit", arguments.limit)
    orders = preset.orders if arguments.orders is None else arguments.orders
    if examples := examples_from(arguments):
        experiences_from(examples)
    where = (arguments.data_dir, options.layout_from(arguments), arguments.gold_column)
    draw = (skip, shared["seed"] if arguments.shuffle else None, limit)
    return Plan(
        model={"model": arguments.model or DEFAULT_MODEL}
        | options.given(arguments, "quantization", "context", "chat_turns")
        | ({"served": True} if arguments.base_url else {}),
        embedder=arguments.embedder or DEFAULT_EMBEDDER,
        examples=examples,
        datasets=[datasets.load(source, *where).part(*draw) for source in dict.fromkeys(sources)],
        variants=variants,
        orders=whole_number("--orders", orders),
        baseline=baseline,
    )


def _sweep(text: str) -> tuple[str, list[object]]:
    name, _, values = text.partition("=")
    if (name := name.strip().replace("-", "_")) not in _SWEEPABLE:
        raise ValueError(f"--sweep takes one of {', '.join(_SWEEPABLE)}, not {name!r}")
    try:
        return name, [json.loads(v.lower().replace("none", "null")) for v in values.split(",")]
    except ValueError:
        raise ValueError(f"--sweep needs numbers or none, as in {name}=1,2, not {text!r}") from None

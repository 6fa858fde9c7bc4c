"""The comparison on questions that nothing was tuned on. It takes hours, and Ctrl-C is safe."""

from __future__ import annotations

import contextlib
import itertools
import json
import time
from collections import Counter
from functools import partial
from pathlib import Path
from unittest import mock

import rose
from benches.comparison import PATHS, Result, at_equal_tokens, beside, results_against, table_of
from benches.page import publish
from benches.recorded import HELD_OUT, SMOLLM2, plain_votes
from rose._evaluation import wording
from rose._files.atomic import replacing
from rose._models.base import Request, Samples

_SETS, _METHODS = ("svamp", "csqa"), ("zero-shot-sc", "rose", "auto")
_QUESTIONS, _ROUND = 60, 3
# An evaluation's records hold no times, so that a resumed one equals an unbroken one.
_SECONDS = HELD_OUT.folder.with_suffix(".seconds.json")


def run(data: Path) -> None:
    """The methods take short turns, so that a machine's slow spell costs each of them alike."""
    HELD_OUT.unpack()
    model = rose.LocalModel(SMOLLM2)
    with contextlib.closing(model), contextlib.suppress(KeyboardInterrupt):
        evaluate = partial(
            rose.evaluate,
            model=model,
            paths=PATHS,
            data_dir=data,
            shuffle=True,
            output=HELD_OUT.folder,
            progress=False,
        )
        reached = max((int(turn.split()[-1]) for turn in _seconds()), default=_ROUND)
        for limit in range(reached, _QUESTIONS + 1, _ROUND):
            for name, method in itertools.product(_SETS, _METHODS):
                with _timing(model, f"{name} {method} {limit}"):
                    evaluate(name, methods=[method], baseline=method, limit=limit)
            evaluate(list(_SETS), methods=_METHODS, baseline=_METHODS[0], limit=limit)
            HELD_OUT.pack()
            _publish()
    HELD_OUT.pack()


def _timing(model: rose.LocalModel, turn: str) -> contextlib.AbstractContextManager[object]:
    sample = model.sample

    def timed(request: Request) -> Samples:
        start = time.perf_counter()
        samples, seconds = sample(request), _seconds()
        seconds[turn] = round(seconds[turn] + time.perf_counter() - start, 1)
        with replacing(_SECONDS) as stream:
            stream.write(json.dumps(seconds, indent=0).encode())
        return samples

    return mock.patch.object(model, "sample", timed)


def _seconds() -> Counter[str]:
    return Counter(json.loads(_SECONDS.read_bytes()) if _SECONDS.exists() else {})


def _publish() -> None:
    with HELD_OUT.opened() as (plan, journal):
        results, versus = (results_against(b, plan, journal) for b in _METHODS[:2])
        votes = {dataset.name: plain_votes(plan, dataset, journal) for dataset in plan.datasets}
    of = {(result["dataset"], result["method"]): result for result in results}
    publish(
        "evaluation.md",
        "held_out",
        table_of(results, wording.summary_row),
        table_of(results, _with_seconds),
        " ".join(beside(r, of[r["dataset"], "rose"]) for r in versus if r["method"] == "auto"),
        " ".join(at_equal_tokens(of[s, _METHODS[0]], of[s, "auto"], votes[s]) for s in _SETS),
    )


def _with_seconds(result: Result) -> wording.Row:
    seconds, count = _seconds(), result["questions"]
    total = sum(seconds[f"{result['dataset']} {result['method']} {n + 1}"] for n in range(count))
    return wording.detail_row(result) | {"seconds": f"{total / count:.0f}"}

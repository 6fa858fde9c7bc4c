"""A recorded evaluation's results as the manual gives them."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from benches.page import table
from benches.recorded import Vote, winner
from rose._evaluation import wording

PATHS = 10

Result = dict[str, Any]


def table_of(results: Sequence[Result], row: Callable[[Result], wording.Row]) -> str:
    rows = wording.filled([row(result) for result in results])
    shown = [name for name in rows[0] if not name.startswith("paper")]
    return table(shown, [[row[name] for name in shown] for row in rows])


def at_equal_tokens(plain: Result, auto: Result, votes: Sequence[Vote]) -> str:
    rng = random.Random(0)
    spare = auto["prompt_tokens"] + auto["completion_tokens"] - plain["prompt_tokens"]
    paths = min(PATHS, round(PATHS * spare / plain["completion_tokens"]))
    accuracy = fmean(
        winner(rng.sample(vote.answers, paths)) in vote.right for vote in votes for _ in range(200)
    )
    return (
        f"On {plain['dataset']}, `auto`'s tokens would buy `zero-shot-sc` {paths} paths, and "
        f"random draws of {paths} from its recorded votes score {accuracy:.1%}."
    )

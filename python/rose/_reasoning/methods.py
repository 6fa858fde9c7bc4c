"""Every method is a row of choices for the one pipeline."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from rose._models.base import TRIGGER

_PLAN_AND_SOLVE = (
    "Let's first understand the problem and devise a plan to solve the problem. Then, let's carry "
    "out the plan to solve the problem step by step."
)
PLAN_FIRST = 'Let\'s make a short plan, and then carry it out under "Solution:".\nPlan:'


@dataclass(frozen=True)
class Method:
    selector: Literal["none", "fixed", "clusters", "buckets"]
    reasoner: Literal["chain", "tree"] = "chain"
    trigger: str = TRIGGER
    one_path: bool = False
    """One greedy path instead of a vote."""
    filtered: bool = True
    """Buckets leave out uncertain experiences, and clusters leave out long ones."""
    pick: Literal["highest", "middle", "lowest", "random"] = "highest"
    """Which complexity a bucket takes."""

    @property
    def uses_pool(self) -> bool:
        return self.selector in ("clusters", "buckets")


def _with_and_without_vote(name: str, method: Method) -> dict[str, Method]:
    return {name: replace(method, one_path=True), f"{name}-sc": method}


METHODS = {
    "rose": Method("buckets"),
    **_with_and_without_vote("zero-shot", Method("none")),
    **_with_and_without_vote("few-shot", Method("fixed")),
    **_with_and_without_vote("auto-cot", Method("clusters", filtered=False)),
    **_with_and_without_vote("auto-cot-filtered", Method("clusters")),
    **_with_and_without_vote("plan-and-solve", Method("none", trigger=_PLAN_AND_SOLVE)),
    "rose-plan-and-solve": Method("buckets", trigger=_PLAN_AND_SOLVE),
    "tree-of-thoughts": Method("none", "tree", PLAN_FIRST),
    "rose-tree-of-thoughts": Method("buckets", "tree", PLAN_FIRST),
    "rose-diversity": Method("buckets", one_path=True, filtered=False, pick="random"),
    "rose-uncertainty": Method("buckets", pick="random"),
    "rose-lowest-complexity": Method("buckets", pick="lowest"),
    "rose-middle-complexity": Method("buckets", pick="middle"),
}

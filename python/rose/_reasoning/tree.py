"""Reasons by a Tree of Thoughts: the model picks the best of five plans, then of five solutions."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from rose._errors import PromptTooLongError
from rose._models.base import TRIGGER, Completion, FollowUp, Prompt, Request, Usage
from rose._pool.experience import count_steps
from rose._reasoning import vote
from rose._reasoning.ballots import Reader, readable_part
from rose._reasoning.chain import Reasoning
from rose._seeds import derive_seed

THOUGHTS = 5
_SOLUTION = "Solution:"
_BALLOT = (
    "{question}\n\nHere are {count} {kind} for this question.\n\n{choices}\n\nCompare them "
    'briefly, and end with "The best choice is N", where N is the number of the most promising one.'
)
_VERDICT = re.compile(r"best choice is\W{0,6}(?:choice\W{0,3})?(\d{1,3})\b", re.I)


def reason_by_tree(reader: Reader) -> Reasoning:
    first = reader.model.sample(_step(reader.request, "plan", stop=f"\n{_SOLUTION}"))
    plans = [readable_part(plan).partition(_SOLUTION)[0].strip() for plan in first.completions]
    plan, plan_share, plan_usage = _judge(reader, "plans", plans)

    lead = FollowUp(plans[plan], _SOLUTION)
    second = reader.model.sample(_step(reader.request, "solve", follow_up=lead))
    endings = [replace(path, text=path.text.strip()) for path in second.completions]
    best, share, usage = _judge(reader, "solutions", [readable_part(path) for path in endings])

    # Answers are read from the solutions alone, since a plan is full of numbers too.
    answer_type, ballots = reader.read(endings)
    opening = f"{lead.path}\n{_SOLUTION} "
    chosen, tally = ballots[best], vote.count(ballots)
    is_whole = chosen.answer is not None and not chosen.cut_off
    uncertainty = (1 - plan_share) + (1 - share)
    outcome = replace(
        tally,
        answer=chosen.answer,
        confidence=tally.votes.get(chosen.answer or "", 0) / THOUGHTS,
        uncertainty=uncertainty,
        rank=uncertainty,
        rationale=opening + chosen.text if is_whole else None,
        complexity=float(count_steps(lead.path) + count_steps(chosen.text)),
    )
    paths = [Completion(opening + path.text, path.cut_off) for path in endings]
    usage += first.usage + plan_usage + second.usage + reader.usage
    return Reasoning(outcome, answer_type, ballots, paths, first.prompt, usage)


def _judge(reader: Reader, kind: str, thoughts: Sequence[str]) -> tuple[int, float, Usage]:
    """The thought with most ballots (the earliest, on a tie), and its share of them."""
    choices = "\n\n".join(f"Choice {n}:\n{thought}" for n, thought in enumerate(thoughts, 1))
    text = _BALLOT.format(question=reader.question.line, count=THOUGHTS, kind=kind, choices=choices)
    try:
        samples = reader.model.sample(
            replace(_step(reader.request, kind), prompt=Prompt((), text, TRIGGER))
        )
    except PromptTooLongError:
        warnings.warn(f"five {kind} do not fit the context, so the first is taken", stacklevel=2)
        return 0, 0.0, Usage()
    verdicts = (_VERDICT.findall(ballot.text) for ballot in samples.completions)
    votes = Counter(int(found[-1]) - 1 for found in verdicts if found)
    best = max(range(THOUGHTS), key=lambda thought: votes[thought])
    return best, votes[best] / THOUGHTS, samples.usage


def _step(
    request: Request, name: str, stop: str | None = None, follow_up: FollowUp | None = None
) -> Request:
    seed = None if request.seed is None else derive_seed(request.seed, name)
    return replace(request, paths=THOUGHTS, seed=seed, stop=stop, follow_up=follow_up)

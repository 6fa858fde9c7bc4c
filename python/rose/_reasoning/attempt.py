"""Prompts with some demonstrations and reasons, dropping those that do not fit."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rose._errors import PromptTooLongError
from rose._models.base import Model, Request
from rose._pool.experience import Experience
from rose._question import Question
from rose._reasoning.sampler import Sampler
from rose._reasoning.settings import Settings
from rose._reasoning.vote import Vote


@dataclass(frozen=True)
class Attempt:
    sampler: Sampler
    shown: Sequence[Experience]
    dropped: int
    vote: Vote


def attempt(
    model: Model,
    settings: Settings,
    question: Question,
    selected: Sequence[Experience],
    abandoned: threading.Event,
) -> Attempt:
    """The first of `selected` is the first to go."""
    template, reasoner = settings.method.template, settings.method.reasoner
    examples = [template.example(experience) for experience in selected]
    if (cap := settings.max_demonstration_tokens) is not None:
        sizes = [model.count_tokens("\n".join(example)) for example in examples]
        examples = [example for place, example in enumerate(examples) if sum(sizes[place:]) <= cap]
    sampler = Sampler(
        model, settings.extractor, question, settings.min_confidence, settings.wording
    )
    while True:
        prompt = template.prompt(question, examples)
        system = "\n\n".join(filter(None, [settings.instructions, prompt.system]))
        sampler.request = Request(
            replace(prompt, system=system or None),
            sampling=settings.sampling,
            required=settings.required,
            seed=settings.seed_for(question),
            abandoned=abandoned,
        )
        dropped = len(selected) - len(examples)
        try:
            return Attempt(sampler, selected[dropped:], dropped, reasoner.reason(sampler))
        except PromptTooLongError:
            if not examples:
                raise
            examples = examples[1:]

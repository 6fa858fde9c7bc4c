"""Prompts with some demonstrations and reasons, dropping those that do not fit."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rose._errors import PromptTooLongError
from rose._models.base import Model, Request
from rose._pool.experience import Experience
from rose._reasoning.forms.free import Frame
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
    frame: Frame,
    selected: Sequence[Experience],
    abandoned: threading.Event,
) -> Attempt:
    """The first of `selected` is the first to go."""
    template, reasoner = settings.method.template, settings.method.reasoner
    question, form, selected = frame.question, frame.form, frame.shown(selected)
    examples = [template.example(experience) for experience in selected]
    if (cap := settings.max_demonstration_tokens) is not None:
        sizes = [model.count_tokens("\n".join(example)) for example in examples]
        examples = [example for place, example in enumerate(examples) if sum(sizes[place:]) <= cap]
    sampler = Sampler(model, frame, settings.min_confidence)
    while True:
        dropped, prompt = len(selected) - len(examples), template.prompt(question, examples)
        parts = [settings.instructions, frame.rules(selected[dropped:]), prompt.system]
        system = "\n\n".join(filter(None, parts)) or None
        sampler.request = Request(
            replace(prompt, system=system, history=frame.occasion.history),
            sampling=settings.sampling,
            required=settings.required,
            seed=settings.seed_for(question),
            abandoned=abandoned,
            **{} if form.explains or form.thinks else frame.constraint(),
        )
        try:
            return Attempt(sampler, selected[dropped:], dropped, reasoner.reason(sampler))
        except PromptTooLongError:
            if not frame.shorten(bool(examples)):
                if not examples:
                    raise
                examples = examples[1:]

"""Prompts of a chosen length, shaped like rose's: eight worked examples and a question."""

from __future__ import annotations

import random

from rose import Sampling
from rose._models.base import TRIGGER, Prompt, Request
from rose._models.local.chat import ChatFormat

PATHS, MAX_TOKENS = 20, 128

_PLACES = ("shop", "library", "farm", "school", "bakery", "museum", "workshop", "market stall")
_THINGS = ("jars", "books", "boxes", "chairs", "baskets", "posters", "lamps", "plates")


def request_of(tokens: int, seed: int, chat: ChatFormat) -> Request:
    """Longer prompts have longer examples, and a question that takes as many steps as they do."""
    steps, sampling = 9, Sampling(max_tokens=MAX_TOKENS)
    while True:
        rng = random.Random(seed)
        *examples, (question, _) = (_problem(rng, (steps + n) // 9) for n in range(9))
        request = Request(Prompt(tuple(examples), question, TRIGGER), PATHS, sampling, seed)
        if len(chat.render(request)[1]) >= tokens - 20:
            return request
        steps += 1


def _problem(rng: random.Random, steps: int) -> tuple[str, str]:
    place, things, count = rng.choice(_PLACES), rng.choice(_THINGS), rng.randint(50, 90)
    story, working = [], [f"{TRIGGER} The {place} starts with {count} {things}."]
    opening = f"A {place} has {count} {things}."
    for _ in range(steps):
        change = rng.randint(2, 9)
        verb, sign, after = rng.choice(
            [("buys", "+", count + change), ("sells", "-", count - change)]
        )
        story.append(f"{verb} {change}")
        working.append(
            f"After it {verb} {change}, it has {count} {sign} {change} = {after} {things}."
        )
        count = after
    question = f"{opening} It {', then '.join(story)}. How many {things} does it have now?"
    return question, "\n".join(working) + f" The answer is {count}."

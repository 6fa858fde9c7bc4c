"""A model and an embedder that need no weights."""

import hashlib
import itertools
import re

import numpy as np

from rose import Rose
from rose._models.base import Completion, Model, Samples, Usage
from rose._pool.pool import memory_of


def embed(texts):
    seeds = [int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big") for text in texts]
    return [np.random.default_rng(seed).normal(size=12).tolist() for seed in seeds]


def add_up(prompt):
    """Sums the numbers of the prompt's last question, in too few words to count as a copy."""
    numbers = re.findall(r"\d+", prompt.rpartition("Q: ")[2])
    return f"We add them.\nThe answer is {sum(map(int, numbers))}."


def saying(*paths):
    replies = itertools.cycle(paths)
    return lambda prompt: next(replies)


def cut(text):
    return Completion(text, cut_off=True)


class ScriptedModel(Model):
    """Unlike a function, it can cut paths off and is asked follow-up questions."""

    name = "scripted"

    def __init__(self, *paths):
        self.paths = [Completion(path) if isinstance(path, str) else path for path in paths]
        self.requests = []

    def sample(self, request):
        self.requests.append(request)
        taken, self.paths = self.paths[: request.paths], self.paths[request.paths :]
        return Samples(tuple(taken), request.prompt.text(), Usage(10, len(taken)))


def all_rows(pool):
    """Lists a pool's rows, the held ones included."""
    return [entry.experience for entry in memory_of(pool).store.entries()]


def paper(*arguments, method="rose", **settings):
    """Shows all that it has, and samples every path, so a test can count on both."""
    return Rose(*arguments, method=method, **settings)

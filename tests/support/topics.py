"""Messages that fall into clusters, and models that label them well or badly."""

import numpy as np

from support.scripted import embed

LABELS = ["refund", "lost card", "top up"]


def by_topic(texts):
    """A message is near the others of its topic, and any other text is near nothing."""
    vectors = []
    for text, noise in zip(texts, embed(texts), strict=True):
        axis = [text.startswith(f"about {label} ") for label in LABELS]
        vectors.append([*np.multiply(axis, 8.0), *noise])
    return vectors


def labelled(count, start=0):
    return [
        {"question": f"about {LABELS[n % 3]} {n}", "answer": LABELS[n % 3]}
        for n in range(start, start + count)
    ]


def asked(prompt):
    return prompt.rpartition("Q: ")[2].partition("\n")[0]


def knowing(prompt):
    return next((label for label in LABELS if label in asked(prompt)), LABELS[0])


def mistaken(prompt):
    return LABELS[(LABELS.index(knowing(prompt)) + 1) % 3]

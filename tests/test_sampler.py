"""Drawing a token, and where a path ends."""

import numpy as np
import pytest

from rose import RoseError, Sampling
from rose._models.local.decoder import Path
from rose._models.local.sampler import draw


@pytest.mark.parametrize("temperature", [0.5, 1, 1.5])
@pytest.mark.parametrize("vocabulary", [3, 256, 1000])
def test_tokens_are_drawn_in_proportion_to_the_whole_softmax(temperature, vocabulary):
    logits = np.random.default_rng(0).normal(scale=2, size=vocabulary).astype(np.float32)
    chances = (np.arange(5000) + 0.5) / 5000
    drawn = draw(np.tile(logits, (5000, 1)), Sampling(temperature=temperature), chances)
    weights = np.exp(logits.astype(float) / temperature)
    counts = np.bincount(drawn, minlength=vocabulary)
    np.testing.assert_allclose(counts, 5000 * weights / weights.sum(), atol=1.01)


@pytest.mark.parametrize(
    "filters",
    [
        {"top_k": 5},
        {"top_p": 0.6},
        {"min_p": 0.2},
        {"top_k": 40, "top_p": 0.9, "temperature": 0.7},
        {"top_k": 9, "top_p": 0.8, "min_p": 0.4},
        {"top_k": 10_000, "top_p": 1e-6},
    ],
)
def test_filters_keep_what_those_of_transformers_keep(filters):
    import torch
    import transformers

    logits = np.random.default_rng(1).normal(scale=2, size=(1, 700)).astype(np.float32)
    scores = torch.tensor(logits) / filters.get("temperature", 1)
    for name, kind in {"top_k": "TopK", "top_p": "TopP", "min_p": "MinP"}.items():
        if name in filters:
            scores = getattr(transformers, f"{kind}LogitsWarper")(filters[name])(None, scores)
    drawn = draw(np.tile(logits, (2000, 1)), Sampling(**filters), (np.arange(2000) + 0.5) / 2000)
    counts = np.bincount(drawn, minlength=700)
    np.testing.assert_allclose(counts, 2000 * scores.softmax(1)[0], atol=1.01)


@pytest.mark.parametrize("top_k", [1, 5, 40, 41])
def test_top_k_keeps_each_rows_own_likeliest_of_a_large_vocabulary(top_k):
    rng = np.random.default_rng(2)
    logits = rng.normal(scale=2, size=(200, 10_000)).astype(np.float32)
    logits[::2, 500:520] += 6  # the likeliest may all be in one block
    chances, kept = rng.random(200), np.sort(np.argsort(logits)[:, -top_k:])
    ends = np.exp(np.take_along_axis(logits, kept, axis=1).astype(float)).cumsum(axis=1)
    places = (ends <= chances[:, None] * ends[:, -1:]).sum(axis=1)
    assert draw(logits, Sampling(top_k=top_k), chances) == kept[range(200), places].tolist()


@pytest.mark.parametrize("top_k", [None, 2])
def test_an_impossible_token_is_never_drawn(top_k):
    logits = np.full((2, 600), -np.inf, np.float32)
    logits[:, 300] = 1
    assert draw(logits, Sampling(top_k=top_k), np.array([0, np.nextafter(1, 0)])) == [300, 300]


def test_temperature_zero_is_greedy_and_nan_is_an_error():
    assert draw(np.array([[1, 1.1, 0]], np.float32), Sampling(temperature=0), np.array([0.0])) == [
        1
    ]
    with pytest.raises(RoseError, match="not finite"):
        draw(np.array([[1, np.nan]], np.float32), Sampling(), np.array([0.0]))


def test_a_path_stops_at_an_invented_question_and_joins_split_characters():
    path = Path([b"\nQ:"])
    going_on = [path.extend(piece) for piece in (b"caf\xc3", b"\xa9", b"\n", b"Q", b": Why")]
    assert (going_on, path.text(), path.cut_off) == ([True] * 4 + [False], "café", False)

"""Drawing a token, and where a path ends."""

import numpy as np
import pytest

from rose import RoseError
from rose._models.local.decoder import Path
from rose._models.local.sampler import draw


@pytest.mark.parametrize("temperature", [0.5, 1, 1.5])
@pytest.mark.parametrize("vocabulary", [3, 256, 1000])
def test_tokens_are_drawn_in_proportion_to_the_whole_softmax(temperature, vocabulary):
    logits = np.random.default_rng(0).normal(scale=2, size=vocabulary).astype(np.float32)
    chances = (np.arange(5000) + 0.5) / 5000
    drawn = draw(np.tile(logits, (5000, 1)), temperature, chances)
    weights = np.exp(logits.astype(float) / temperature)
    counts = np.bincount(drawn, minlength=vocabulary)
    np.testing.assert_allclose(counts, 5000 * weights / weights.sum(), atol=1.01)


def test_an_impossible_token_is_never_drawn():
    logits = np.full((2, 600), -np.inf, np.float32)
    logits[:, 300] = 1
    assert draw(logits, 1, np.array([0, np.nextafter(1, 0)])) == [300, 300]


def test_temperature_zero_is_greedy_and_nan_is_an_error():
    assert draw(np.array([[1, 1.1, 0]], np.float32), 0, np.array([0.0])) == [1]
    with pytest.raises(RoseError, match="not finite"):
        draw(np.array([[1, np.nan]], np.float32), 1, np.array([0.0]))


def test_a_path_stops_at_an_invented_question_and_joins_split_characters():
    path = Path(1)
    going_on = [path.extend(piece) for piece in (b"caf\xc3", b"\xa9", b"\n", b"Q", b": Why")]
    assert (going_on, path.text(), path.cut_off) == ([True] * 4 + [False], "café", False)

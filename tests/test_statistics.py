import numpy as np
import pytest
from scipy import stats

from rose._statistics import paired, safe_threshold, wilson


@pytest.mark.parametrize(("right", "count"), [(0, 7), (61, 100), (12, 12)])
def test_the_interval_is_scipys_wilson(right, count):
    expected = stats.binomtest(right, count).proportion_ci(method="wilson")
    assert wilson(right, count) == pytest.approx(list(expected))


@pytest.mark.parametrize("count", [10, 30, 100])
def test_equal_methods_are_rarely_told_apart(count):
    runs = np.random.default_rng(0).choice([-1, 0, 1], (2000, count), p=[0.15, 0.7, 0.15])
    told = [paired(run.tolist())["verdict"] in ("helps", "hurts") for run in runs]
    assert np.mean(told) < 0.06


def test_a_recommended_threshold_keeps_its_promise():
    """An answer's chance to be right is its confidence, so only 0.7 and up truly reach 0.82."""
    rng, found = np.random.default_rng(0), []
    for _ in range(200):
        confidences = rng.integers(1, 11, 600) / 10
        answers = list(zip(confidences, rng.random(600) < confidences, strict=True))
        found.append(safe_threshold(answers, 0.82))
    assert None not in found
    assert np.mean(np.array(found) < 0.7) <= 0.05


def test_no_threshold_is_recommended_on_too_little():
    assert safe_threshold([(1.0, True)] * 10, 0.9) is None


def test_a_tight_interval_around_zero_says_how_small_the_difference_is():
    assert (
        paired([1] * 12 + [-1] * 8 + [0] * 380)["verdict"] == "no difference larger than 3.3 points"
    )
    assert paired([1] * 7 + [-1] * 6 + [0] * 87)["verdict"] == "too few questions to tell"

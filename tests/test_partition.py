import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rose
from rose import reference

both = pytest.mark.parametrize("core", [rose, reference], ids=["rust", "reference"])
cosines = st.lists(
    st.floats(-1, 1)
    | st.sampled_from([0, 0.25, 0.5, 1])
    | st.integers(0, 9).map(lambda n: n / 2**25),
    max_size=60,
)


@given(cosines, st.integers(1, 70))
def test_buckets_keep_the_invariants_and_equal_the_reference(similarities, k):
    buckets = [bucket.tolist() for bucket in rose.partition(similarities, k)]
    assert len(buckets) == min(k, len(similarities))
    assert all(buckets)
    in_order = sorted(range(len(similarities)), key=lambda p: (round(similarities[p] * 2**24), p))
    assert [position for bucket in buckets for position in bucket] == in_order
    assert buckets == [bucket.tolist() for bucket in reference.partition(similarities, k)]


@both
@pytest.mark.parametrize(
    ("similarities", "k", "expected"),
    [
        ([1, 0.5, 0.25, 0], 2, [[3, 2], [1, 0]]),  # an edge belongs to the bucket above
        ([0, 0.01, 0.09, 0.1, 1], 3, [[0, 1], [2, 3], [4]]),  # the empty middle forces a split
        ([0, 0.1, 0.9, 1], 3, [[0], [1], [2, 3]]),  # the least similar is split on a tie
        ([0.3] * 5, 2, [[0, 1], [2, 3, 4]]),
        ([0.2, 0.1], 10**30, [[1], [0]]),
        ([], 3, []),
    ],
)
def test_buckets_worked_by_hand(core, similarities, k, expected):
    assert [bucket.tolist() for bucket in core.partition(similarities, k)] == expected


@given(st.lists(st.integers(0, 1000), min_size=1).filter(any), st.randoms())
def test_entropy_ignores_order_and_equals_the_reference(counts, random):
    shuffled = random.sample(counts, len(counts))
    assert rose.entropy(counts) == rose.entropy(shuffled) == reference.entropy(shuffled)


@both
def test_entropy_worked_by_hand(core):
    assert str(core.entropy([20])) == "0.0"
    assert core.entropy({"a": 5, "b": 5}.values()) == pytest.approx(math.log(2))
    assert core.entropy([18, 2, 0]) == pytest.approx(0.325083, abs=1e-6)


@both
@pytest.mark.parametrize("counts", [[], [0], [-1, 2], [np.nan], [[1]], ["a"], None])
def test_bad_counts_are_refused(core, counts):
    with pytest.raises(ValueError, match="counts"):
        core.entropy(counts)


@both
@pytest.mark.parametrize(("values", "k"), [([np.nan], 1), ([1e300], 1), ([[0]], 1), ([0], 0)])
def test_bad_partitions_are_refused(core, values, k):
    with pytest.raises(ValueError, match="must"):
        core.partition(values, k)

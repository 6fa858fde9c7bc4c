"""What the core works out over each row's neighbours equals the reference, on every kernel."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rose import _core, reference
from rose._labelling.maths.neighbours import Neighbours, unit

shapes = st.tuples(st.integers(0, 9), st.integers(0, 5), st.integers(1, 70), st.integers(1, 12))


def case(rows, neighbours, width, others):
    rng = np.random.default_rng([rows, neighbours, width, others])
    near = rng.integers(others, size=(rows, neighbours)).astype(np.uintp)
    queries, vectors = (unit(rng.normal(size=(count, width))) for count in (rows, others))
    return near, queries, vectors, rng.random(near.shape, np.float32)


@given(shapes)
def test_cosines_and_sums_equal_the_reference(shape):
    near, queries, vectors, weights = case(*shape)
    cosines = reference.neighbour_cosines(near, queries, vectors).tolist()
    sums = reference.neighbour_sums(near, weights, vectors).tolist()
    for kernel in _core.kernels():
        assert _core.neighbour_cosines(near, queries, vectors, kernel).tolist() == cosines
        assert _core.neighbour_sums(near, weights, vectors, kernel).tolist() == sums


def test_a_sheet_large_enough_for_threads_gives_what_numpy_gives():
    numbers, queries, vectors, _ = case(5001, 24, 96, 700)
    near = Neighbours.of(queries, vectors, numbers.astype(np.intp))
    expected = 1 - np.einsum("nd,nkd->nk", queries, vectors[numbers])
    np.testing.assert_allclose(near.distances, expected, atol=1e-6)
    expected = np.einsum("nk,nkd->nd", near.closeness(1.0), vectors[numbers])
    np.testing.assert_allclose(near.weighted_sum(vectors, 1.0), expected, atol=1e-4)


def test_arrays_that_do_not_fit_are_refused():
    near, queries, vectors, weights = case(4, 3, 8, 5)
    for work, arrays, cause in [
        (_core.neighbour_cosines, (near + 5, queries, vectors), "only 5 rows"),
        (_core.neighbour_cosines, (near, queries[1:], vectors), "one query"),
        (_core.neighbour_cosines, (near, queries, vectors[:, 1:].copy()), "as long as a vector"),
        (_core.neighbour_sums, (near, weights, vectors[:0]), "only 0 rows"),
        (_core.neighbour_sums, (near, weights[1:], vectors), "one weight"),
        (_core.neighbour_sums, (near, weights, vectors[:, ::2]), "C order"),
    ]:
        with pytest.raises(ValueError, match=cause):
            work(*arrays)


@pytest.mark.parametrize("odd", [np.nan, np.inf, 3e38])
def test_odd_numbers_end_no_process(odd):
    near, queries, vectors, weights = case(4, 3, 8, 5)
    vectors[:] = odd
    assert len(_core.neighbour_cosines(near, queries, vectors)) == near.size
    assert len(_core.neighbour_sums(near, weights, vectors)) == queries.size

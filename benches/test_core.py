"""The core beside its plain Python twin: `pytest benches`."""

import numpy as np
import pytest

import rose
from benches.pools import DIM, build_case
from rose import _core, reference

pytestmark = pytest.mark.parametrize("core", [rose, reference], ids=["rust", "reference"])
CASE = build_case(1000)
NEAR = np.random.default_rng(0).integers(1000, size=(100, 24)).astype(np.uintp)


def filled(core):
    index = core.Index(DIM)
    index.add(CASE.vectors, CASE.uncertainty, CASE.complexity)
    return index


@pytest.mark.benchmark(group="add 1,000 rows")
def test_add(benchmark, core):
    assert len(benchmark(filled, core)) == 1000


@pytest.mark.benchmark(group="select from 1,000 rows")
def test_select(benchmark, core):
    rows = benchmark(filled(core).select, CASE.queries[1])
    other = reference if core is rose else rose
    assert rows.tolist() == filled(other).select(CASE.queries[1]).tolist()


@pytest.mark.benchmark(group="the 16 nearest of 1,000 rows, for 32 queries")
def test_nearest(benchmark, core):
    rows = benchmark(filled(core).nearest, CASE.queries[:32], 16)
    other = reference if core is rose else rose
    assert rows.tolist() == filled(other).nearest(CASE.queries[:32], 16).tolist()


@pytest.mark.benchmark(group="the cosines of 100 rows with 24 neighbours each")
def test_neighbour_cosines(benchmark, core):
    work = (_core if core is rose else core).neighbour_cosines
    cosines = benchmark(work, NEAR, CASE.vectors[:100], CASE.vectors)
    assert cosines[:24] == pytest.approx(CASE.vectors[NEAR[0]] @ CASE.vectors[0], abs=1e-6)


@pytest.mark.benchmark(group="the sums of 100 rows' 24 neighbours")
def test_neighbour_sums(benchmark, core):
    work = (_core if core is rose else core).neighbour_sums
    sums = benchmark(work, NEAR, np.ones(NEAR.shape, np.float32), CASE.vectors)
    assert sums[:DIM] == pytest.approx(CASE.vectors[NEAR[0]].sum(axis=0), abs=1e-5)


@pytest.mark.benchmark(group="partition 1,000 similarities")
def test_partition(benchmark, core):
    buckets = benchmark(core.partition, CASE.vectors @ CASE.queries[0], 8)
    assert sorted(np.concatenate(buckets)) == list(range(1000))


@pytest.mark.benchmark(group="entropy")
def test_entropy(benchmark, core):
    assert benchmark(core.entropy, [5, 5, 5, 5]) == pytest.approx(np.log(4))

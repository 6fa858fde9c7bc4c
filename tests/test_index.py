"""What `rose.Index` accepts and refuses, and how it is shared."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rose
from rose import reference

both = pytest.mark.parametrize("core", [rose, reference], ids=["rust", "reference"])
VECTORS = np.random.default_rng(0).integers(1, 50, size=(90, 7)).astype(float)


def filled(vectors, core=rose):
    index = core.Index(np.shape(vectors)[1])
    index.add(vectors, np.zeros(len(vectors)), np.arange(len(vectors)) % 11)
    return index


@both
@pytest.mark.parametrize(
    "spell",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
        lambda a: a[::-1].copy()[::-1],
        lambda a: np.frombuffer(b"x" + a.tobytes(), offset=1).reshape(a.shape),
        lambda a: a * 2.0**900,
        lambda a: a * 2.0**-1000,
        *(lambda a, t=t: a.astype(t) for t in ("f2", "f4", ">f4", ">f8", "g", "i8", "u1")),
    ],
)
def test_any_dtype_stride_or_scale(core, spell):
    expected = filled(VECTORS).select(VECTORS[3]).tolist()
    assert filled(spell(VECTORS), core).select(spell(VECTORS[3])).tolist() == expected


@both
@pytest.mark.parametrize(
    ("vectors", "uncertainty", "complexity", "cause"),
    [
        ([[1] * 7, [0] * 7], [0, 0], [99, 99], "zeros"),
        ([[1] * 7, [np.nan] * 7], [0, 0], [99, 99], "NaN"),
        ([[np.inf] * 7], [0], [99], "infinity"),
        ([1] * 7, [0], [1], "shape"),
        ([[1] * 6], [0], [1], "shape"),
        ([[1] * 7, [1]], [0, 0], [1, 1], "regular"),
        ([["a"] * 7], [0], [1], "real numbers"),
        ([[1j] * 7], [0], [1], "real numbers"),
        ([[1] * 7], [0, 0], [1], "uncertainty"),
        ([[1] * 7], [-1], [1], "negative"),
        ([[1] * 7], [0], [np.nan], "complexity"),
    ],
)
def test_a_bad_add_changes_nothing(core, vectors, uncertainty, complexity, cause):
    index = filled(VECTORS, core)
    before = index.select(VECTORS).tolist()
    with pytest.raises(ValueError, match=cause):
        index.add(vectors, uncertainty, complexity)
    assert len(index) == 90
    assert index.select(VECTORS).tolist() == before


@both
@pytest.mark.parametrize("rows", [0, 90])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"k": 0}, "k must"),
        ({"k": 2.5}, "k must"),
        ({"lam": 0.99}, "lam must"),
        ({"lam": np.nan}, "lam must"),
        ({"query": [0] * 7}, "zeros"),
        ({"query": [[1] * 7, [np.nan] * 7]}, "NaN"),
        ({"query": [1] * 8}, "shape"),
        ({"mask": [True]}, "mask"),
        ({"mask": [1] * 90}, "mask"),
    ],
)
def test_a_bad_select_is_refused(core, rows, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        filled(VECTORS[:rows], core).select(**{"query": [1] * 7, **arguments})


@both
@pytest.mark.parametrize("dim", [0, -1, 2.0, 10**30, None])
def test_a_bad_dimension_is_refused(core, dim):
    with pytest.raises(ValueError, match="dim"):
        core.Index(dim)


def test_masked_rows_are_as_if_never_added():
    mask = np.arange(90) % 3 > 0
    kept = rose.Index(7)
    kept.add(VECTORS[mask], np.zeros(60), (np.arange(90) % 11)[mask])
    expected = np.flatnonzero(mask)[kept.select(VECTORS)]
    assert filled(VECTORS).select(VECTORS, mask=mask).tolist() == expected.tolist()


def test_readers_see_only_whole_appends():
    batches = np.random.default_rng(1).normal(size=(40, 500, 32))
    query, merits = batches[0, 0], (np.zeros(500), np.arange(500))
    serial, shared, states = rose.Index(32), rose.Index(32), {()}
    for number, batch in enumerate(batches):
        serial.add(batch, merits[0], merits[1] + 500 * number)
        states.add(tuple(serial.select(query)))

    def read():
        seen = {tuple(shared.select(query))}
        while len(shared) < len(serial):
            seen.add(tuple(shared.select(query)))
        return seen

    with ThreadPoolExecutor(4) as threads:
        readers = [threads.submit(read) for _ in range(4)]
        for number, batch in enumerate(batches):
            shared.add(batch, merits[0], merits[1] + 500 * number)
    assert all(reader.result() <= states for reader in readers)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_a_child_forked_while_threads_are_busy_goes_on():
    vectors = np.random.default_rng(2).standard_normal((10_000, 768), np.float32)
    index, stop = filled(vectors), threading.Event()
    expected = index.select(vectors[0]).tolist()

    def keep_busy():
        while not stop.is_set():
            index.select(vectors[1])
            index.add(vectors[-1:], [9], [0])  # a copy that can never win

    def in_child():
        index.add(vectors[-1:], [9], [0])
        assert index.select(vectors[0]).tolist() == expected

    with ThreadPoolExecutor(2) as threads:
        busy = [threads.submit(keep_busy) for _ in range(2)]
        try:
            for _ in range(8):
                child = multiprocessing.get_context("fork").Process(target=in_child)
                child.start()
                child.join(60)
                child.kill()
                assert child.exitcode == 0
        finally:
            stop.set()
    assert [thread.exception() for thread in busy] == [None, None]

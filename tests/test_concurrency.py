"""`stream` and `aask`."""

import asyncio
import itertools
import threading

import pytest

from support.scripted import add_up, embed, paper


def test_jobs_are_in_flight_together_and_results_keep_their_order():
    together = threading.Barrier(8, timeout=30)

    def model(prompt):
        together.wait()
        return add_up(prompt)

    with paper(model, embedder=embed, paths=1) as reasoner:
        results = reasoner.stream((f"{n} + 1?" for n in range(32)), jobs=8)
        assert [result.answer for result in results] == [str(n + 1) for n in range(32)]
        assert len(reasoner.pool) == 32


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize("bad", ["fail", "", {"text": "a wrong key"}])
def test_an_error_comes_after_the_results_before_it(jobs, bad):
    def model(prompt):
        if "Q: fail" in prompt:
            raise ValueError("failed")
        return add_up(prompt)

    with paper(model, embedder=embed, paths=1) as reasoner:
        results = reasoner.stream(["1", {"question": "2"}, bad, "4"], jobs=jobs)
        assert [next(results).answer, next(results).answer] == ["1", "2"]
        with pytest.raises(ValueError, match=r"failed|empty|key"):
            next(results)


@pytest.mark.parametrize("jobs", [1, 4])
def test_an_endless_stream_is_read_lazily(jobs):
    with paper(add_up, embedder=embed, paths=1) as reasoner:
        results = reasoner.stream(map(str, itertools.count()), jobs=jobs)
        assert [result.answer for result in itertools.islice(results, 3)] == ["0", "1", "2"]
        results.close()


def test_aask_leaves_the_loop_free_and_stops_when_cancelled():
    started, released, calls = threading.Event(), threading.Event(), []

    def model(prompt):
        calls.append(prompt)
        started.set()
        assert released.wait(30)
        return add_up(prompt)

    async def main(reasoner):
        task = asyncio.create_task(reasoner.aask("1 + 1?"))
        await asyncio.to_thread(started.wait)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        released.set()
        return await reasoner.aask("2 + 2?")

    with paper(model, embedder=embed) as reasoner:
        assert asyncio.run(main(reasoner)).answer == "4"
        reasoner._threads.shutdown()
        assert [experience.answer for experience in reasoner.pool] == ["4"]
    assert sum("1 + 1" in prompt for prompt in calls) == 1

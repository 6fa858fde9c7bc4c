"""Several questions in one batch, on real llama.cpp and weights."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from rose import LocalModel, RoseError, Sampling
from rose._models.base import Prompt, Request
from rose._models.local.context import Context
from support.real import small_model

pytestmark = pytest.mark.real


def counting(start, tokens=18, **fields):
    numbers = ", ".join(map(str, range(start, start + 5)))
    prompt = Prompt((), f"Count from {start} to {start + 30}.", f"{numbers},")
    return Request(prompt, 2, Sampling(temperature=0, max_tokens=tokens), **fields)


@pytest.fixture(scope="module")
def model():
    with contextlib.closing(LocalModel(small_model())) as loaded:
        yield loaded


@pytest.fixture
def widths(monkeypatch):
    seen, step = [], Context.step

    def counted(context, steps):
        seen.append(sum(own.is_read for own in steps))
        return step(context, steps)

    monkeypatch.setattr(Context, "step", counted)
    return seen


def together(work, items):
    with ThreadPoolExecutor(len(items)) as threads:
        return list(threads.map(work, items))


def test_questions_share_steps_and_each_sees_only_its_own_prompt(model, widths):
    starts = [10, 20, 30, 40, 50, 60]
    found = together(model.sample, [counting(start) for start in starts])
    assert max(widths) > 4
    for start, samples in zip(starts, found, strict=True):
        for path in samples.completions:
            assert path.text.startswith(f" {start + 5}, {start + 6}, {start + 7}, {start + 8}")


def test_several_rows_labels_are_scored_together_as_they_are_alone(model, widths):
    labels = ("count up", "count down", "say nothing", "say more")
    prompts = (Prompt((), f"{n}, {n + 1}?", system="Name the task. " * 20) for n in range(6))
    requests = [Request(prompt, one_of=labels, wants_probabilities=True) for prompt in prompts]
    alone = [model.sample(request).probabilities for request in requests]
    assert max(widths) <= 2
    together(model.sample, requests)  # the cache grows to hold them
    for samples, expected in zip(together(model.sample, requests), alone, strict=True):
        assert samples.probabilities == pytest.approx(expected, abs=0.05)
        assert samples.usage.cached_tokens > samples.usage.prompt_tokens / 2
    assert max(widths) > 2


def test_votes_in_company_keep_their_prompts_between_waves(model, monkeypatch):
    monkeypatch.setattr("rose._models.local.batch._GRACE", 0.3)  # a busy machine needs longer

    def vote(start):
        model.sample(first := counting(start, start // 5, reserve=2))
        return model.sample(replace(first, drawn=2, reserve=0)).usage.prompt_tokens

    together(model.sample, [counting(70), counting(80), counting(90)])  # grows the cache
    assert together(vote, [10, 20, 30, 40]) == [0] * 4


def test_a_steady_stream_that_outgrows_the_cache_makes_it_grow(widths):
    with contextlib.closing(LocalModel(small_model())) as fresh:
        fresh.sample(replace(counting(5, 2), paths=5))  # leaves room for two questions
        requests = [counting(n, 12 + 5 * (n % 3)) for n in range(10, 18)]
        widths.clear()
        together(fresh.sample, requests)
    assert max(widths) > 8


def test_more_questions_than_the_cache_holds_wait_and_a_failure_stays_alone(model):
    (cancelled := threading.Event()).set()
    requests = [replace(counting(n, 3), paths=30) for n in range(10, 15)]
    requests += [counting(20, abandoned=cancelled), counting(30, one_of=("35", "cat"))]

    def outcome(request):
        try:
            return len(model.sample(request).completions)
        except RoseError as error:
            return str(error)

    assert together(outcome, requests) == [*[30] * 5, "the question was cancelled", 2]


def test_closing_ends_every_question_in_flight(monkeypatch):
    model, stepped, step = LocalModel(small_model()), threading.Event(), Context.step
    monkeypatch.setattr(Context, "step", lambda *both: stepped.set() or step(*both))
    with ThreadPoolExecutor(4) as threads:
        futures = [threads.submit(model.sample, counting(n, 400)) for n in range(10, 14)]
        assert stepped.wait(60)
        model.close()
        assert all("closed" in str(future.exception(60)) for future in futures)


def test_an_interrupted_question_leaves_the_model_usable(model, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    expected = model.sample(counting(10)).completions
    with monkeypatch.context() as patch:
        patch.setattr(Context, "step", interrupt)
        with pytest.raises(KeyboardInterrupt):
            model.sample(counting(20))
    assert model.sample(counting(10)).completions == expected

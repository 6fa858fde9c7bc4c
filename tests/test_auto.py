"""The default method, and its guard."""

import math
import random
import warnings

import pytest

import rose
from rose import Rose
from support.scripted import add_up, saying


def alike(texts):
    return [[9, random.Random(texts[0]).random()]]


def by_angle(texts):
    angle = math.radians(int(texts[0].split()[0]))
    return [[math.cos(angle), math.sin(angle)]]


def voting(answers):
    return saying(*(f"The answer is {answer}." for answer in answers))


@pytest.mark.parametrize(
    ("answers", "paths", "is_stored"),
    [("111", 3, True), ("121111", 6, True), ("1212121212", 10, False)],
)
def test_it_stops_early_and_stores_only_a_clear_vote(answers, paths, is_stored):
    with Rose(voting(answers), embedder=alike, paths=10) as reasoner:
        result = reasoner.ask("Which?")
        assert (reasoner.settings["method"], len(result.paths)) == ("auto", paths)
        assert len(reasoner.pool) == is_stored


def test_asking_again_replaces_the_old_answer_even_by_an_unclear_one():
    with Rose(voting("111" + "2323"), embedder=alike, paths=4) as reasoner:
        reasoner.ask("Which?")
        reasoner.ask_again("Which?")
        assert [experience.answer for experience in reasoner.pool] == ["2"]


def test_it_keeps_neither_a_loop_nor_the_longest_path():
    sound, short = "We add the two.\nThe answer is 1.", "The answer is 1."
    loop, ramble = (
        "And so we add them once more. " * 9 + short,
        f"Well, now, let me see, hm. {sound}",
    )
    for paths, kept in [
        ((short, sound, ramble), sound),
        ((loop, loop, short), short),
        ((loop,), None),
    ]:
        with Rose(saying(*paths), embedder=alike) as reasoner:
            assert reasoner.ask("Which?").rationale == kept
            assert len(reasoner.pool) == bool(kept)


def test_it_shows_the_two_nearest_that_are_related_and_sure_and_verified_ones_first():
    def shown(question="0", **settings):
        result = reasoner.using(learn=False, **settings).ask(question)
        return [experience.question for experience in result.demonstrations]

    with Rose(voting("1" * 16 + "1122"), embedder=by_angle, paths=4, seed=1) as reasoner:
        list(reasoner.using(method="nearest").stream(["80", "30", "20", "10", "1"]))
        assert (shown(), shown(k=1), shown(threshold=0.7)) == (["20", "10"], ["10"], ["10", "1"])
        assert (shown("140"), shown("200")) == (["80"], [])
        reasoner.pool.seed([{"question": "40", "rationale": "So.", "answer": 1}])
        assert shown() == ["10", "40"]
        reasoner.pool.correct("40", 1, "A long way round. " * 200)
        assert (shown(), shown(max_demonstration_tokens=2000)) == ([], ["10", "40"])


def swayed(alone, shown):
    """A model whose paths are right that often, without and with its own examples."""
    rng = random.Random(0)

    def model(prompt):
        model.calls += 1
        chance = shown if "We add" in prompt else alone
        return add_up(prompt) if rng.random() < chance else f"It is {rng.randrange(1000, 9999)}."

    model.calls = 0
    return model


def own_shown(results):
    return sum(any(not shown.verified for shown in r.demonstrations) for r in results)


QUESTIONS = [f"What is {n} + 1?" for n in range(200)]


def test_a_harmed_model_is_shown_only_verified_rows_and_that_is_said_once(tmp_path):
    settings = {"embedder": alike, "paths": 8, "seed": 0, "pool": tmp_path / "p"}
    with (
        Rose(swayed(0.95, 0.4), **settings) as reasoner,
        pytest.warns(UserWarning, match="hidden") as said,
    ):
        results = list(reasoner.stream(QUESTIONS))
    assert (len(said), own_shown(results[80:])) == (1, 0)
    with Rose(swayed(0.95, 0.95), **settings) as mended:
        mended.pool.seed([{"question": "One?", "rationale": "So.", "answer": 1}])
        assert [shown.verified for shown in mended.ask("2?").demonstrations] == [True]
        later = list(mended.using(learn=False).stream(f"{n}?" for n in range(1200)))
    assert own_shown(later[-50:]) == 50  # it kept probing, and saw that the harm was over


@pytest.mark.parametrize("chances", [(0.6, 0.9), (0.8, 0.8)], ids=["helped", "unmoved"])
def test_another_model_keeps_its_examples_and_pays_for_few_probes(chances):
    model = swayed(*chances)
    with Rose(model, embedder=alike, paths=8, seed=0) as reasoner, warnings.catch_warnings():
        warnings.simplefilter("error")
        results = list(reasoner.stream(QUESTIONS))
    assert own_shown(results[20:]) == 180
    assert 1 < model.calls / sum(len(result.paths) for result in results) < 1.25


def test_a_probes_tokens_count_in_usage():
    prompts = []

    def model(prompt):
        prompts.append(prompt)
        return "It is 1."

    with Rose(model, embedder=alike, seed=0) as reasoner:
        results = list(reasoner.stream(QUESTIONS[:40]))
    assert sum(result.usage.completion_tokens for result in results) == 2 * len(prompts)
    assert len(prompts) > sum(len(result.paths) for result in results)


@pytest.mark.filterwarnings("ignore:.*hidden")
def test_the_guard_survives_a_resume_and_the_summary_shows_it(tmp_path, capsys):
    for count in (100, 130):
        with Rose(swayed(0.95, 0.4), embedder=alike, paths=8, seed=0) as reasoner:
            rows = rose.run(reasoner, QUESTIONS[:count], output=tmp_path / "out")
    assert not any(row["demonstrations"] for row in rows[100:])
    assert capsys.readouterr().err.count("The guard is hiding") == 2

"""The baselines and ablations, each a row of settings for the one pipeline."""

import pytest

from rose import Rose
from rose._reasoning.methods import METHODS
from support.scripted import ScriptedModel, add_up, embed, saying

QUESTIONS = [f"What is {n} + 1?" for n in range(6)]


@pytest.mark.parametrize("name", METHODS)
def test_each_method_shows_samples_and_stores_what_its_name_says(name):
    with Rose(add_up, embedder=embed, method=name, k=2, paths=7, seed=1) as reasoner:
        *_, last = reasoner.stream(QUESTIONS)
        learns = name.startswith(("rose", "auto-cot"))
        assert len(reasoner.pool) == (6 if learns else 0)
    votes = name.endswith("-sc") or (name.startswith("rose") and name != "rose-diversity")
    assert len(last.paths) == (5 if "tree" in name else 7 if votes else 1)
    assert len(last.demonstrations) == (2 if learns or name.startswith("few-shot") else 0)
    assert ("devise a plan" in last.prompt) == ("plan-and-solve" in name)
    assert last.answer == "6" or "tree" in name  # there the script adds up its own plan too


def test_a_method_without_a_vote_is_greedy():
    model = ScriptedModel("The answer is 1.")
    Rose(model, embedder=embed, method="zero-shot").ask("How many?")
    assert [(request.paths, request.temperature) for request in model.requests] == [(1, 0)]


def test_few_shot_shows_the_users_own_examples():
    own = [{"question": "Two twos?", "rationale": "Double it.", "answer": 4}]
    prompt = Rose(add_up, embedder=embed, method="few-shot", examples=own).ask("1?").prompt
    assert prompt.startswith(
        "Q: Two twos?\nA: Let's think step by step. Double it. The answer is 4."
    )


def test_auto_cot_takes_the_centre_of_each_cluster():
    def embed(texts):
        return [[int(number) for number in texts[0].split()]]

    with Rose(add_up, embedder=embed, method="auto-cot", k=2) as reasoner:
        *_, last = reasoner.stream(["9 0", "9 1", "9 2", "0 9", "1 9", "2 9", "5 5"])
    assert {shown.question for shown in last.demonstrations} == {"9 1", "1 9"}


@pytest.mark.parametrize(
    ("arguments", "picks"),
    [
        ({}, {3}),
        ({"method": "rose-middle-complexity"}, {2}),
        ({"method": "rose-lowest-complexity"}, {1}),
        ({"method": "rose-uncertainty"}, {1, 2, 3}),
        ({"method": "rose-diversity"}, {1, 2, 3, 9}),
        ({"threshold": 0.6}, {9}),
        ({"threshold": 0.4}, {3}),
    ],
)
def test_an_ablation_changes_one_rule_of_selection(tmp_path, arguments, picks):
    for lines in (1, 2, 3, 9):  # only the longest has a split vote
        path = "So.\n" * (lines - 1) + "The answer is 1."
        model = saying(*[path] * 4, "It is 2." if lines == 9 else path)
        with Rose(model, embedder=embed, pool=tmp_path / "p", paths=5) as reasoner:
            reasoner.ask(f"{lines}?")
    with Rose(
        add_up, embedder=embed, pool=tmp_path / "p", k=1, learn=False, seed=0, **arguments
    ) as r:
        results = r.stream(f"{n} + 1?" for n in range(40))
        assert {result.demonstrations[0].complexity for result in results} == picks


def test_a_tree_follows_the_ballots_and_not_the_majority_answer():
    plans = [f"Plan {n}." for n in range(1, 6)]
    solutions = [f"The answer is {n}." for n in (1, 1, 1, 8, 1)]

    def ballots(*choices):
        return [f"The best choice is {choice}" for choice in choices]

    model = ScriptedModel(*plans, *ballots(2, 2, 2, 3, 9), *solutions, *ballots(4, 4, 4, 4, 1))
    result = Rose(model, embedder=embed, method="tree-of-thoughts").ask("How many?")
    assert (result.answer, result.rationale) == ("8", "Plan 2.\nSolution: The answer is 8.")
    assert result.uncertainty == pytest.approx(0.4 + 0.2)
    assert result.usage.prompt_tokens == 4 * 10

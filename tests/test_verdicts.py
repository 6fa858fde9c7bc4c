"""What an evaluation needs for a verdict: the greedy path, pooled sets, a frozen pool, a budget."""

import re
import threading
from dataclasses import dataclass

import pytest

import rose
from rose import Method, parts
from support import command
from support.scripted import add_up, embed


def sums(count, first=0):
    return [{"question": f"What is {n} + 1?", "gold": n + 1} for n in range(first, first + count)]


def needs_examples(prompt):
    return add_up(prompt) if prompt.count("Q: ") > 1 or "is 0 + 1" in prompt else "It is 0."


@pytest.fixture
def evaluate(tmp_path):
    def run(dataset, model=needs_examples, **options):
        usual = {"embedder": embed, "output": tmp_path / "out", "progress": False, "paths": 3}
        return rose.evaluate(dataset, model=model, **usual | options)

    return run


def test_sets_too_small_alone_give_a_verdict_together(evaluate):
    rows = evaluate({"a": sums(5), "b": sums(5, 10)}, methods=["nearest", "zero-shot-sc"])
    assert [row["label"] for row in rows] == ["nearest", "zero-shot-sc", "zero-shot"] * 2
    assert rows[0]["against_greedy"]["verdict"] == "too few questions to tell"
    pooled = rows[0]["over_all_sets"]["against_greedy"]
    assert (pooled["questions"], pooled["wins"], pooled["verdict"]) == (10, 8, "helps")
    assert pooled["paths"]["difference"] == pytest.approx(0.8)


def test_a_frozen_pool_is_grown_first_and_then_costs_one_path_a_question(evaluate, tmp_path):
    prompts = []

    def model(prompt):
        prompts.append(prompt)
        return needs_examples(prompt)

    ours, greedy = evaluate(sums(10), model, methods=["nearest"], warm_up=3, jobs=4)
    assert len(prompts) == 3 * 3 + 7 + 7
    assert (ours["questions"], ours["paths"], ours["accuracy"], greedy["accuracy"]) == (7, 1, 1, 0)
    assert (ours["warm_up"]["questions"], greedy["warm_up"]) == (3, None)
    shown = {number for p in prompts for number in re.findall(r"is (\d+) \+", p)[:-1]}
    assert shown == {"0", "1", "2"}
    assert len((tmp_path / "out" / "report.csv").read_text().splitlines()) == 1 + 7


def test_a_frozen_evaluation_is_extended_without_a_second_warm_up(evaluate, server):
    model = rose.OpenAIModel("mock", server.url)
    evaluate(sums(5), model, methods=["nearest"], warm_up=3, temperature=0.7)
    server.bodies = []
    assert [row["questions"] for row in evaluate(sums(7), model)] == [4, 4]
    assert [body["temperature"] for body in server.bodies] == [0] * 4


def test_no_gold_of_a_scored_question_reaches_a_frozen_pool(evaluate):
    ours, _ = evaluate(sums(6), methods=["nearest"], warm_up=2, feedback=1)
    assert ours["sample_prompt"].count("Q: ") == 3


def test_independent_questions_run_at_once(evaluate):
    together = threading.Barrier(4, timeout=20)

    def model(prompt):
        together.wait()
        return add_up(prompt)

    (row,) = evaluate(sums(8), model, methods=["zero-shot"], jobs=4, output=None)
    assert row["accuracy"] == 1


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_budget_stops_it_with_a_report_and_a_larger_one_goes_on(evaluate, jobs):
    def spent(rows):
        return sum(row["cost"] * row["questions"] for row in rows)

    options = {"methods": ["zero-shot-sc"], "prices": (1e6, 1e6), "jobs": jobs}
    with pytest.raises(rose.RoseError, match="budget") as stopped:
        evaluate(sums(20), max_cost=800, **options)
    assert 400 < spent(stopped.value.rows) <= 800
    with pytest.raises(rose.RoseError, match="budget") as again:
        evaluate(sums(20), max_cost=800, **options)
    assert spent(again.value.rows) <= 800
    assert [row["questions"] for row in evaluate(sums(20), max_cost=9000, **options)] == [20, 20]


def test_a_budget_that_ends_in_the_warm_up_is_named(evaluate):
    with pytest.raises(rose.RoseError, match="budget of 100 tokens") as stopped:
        evaluate(sums(9), methods=["nearest"], warm_up=5, max_total_tokens=100)
    assert stopped.value.rows == []


def test_a_field_of_any_part_can_be_swept(evaluate):
    @dataclass(frozen=True)
    class Newest:
        count: int = 1

        def select(self, question, pool, rng):
            return pool.take(range(len(pool))[-self.count :])

    rows = evaluate(sums(5), methods=[Method(Newest(), name="mine")], sweep={"count": [1, 3]})
    shown = {row["label"]: row["sample_prompt"].count("Q: ") - 1 for row in rows}
    assert shown == {"mine count=1": 1, "mine count=3": 3, "zero-shot": 0}
    rows = evaluate(sums(2), methods=["auto"], sweep={"most": [1, 2]}, output=None)
    assert [row["label"] for row in rows] == ["auto most=1", "auto most=2", "zero-shot"]


def test_a_name_stays_text_in_markdown_and_latex(evaluate, tmp_path):
    method = Method(parts.Nearest(), name="a|b_<i>\n100% & $x$")
    evaluate({"method": sums(2), "two": sums(2, 5)}, methods=[method])
    header, _, first, _ = (tmp_path / "out" / "report.md").read_text().splitlines()
    assert header.split()[:8] == ["|", "method", "|", "method", "|", "two", "|", "all"]
    assert first.startswith(r"| a\|b\_\<i\> 100% \& \$x\$ | 100.0%")
    assert r"100\% \& \$x\$" in (tmp_path / "out" / "report.tex").read_text()


def test_a_dry_run_says_what_it_could_show_and_counts_the_warm_up(tmp_path):
    rows = "".join(f"What is {n} + 1?,{n + 1}\n" for n in range(440))
    (tmp_path / "sums.csv").write_text(f"question,gold\n{rows}")
    flags = ["--dataset", "sums.csv", "--method", "rose", "--warm-up", 40, "--dry-run"]
    printed = command.rose("eval", *flags, cwd=tmp_path).stdout
    assert re.search(r"rose +440 +440 +1,200 ", printed)
    assert "7 points on sums.csv" in printed


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"warm_up": 3}, "leaves none"),
        ({"warm_up": -1}, "warm_up must"),
        ({"warm_up": 1, "labels": ["1", "2", "3"]}, "for reasoning"),
        ({"max_cost": 1}, "needs prices"),
        ({"sweep": {"most": [object()]}}, "numbers, texts"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(evaluate, tmp_path, options, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate(sums(3), **options)
    assert not list(tmp_path.iterdir())

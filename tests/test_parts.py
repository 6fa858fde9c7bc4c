"""A user's own parts, model and embedder."""

import ast
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError, dataclass, replace
from pathlib import Path

import pytest

import rose
from rose import METHODS, Method, Rose, RoseError, parts
from support.scripted import add_up, embed, saying


def test_a_method_is_a_frozen_value():
    assert replace(Method(), name="rose") == METHODS["rose"] != METHODS["nearest"]
    assert len(set(METHODS.values())) == len(METHODS)
    with pytest.raises(FrozenInstanceError):
        METHODS["rose"].selector = parts.Nearest()


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Method(parts.Nearest), r"Nearest\(\), not a class"),
        (lambda: Method(template=parts.Nearest()), "template needs a method example"),
        (lambda: parts.Buckets(lam=0.5), "lam"),
        (lambda: parts.Buckets(pick="best"), "pick"),
        (lambda: Rose(add_up, embedder=embed, method=parts.Nearest()), "rose.Method"),
    ],
)
def test_a_wrong_part_is_named(build, cause):
    with pytest.raises(ValueError, match=cause):
        build()


def test_settings_reach_the_fields_of_their_name_and_leave_the_others():
    method = Method(parts.Nearest(k=2), reasoner=parts.Chain(paths=3))
    with Rose(add_up, embedder=embed, method=method, paths=4) as reasoner:
        assert {"k": 2, "paths": 4, "max_tokens": 512}.items() <= reasoner.settings.items()
        assert "lam" not in reasoner.settings
        assert len(reasoner.using(paths=1).ask("1?").paths) == 1
        assert (len(reasoner.ask("2?").paths), len(reasoner.pool)) == (4, 2)


def test_own_rules_for_reasoning_keeping_and_storing():
    class Twice:
        def reason(self, sampler):
            return sampler.vote([*sampler.draw(1), *sampler.draw(1, "again")])

    class Shortest:
        def keep(self, paths, rng):
            return min(paths, key=len)

    class Even:
        def stores(self, result):
            return int(result.answer) % 2 == 0

    model = saying("Well, it is 1.", "It is 1.", "Well, it is 2.", "It is 2.")
    method = Method(reasoner=Twice(), keep=Shortest(), store=Even())
    with Rose(model, embedder=embed, method=method) as reasoner:
        assert [result.votes for result in reasoner.stream("ab" for _ in "12")] == [
            {"1": 2},
            {"2": 2},
        ]
        assert [experience.rationale for experience in reasoner.pool] == ["It is 2."]


def test_a_templates_own_label_ends_a_path_that_runs_on():
    class Tickets:
        def example(self, experience):
            return experience.line, experience.answer

        def prompt(self, question, examples):
            return parts.Prompt(tuple(examples), question.line, "", None, "Ticket: ", "Sum:")

    model = saying("The answer is 1.\nTicket: 9?\nSum: The answer is 9.")
    with Rose(model, embedder=embed, method=Method(template=Tickets()), instructions="Add.") as r:
        *_, last = r.stream(["a", "b"])
    assert (last.answer, last.prompt) == ("1", "Add.\n\nTicket: a\nSum:1\n\nTicket: b\nSum:")


def test_a_model_and_an_embedder_need_no_base_class():
    class Mine:
        name, short = "mine", 0

        def sample(self, request):
            return parts.Samples.of("", [add_up(request.text())] * (request.paths - self.short))

        def embed(self, texts):
            return embed(texts)

    with Rose(
        model := Mine(), embedder=Mine(), method="rose", max_demonstration_tokens=99
    ) as reasoner:
        assert len(list(reasoner.stream(["1?", "2?"]))[1].demonstrations) == 1
        assert reasoner.pool.stats()["models"] == {"mine": 2}
        model.short = 1
        with pytest.raises(RoseError, match="mine must return Samples"):
            reasoner.ask("3?")


def test_the_pool_is_free_while_a_selector_computes_and_what_was_erased_is_not_shown():
    computing, may_finish = threading.Event(), threading.Event()

    @dataclass
    class Slow:
        def select(self, question, pool, rng):
            computing.set()
            assert may_finish.wait(30)
            assert len(pool.similarities) == len(pool.uncertainties) == len(pool) == 3
            assert set(pool.nearest(9)) == set(pool.by_buckets(9)) == set(pool.take([0, 1, 2]))
            return pool.take([0, 1, 2])

    with Rose(add_up, embedder=embed) as reasoner, ThreadPoolExecutor() as threads:
        list(reasoner.stream(["1?", "2?", "3?"]))
        slow = threads.submit(reasoner.using(method=Method(Slow())).ask, "4?")
        assert computing.wait(30)
        list(reasoner.stream(["5?", "6?"]))
        reasoner.pool.forget("2?")
        may_finish.set()
        assert [shown.question for shown in slow.result().demonstrations] == ["1?", "3?"]


@pytest.mark.parametrize("folder", ["_cli", "_serving", "integrations"])
def test_the_front_ends_use_nothing_private_of_another_object(folder):
    inner = {"pipeline", "named", "resources", "entries"}
    for file in (Path(rose.__file__).parent / folder).glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
                is_private = node.attr.startswith("_") and not node.attr.endswith("__")
                allowed = ast.unparse(node.value) in ("argparse", "os")
                assert allowed or not (is_private or node.attr in inner), ast.unparse(node)

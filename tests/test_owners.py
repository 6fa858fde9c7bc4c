"""An experience belongs to its caller, in SQLite and in PostgreSQL."""

import json

import pytest

from rose import METHODS, Pool, RoseError
from support.scripted import add_up, embed, paper


@pytest.fixture
def reasoner(location):
    with paper(add_up, embedder=embed, pool=location, paths=5) as opened:
        for number, user in enumerate([None, "ada", "bob", "", "operator"], 1):
            opened.ask(f"What is {number}?", user=user)
        yield opened


def seen(reasoner, user, **settings):
    result = reasoner.using(learn=False, **settings).ask("What is 9?", user=user)
    return "".join(sorted(shown.answer for shown in result.demonstrations))


def test_each_sees_their_own_and_the_operators(reasoner):
    users = [None, "ada", "bob", "", "operator", "Ada"]
    assert [seen(reasoner, user) for user in users] == ["1", "12", "13", "1", "15", "1"]
    assert seen(reasoner, "ada", share=True) == "1235"
    (result,) = reasoner.stream([{"question": "What is 8?", "user": "bob"}])
    assert {shown.answer for shown in result.demonstrations} == {"1", "3"}


def test_no_method_shows_another_callers_row():
    with paper(add_up, embedder=lambda texts: [[9, len(texts[0])]], paths=5, k=2) as reasoner:
        for number in range(8):
            reasoner.ask(f"What is {10**number}?", user="ada" if number % 2 else "bob")
        for name in (name for name, method in METHODS.items() if method.uses_pool):
            result = reasoner.using(method=name, learn=False).ask("What is 7?", user="ada")
            assert {shown.owner for shown in result.demonstrations} == {"user:ada"}, name


def test_one_question_has_a_row_for_each_owner_and_a_correction_stays_its_callers(reasoner):
    pool = reasoner.pool
    reasoner.ask("What is 2?", user="bob")
    with pytest.raises(RoseError, match="2 callers asked"):
        pool.get("What is 2?")
    pool.correct(pool.get("What is 2?", user="ada"), 77, "Ada's secret.")
    answers = [reasoner.ask("What is 2?", user=user) for user in ("ada", "bob", None)]
    assert [(r.answer, r.source) for r in answers] == [("77", "memory"), *[("2", "model")] * 2]
    assert not any("secret" in result.prompt for result in answers[1:])
    assert reasoner.ask_again(pool.get("What is 3?")).answer == "3"
    assert pool.get("What is 3?").owner == "user:bob"


def test_erasing_a_caller_reaches_other_workers_and_nobody_else(reasoner, location):
    assert seen(reasoner, "ada") == "12"
    with Pool(location) as pool:
        assert (pool.erase("ada"), pool.erase("ada")) == (1, 0)
        with pytest.raises(ValueError, match="name of a user"):
            pool.erase(None)
    assert [seen(reasoner, user) for user in ("ada", "bob")] == ["1", "13"]


def test_an_export_keeps_owners_tasks_and_rows_that_no_prompt_may_show(reasoner, tmp_path):
    reasoner.pool.export_jsonl(file := tmp_path / "export")
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    rows += [rows[0] | {"task": "another", "rationale": ""}]
    rows += [
        rows[1] | {"owner": "user:eve", "held": "wrong"},
        rows[2] | {"owner": "operator", "held": "review"},
    ]
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    with paper(add_up, embedder=embed) as copy:
        assert copy.pool.import_jsonl(file) == 7
        assert [seen(copy, user) for user in ("ada", "eve")] == ["12", "1"]
        copy.pool.export_jsonl(tmp_path / "again")
        assert [json.loads(line) for line in (tmp_path / "again").read_text().splitlines()] == rows
        del rows[1]["owner"]
        file.write_text(json.dumps(rows[1]))
        with pytest.raises(RoseError, match="lacks 'owner'"):
            copy.pool.import_jsonl(file)


def test_a_callers_near_duplicate_does_not_evict_anothers_row():
    with paper(add_up, embedder=lambda texts: embed([texts[0][0]]), max_size=2) as reasoner:
        reasoner.using(paths=1).ask("z 1?")
        reasoner.ask("a 1?", user="ada")
        reasoner.ask("a 2?", user="bob")
        assert [experience.owner for experience in reasoner.pool] == ["user:ada", "user:bob"]

"""What keeps an answer out of the pool, and what bounds the pool and the prompt."""

import pytest

from rose import RoseError
from support.command import records, rose, served_by
from support.scripted import add_up, embed, paper, saying


def voting(*answers):
    return saying(*(f"The answer is {answer}." for answer in answers))


def test_an_unsure_answer_is_marked_kept_and_not_stored():
    with paper(voting(*"1112211112"), embedder=embed, paths=5, min_confidence=0.8) as reasoner:
        unsure, sure = reasoner.stream(["Unsure?", "Sure?"])
        assert (unsure.abstained, unsure.answer, sure.abstained) == (True, "1", False)
        assert [experience.question for experience in reasoner.pool] == ["Sure?"]


def test_verify_keeps_failed_answers_out(server, tmp_path):
    (tmp_path / "checks.py").write_text("def even(question, answer): return int(answer) % 2 == 0")
    flags = ["--verify", "checks:even", *served_by(server)]
    results = records(rose("run", "-", *flags, input="1 + 2?\n2 + 2?\n3?\n", cwd=tmp_path).stdout)
    assert [result["rejected"] for result in results] == [True, False, True]
    assert [shown["answer"] for shown in results[2]["demonstrations"]] == ["4"]


def test_without_learning_the_file_is_used_and_unchanged(tmp_path):
    with pytest.raises(RoseError, match="no pool"):
        paper(add_up, embedder=embed, pool=tmp_path / "p", learn=False)
    with paper(add_up, embedder=embed, pool=tmp_path / "p") as reasoner:
        reasoner.ask("1 + 1?")
    before = (tmp_path / "p").read_bytes()
    with paper(add_up, embedder=embed, pool=tmp_path / "p", learn=False) as reasoner:
        assert [len(r.demonstrations) for r in reasoner.stream(["2?", "3?"])] == [1, 1]
    assert (tmp_path / "p").read_bytes() == before


def test_near_duplicates_go_first_then_the_most_uncertain_and_never_the_verified():
    def by_first_word(texts):
        return embed([texts[0].split()[0]])

    votes = {"a": "11123", "b 1": "11112", "b 2": "11111", "c": "11111", "d": "11122"}
    model = voting(*"".join(votes.values()))
    with paper(model, embedder=by_first_word, paths=5, max_size=4) as reasoner:
        reasoner.pool.seed([{"question": "seed", "rationale": "So.", "answer": 1}])
        held = [reasoner.ask(q) and [e.question for e in reasoner.pool] for q in votes]
    assert held[3:] == [["seed", "a", "b 2", "c"], ["seed", "b 2", "c", "d"]]


def test_verified_experiences_may_exceed_the_bound():
    with paper(add_up, embedder=embed, max_size=1) as reasoner:
        reasoner.pool.seed({"question": q, "rationale": "So.", "answer": 1} for q in "ab")
        reasoner.ask("1?")
        assert [experience.question for experience in reasoner.pool] == ["a", "b"]


def test_the_token_cap_drops_the_least_similar_first(tmp_path):
    with paper(add_up, embedder=embed, pool=tmp_path / "p") as reasoner:
        *_, whole = reasoner.stream(f"{n} + 1?" for n in range(9))
    with paper(add_up, embedder=embed, pool=tmp_path / "p", max_demonstration_tokens=60) as capped:
        result = capped.ask(whole.question)
    assert (result.demonstrations, result.dropped) == (whole.demonstrations[-3:], 5)

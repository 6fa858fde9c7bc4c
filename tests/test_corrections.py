"""Seeding, correcting, forgetting, and moving a pool's contents."""

import json
import re

import pytest

from rose import Pool, RoseError
from support.scripted import add_up, embed, paper, saying

EXAMPLE = {"question": "What is 5 + 5?", "rationale": "Two fives.", "answer": 10}


@pytest.fixture
def reasoner(tmp_path):
    with paper(add_up, embedder=embed, pool=tmp_path / "p.rose", paths=5) as opened:
        list(opened.stream(["What is 1 + 1?", "Zanzibar has 2 + 2?", "What is 3 + 3?"]))
        yield opened


def other_embedder(texts):
    return [[len(text), 1.0, text.count("a")] for text in texts]


def test_no_vote_replaces_a_verified_experience(reasoner):
    assert reasoner.pool.seed([{**EXAMPLE, "answer": "eleven"}]) == 1
    assert reasoner.ask(EXAMPLE["question"]).answer == "11"
    assert reasoner.ask_again(EXAMPLE["question"]).answer == "11"
    kept = reasoner.pool.get(EXAMPLE["question"])
    assert (kept.answer, kept.verified, kept.uncertainty) == ("11", True, 0)


@pytest.mark.parametrize("method", ["auto", "rose", "zero-shot"])
def test_a_verified_answer_answers_its_own_question_with_no_model(reasoner, tmp_path, method):
    assert reasoner.ask("What is 1 + 1?").source == "model"
    reasoner.pool.correct("What is 1 + 1?", 10, "In binary.")
    with paper(pytest.fail, embedder=embed, pool=tmp_path / "p.rose", method=method) as other:
        result = other.ask("What is  1 + 1?")
        assert other.ask("What is 1 + 1?", answer_type="text").answer == "10"
    assert (result.answer, result.source, result.rationale) == ("10", "memory", "In binary.")
    assert (result.usage.total_tokens, result.confidence) == (0, 1)


@pytest.mark.parametrize("tail", [None, "", "my notes\n"])
def test_an_export_replaces_only_an_earlier_export(reasoner, tmp_path, tail):
    (file := tmp_path / "export").touch()
    reasoner.pool.export_jsonl(file)
    file.write_text(
        '{"question": "a", "format_version": 1}\n' if tail is None else file.read_text() + tail
    )
    before = file.read_bytes()
    reasoner.pool.forget("What is 1 + 1?")
    if tail == "":
        assert reasoner.pool.export_jsonl(file) == len(file.read_text().splitlines()) == 2
    else:
        with pytest.raises(ValueError, match="only an earlier export"):
            reasoner.pool.export_jsonl(file)
        assert file.read_bytes() == before


def test_a_verified_experience_wins_its_bucket_over_a_longer_unanimous_one():
    with paper(saying("a\nb\nc\nThe answer is 2."), embedder=embed, k=1) as reasoner:
        reasoner.ask("1 + 1?")
        reasoner.pool.seed([EXAMPLE])
        assert [shown.verified for shown in reasoner.ask("2?").demonstrations] == [True]


def test_one_bad_example_seeds_nothing(reasoner):
    with pytest.raises(ValueError, match=r"example 2.*not an answer"):
        reasoner.pool.seed([EXAMPLE, {**EXAMPLE, "choices": ["1", "2"]}])
    assert len(reasoner.pool) == 3


def test_a_correction_lists_who_leaned_on_it_and_asking_again_shows_them_the_new_answer(reasoner):
    leaners = reasoner.pool.correct("Zanzibar has 2 + 2?", 5, "It is so there.")
    assert [leaner.question for leaner in leaners] == ["What is 3 + 3?"]
    assert "It is so there. The answer is 5." in reasoner.ask_again(leaners[0]).prompt
    assert len(reasoner.pool) == 3


def test_a_rationale_is_sampled_anew_and_hinted_only_if_need_be():
    def model(prompt):
        hint = re.search(r"Hint: the answer is (7)", prompt)
        return "Guided. The answer is 7." if hint else unaided(prompt)

    unaided = saying("The answer is 1.", "The answer is 1.", "Unaided. The answer is 2.")
    with paper(model, embedder=embed, paths=3) as reasoner:
        reasoner.ask("Which?")
        for answer, rationale in [(2, "Unaided"), (7, "Guided")]:
            reasoner.pool.correct("Which?", answer)
            assert reasoner.pool.get("Which?").rationale.startswith(rationale)
        with pytest.raises(RoseError, match="no path reached 9"):
            reasoner.pool.correct("Which?", 9)
        assert [(e.question, e.answer) for e in reasoner.pool] == [("Which?", "7")]


def test_what_is_forgotten_is_gone_from_the_files_while_another_has_them_open(reasoner, tmp_path):
    def is_on_disk():
        return any(b"Zanzibar" in file.read_bytes() for file in tmp_path.iterdir())

    assert is_on_disk()
    with Pool(tmp_path / "p.rose") as pool:
        assert [e.question for e in pool.forget("Zanzibar  has 2 + 2?")] == ["What is 3 + 3?"]
    assert not is_on_disk()
    with pytest.raises(LookupError, match="no experience"):
        reasoner.pool.forget("Zanzibar has 2 + 2?")


def test_search_puts_the_nearest_first(reasoner):
    (best, cosine), (_, second) = reasoner.pool.search("What is 3 + 3?", 2)
    assert (best.answer, cosine) == ("6", pytest.approx(1))
    assert second < 0.99


def test_an_export_comes_back_whole_with_no_embedder(reasoner, tmp_path, location):
    reasoner.pool.seed([{**EXAMPLE, "question": "Which \u2028 é?", "choices": ["9", "10"]}])
    assert reasoner.pool.export_jsonl(tmp_path / "one") == 4
    with Pool(location.replace("p.rose", "copy.rose")) as copy:
        assert (copy.import_jsonl(tmp_path / "one"), copy.import_jsonl(tmp_path / "one")) == (4, 0)
        copy.export_jsonl(tmp_path / "two")
        assert list(copy) == list(reasoner.pool)
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 99}, "upgrade"),
        ({"embedding": [0] * 12}, "embedding"),
        ({"embedding": [1, 2]}, "dimensions"),
        ({"rank": "low"}, "line 3"),
        ({"answer": None}, "texts"),
    ],
)
def test_one_bad_line_imports_nothing(reasoner, tmp_path, change, cause):
    reasoner.pool.export_jsonl(file := tmp_path / "export")
    *good, last = file.read_text().splitlines()
    file.write_text("\n".join([*good, json.dumps(json.loads(last) | change)]))
    with Pool(None) as pool:
        with pytest.raises(RoseError, match=cause):
            pool.import_jsonl(file)
        assert len(pool) == 0


def test_a_merge_keeps_the_more_certain_and_embeds_a_strangers_rows_again(reasoner, tmp_path):
    unsure = saying("It is 8.", "It is 8.", "It is 9.")
    with paper(unsure, embedder=other_embedder, pool=tmp_path / "other", paths=3) as other:
        list(other.stream(["What is 1 + 1?", "New?"]))
        other.pool.seed([{**EXAMPLE, "question": "What is 3 + 3?"}])
    assert reasoner.pool.merge(tmp_path / "other") == 2
    assert sorted(int(experience.answer) for experience in reasoner.pool) == [2, 4, 8, 10]
    assert [said.votes for said in reasoner.pool.get("What is 1 + 1?").evidence] == [
        {"2": 5},
        {"8": 2, "9": 1},
    ]
    assert reasoner.pool.search("New?", 1)[0][1] == pytest.approx(1)


def test_a_new_embedder_replaces_the_old_one_wholly_or_not_at_all(reasoner, tmp_path):
    def failing(texts):
        return [[0.0] if "3" in texts[0] else [1.0]]

    before = list(reasoner.pool)
    with Pool(tmp_path / "p.rose") as pool:
        with pytest.raises(RoseError, match="zero"):
            pool.reembed(failing)
        assert pool.stats()["embedder"] == "function:embed"
        pool.reembed(other_embedder)
    with pytest.raises(RoseError, match="other_embedder"):
        reasoner.ask("9?")
    with paper(add_up, embedder=other_embedder, pool=tmp_path / "p.rose") as reopened:
        assert list(reopened.pool) == before
        assert len(reopened.ask("9?").demonstrations) == 3

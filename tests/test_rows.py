"""A row keeps each model's evidence apart from each person's review, until it is erased."""

from dataclasses import asdict
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from rose import Pool, Rose
from support.scripted import all_rows, embed, paper, saying

DOCS = Path(__file__).parents[1] / "docs"


def answering(text):
    def model(prompt):
        return f"Working. The answer is {text}."

    return model


def test_feedback_and_another_model_erase_no_evidence(location):
    with Rose(answering("1"), embedder=embed, pool=location) as first:
        result = first.ask("Which?")
    with Rose(answering("2"), embedder=embed, pool=location) as second:
        second.ask("Which?")
        second.feedback("Which?", correct=False)
        second.feedback("Which?", 3)
        row = second.pool.get("Which?")
    assert (row.answer, row.verified, row.wrong) == ("3", True, ("1",))
    one, two = row.evidence
    assert (one.votes, two.votes, one.rationale) == ({"1": 3}, {"2": 3}, result.rationale)
    assert (one.model == two.model, one.identity == two.identity) == (True, False)
    assert one.tokens == result.usage.total_tokens
    said = [(review.judged, review.answer, review.reason) for review in row.reviews]
    assert said == [("1", None, "volunteered"), ("1", "3", "volunteered")]
    age = datetime.now(timezone.utc) - datetime.fromisoformat(row.reviews[0].time)
    assert timedelta(0) <= age < timedelta(hours=1)


def test_a_seed_and_a_correction_with_a_rationale_keep_the_evidence_too():
    with Rose(answering("1"), embedder=embed) as reasoner:
        list(reasoner.stream(["A?", "B?"]))
        reasoner.pool.seed([{"question": "A?", "rationale": "So.", "answer": 2}])
        reasoner.pool.correct("B?", 2, "So.")
        rows = list(reasoner.pool)
    assert [row.reviews[0].reason for row in rows] == ["seeded", "volunteered"]
    assert [(row.rationale, row.evidence[0].answer) for row in rows] == [("So.", "1")] * 2


def test_feedback_that_changes_nothing_writes_nothing(tmp_path):
    with Rose(answering("1"), embedder=embed, pool=tmp_path / "p") as reasoner:
        reasoner.feedback(reasoner.ask("A?"), correct=True)
        reasoner.ask("B?")
        before = list(map(asdict, reasoner.pool))
        reasoner.feedback(reasoner.ask("A?"), correct=True)
        reasoner.feedback("A?", "1.0")
        assert list(map(asdict, reasoner.pool)) == before


def test_unsure_answers_are_all_kept_and_no_caller_evicts_another():
    unsure = saying("The answer is 1.", "The answer is 2.")
    with Rose(unsure, embedder=embed, paths=2) as reasoner:
        first = reasoner.ask("Only this?", user="ada")
        list(reasoner.stream({"question": f"{n}?", "user": "bo"} for n in range(1010)))
        assert len(reasoner.pool.unverified()) == 1011
        assert reasoner.feedback(first.experience_id, 3, user="ada").verified


@pytest.mark.parametrize("method", ["auto", "rose"])
def test_an_abstained_answer_is_kept_for_review_and_never_shown(method):
    unsure = saying("The answer is 1.", "The answer is 2.")
    with Rose(unsure, embedder=embed, paths=2, min_confidence=0.9, method=method) as reasoner:
        assert reasoner.ask("A?").abstained
        assert (reasoner.pool.get("A?").held, reasoner.ask("B?").demonstrations) == ("review", ())


def test_max_size_takes_held_rows_first_and_a_persons_marks_last():
    with paper(answering("1"), embedder=embed, max_size=3) as reasoner:
        reasoner.feedback(reasoner.ask("marked"), correct=False)
        unsure = reasoner.using(min_confidence=1, paths=2, extractor=lambda *_: next(turns))
        turns = iter("12" * 9)
        for asker, question in [(reasoner, "sure"), (unsure, "old"), (unsure, "new")]:
            asker.ask(question)
        assert [row.question for row in all_rows(reasoner.pool)] == ["marked", "sure", "new"]
        reasoner.using(max_size=1).ask("last")
        assert [row.question for row in all_rows(reasoner.pool)] == ["marked"]


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        (("12", None), ("12", False), ("12", False, "wrong", ("12",))),
        (("13", None), ("12", False), ("13", False, None, ("12",))),
        (("12", False), ("12", None), ("12", False, "wrong", ("12",))),
        (("12", False), ("13", None), ("13", False, None, ("12",))),
        (("12", None), ("12", "13"), ("13", True, None, ("12",))),
        (("12", "14"), ("12", "13"), ("14", True, None, ("12",))),
        (("12", False), ("12", "13"), ("13", True, None, ("12",))),
    ],
)
@pytest.mark.filterwarnings("ignore:kept this pool's")
def test_a_merge_loses_no_review(tmp_path, ours, theirs, expected):
    for name, (answer, verdict) in [("ours", ours), ("theirs", theirs)]:
        with Rose(answering(answer), embedder=embed, pool=tmp_path / name) as reasoner:
            result = reasoner.ask("6 + 7?")
            if verdict is not None:
                reasoner.feedback(result, verdict or None, correct=verdict and None)
    with Pool(tmp_path / "ours") as pool:
        pool.merge(tmp_path / "theirs")
        row = pool.get("6 + 7?")
        assert (row.answer, row.verified, row.held, row.wrong) == expected
        assert len(row.reviews) == sum(verdict is not None for _, verdict in (ours, theirs))
        assert pool.merge(tmp_path / "theirs") == 0


def test_an_export_that_was_corrected_elsewhere_comes_back_corrected(tmp_path):
    with Rose(answering("1"), embedder=embed) as here, Pool(None) as there:
        here.feedback(here.ask("A?"), correct=True)
        here.pool.export_jsonl(tmp_path / "rows")
        there.import_jsonl(tmp_path / "rows")
        there.feedback("A?", 2)
        there.export_jsonl(tmp_path / "rows")
        here.pool.import_jsonl(tmp_path / "rows")
        assert here.ask("A?").answer == "2"


def test_a_pool_shows_only_its_documented_members():
    manual = "".join(
        page.read_text() for page in (DOCS / "pools.md", DOCS / "extending.md", DOCS / "api.md")
    )
    with Rose(answering("1"), embedder=embed) as reasoner:
        members = [name for name in dir(reasoner.pool) if not name.startswith("_")]
    assert [name for name in members if f"{name}(" not in manual] == []

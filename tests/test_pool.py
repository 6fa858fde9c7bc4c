import contextlib
import sqlite3

import pytest

from rose import RoseError
from support.scripted import add_up, embed, paper, saying

QUESTIONS = [f"What is {n} + {n * n}?" for n in range(14)]


@pytest.fixture
def path(tmp_path):
    with paper(add_up, embedder=embed, pool=tmp_path / "sums ?#%.rose") as reasoner:
        list(reasoner.stream(QUESTIONS[:10]))
    return tmp_path / "sums ?#%.rose"


def execute(path, script):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_a_reopened_pool_goes_on_as_if_never_closed_and_embeds_only_three_again(path):
    with paper(add_up, embedder=embed) as unbroken:
        expected = list(unbroken.stream(QUESTIONS))[10:]
    embedded = []

    def counting(texts):
        embedded.extend(texts)
        return embed(texts)

    counting.__name__ = embed.__name__
    with paper(add_up, embedder=counting, pool=path) as reopened:
        assert list(reopened.stream(QUESTIONS[10:])) == expected
    assert embedded[3:] == QUESTIONS[10:]


def test_an_experience_is_committed_before_its_answer_is_returned(path):
    with (
        paper(add_up, embedder=embed, pool=path) as one,
        paper(add_up, embedder=embed, pool=path, k=20) as two,
    ):
        one.ask("What is 7 + \0 7?")
        assert "What is 7 + \0 7?" in {shown.question for shown in two.ask("1?").demonstrations}


def test_a_repeated_question_keeps_its_most_certain_experience():
    answers = "11122" + "33333" + "44444" + "55566" + "00000"
    with paper(saying(*(f"The answer is {a}." for a in answers)), embedder=embed, paths=5) as r:
        kept = [r.ask("Same?") and [e.answer for e in r.pool] for _ in range(4)]
        assert kept == [["1"], ["3"], ["3"], ["3"]]
        assert [shown.answer for shown in r.ask("Other?").demonstrations] == ["3"]


def test_one_path_ranks_below_a_full_vote_with_one_dissenter(tmp_path):
    for paths, model in [(1, saying("It is 1.")), (10, saying(*["It is 2."] * 9, "It is 3."))]:
        with paper(model, embedder=embed, pool=tmp_path / "p", paths=paths) as reasoner:
            result = reasoner.ask("Same?")
            assert (result.uncertainty == 0) == (paths == 1)
            assert [experience.answer for experience in reasoner.pool] == [result.answer]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (
            lambda p: execute(p, "UPDATE embedder SET name = 'other'"),
            "made with the embedder other",
        ),
        (lambda p: execute(p, "PRAGMA user_version = 99"), "version 99.*upgrade"),
        (lambda p: execute(p, "PRAGMA application_id = 0"), "not a rose pool"),
        (
            lambda p: execute(p, "UPDATE vectors SET embedding = x'00' WHERE position = 3"),
            "damaged",
        ),
        (lambda p: p.write_text("my notes\n" * 50), "not a database"),
        (lambda p: p.write_bytes(p.read_bytes()[:20_000]), "malformed"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_alone(path, spoil, cause):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(RoseError, match=cause):
        paper(add_up, embedder=embed, pool=path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_an_embedder_that_changed_its_size_is_refused(path):
    def embed(texts):
        return [[1, 2]]

    with paper(add_up, embedder=embed, pool=path) as r, pytest.raises(RoseError, match="12 dim"):
        r.ask("1?")


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(RoseError, match="nowhere"):
        paper(add_up, embedder=embed, pool=tmp_path / "nowhere" / "p.rose")

"""Options that a question lists in its own text."""

import pytest

from support.scripted import embed, paper, saying


@pytest.mark.parametrize("question", ["Which is 2 + 2? A: 4 B: 6", "Which is 2 + 2?\nA: 4\nB: 6"])
def test_options_with_colons_in_the_question_tally_as_choices(question):
    paths = saying("The answer is A.", "The answer is 4.", "The answer is (A) 4.", "Answer: B")
    result = paper(paths, embedder=embed, paths=4).ask(question)
    assert (result.answer_type, result.votes) == ("choice", {"A": 3, "B": 1})

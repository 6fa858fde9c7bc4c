"""A demonstration says its trigger and its answer once, and loses nothing else."""

import pytest

from rose import Rose
from support.scripted import add_up, embed


def shown(rationale, answer=43, **details):
    example = {"question": "One?", "rationale": rationale, "answer": answer, **details}
    with Rose(add_up, embedder=embed, method="few-shot", examples=[example]) as reasoner:
        reply = reasoner.ask("2?", **details).prompt.partition("step by step. ")[2]
    return reply.rpartition("The answer is")[0].removesuffix(" ")


@pytest.mark.parametrize(
    "rationale",
    [
        "So the answer is 70 - 27 = 43.",
        "To check if the answer is right, add 27.",
        "We get 43.\nTo check if the answer is 43.",
        "Since 70 - 27 = 43, the answer is 43.",
        "The answer is 34. No, that swaps the digits.",
        "The answer is 43 because 27 were sold.",
        "The answer is the difference of the two.",
        "It is 70 - 27, so the answer is less than 70.",
        "Answer: subtract 27 from 70.",
        "Well, let's think step by step. It is 43.",
    ],
)
def test_a_sentence_that_says_more_stays_whole(rationale):
    assert shown(rationale) == rationale


@pytest.mark.parametrize(
    "ending",
    [
        ". The answer is 43.",
        ".\nTherefore, the final answer is: **43**",
        ".\n\n**Answer:** 43 shells",
        ", so the answer is $43.00.",
        " and so the answer is 43!",
        ".\n3. So, the answer is \\(\\boxed{43}\\).",
        ".\n#### 43",
        ". The answer is 43.\nThe answer is 43.",
    ],
)
def test_a_bare_statement_of_the_answer_goes(ending):
    assert shown(f"Let's think step by step. It is 70 - 27{ending}") == "It is 70 - 27."


def test_answers_of_other_types():
    fruit = {"answer": "B", "choices": ["carrot", "a pear"]}
    assert shown("It is sweet. The answer is (B) a pear.", **fruit) == "It is sweet."
    assert shown("The answer is (B), as it is sweet.", **fruit).endswith("as it is sweet.")
    assert shown("It floats. So the answer is Yes.", "yes") == "It floats."
    assert shown("It is large. The answer is New York.", "New York") == "It is large."

import asyncio

import pytest
from langchain_core.prompts import (
    ChatPromptTemplate,
    FewShotChatMessagePromptTemplate,
    FewShotPromptTemplate,
    PromptTemplate,
)

from rose import Pool
from rose.integrations.langchain import RoseExampleSelector
from support.scripted import add_up, embed, paper

BRACES = {"question": "How large is {1, {x}}?", "rationale": r"It is \boxed{2}.", "answer": 2}


def template(selector):
    return FewShotPromptTemplate(
        example_selector=selector,
        example_prompt=PromptTemplate.from_template("Q: {question}\nA: {rationale} So {answer}."),
        suffix="Q: {question}\nA:",
        input_variables=["question"],
    )


def test_it_picks_what_rose_itself_shows():
    with paper(add_up, embedder=embed, k=3) as reasoner:
        *_, last = reasoner.stream(f"{n} + 1?" for n in range(20))
        prompt = template(RoseExampleSelector(reasoner.pool, k=3))
        text = prompt.format(question=last.question)
        assert asyncio.run(prompt.aformat(question=last.question)) == text
    questions = [line[3:] for line in text.splitlines() if line.startswith("Q: ")]
    assert questions == [*(shown.question for shown in last.demonstrations), last.question]
    assert "The answer is" not in text


def test_braces_stay_text_in_both_kinds_of_template():
    with Pool(None, embedder=embed) as pool:
        RoseExampleSelector(pool).add_example(BRACES)
        text = template(RoseExampleSelector(pool)).format(question="And {y}?")
        chat = FewShotChatMessagePromptTemplate(
            example_selector=RoseExampleSelector(pool, escape_braces=False),
            example_prompt=ChatPromptTemplate([("human", "{question}"), ("ai", "{rationale}")]),
        ).format_messages(question="And?")
    assert text == "Q: How large is {1, {x}}?\nA: It is \\boxed{2}. So 2.\n\nQ: And {y}?\nA:"
    assert [message.content for message in chat] == [BRACES["question"], BRACES["rationale"]]


def test_a_missing_variable_is_named():
    with Pool(None, embedder=embed) as pool, pytest.raises(ValueError, match="input_key"):
        RoseExampleSelector(pool).select_examples({"input": "1?"})

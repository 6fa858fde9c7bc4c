"""Builds a LangChain prompt whose examples RoSE picks. Needs the extras `local` and `langchain`."""

from langchain_core.prompts import FewShotPromptTemplate, PromptTemplate

import rose
from rose.integrations.langchain import RoseExampleSelector

WORKED = [
    ("A crate holds 12 jars. How many jars are in 7 crates?", "7 times 12 is 84.", 84),
    ("A shelf had 58 books, and 23 were lent. How many are left?", "58 minus 23 is 35.", 35),
    ("96 rolls fill 8 baskets equally. How many are in each?", "96 over 8 is 12.", 12),
]

with rose.Pool(None) as pool:  # or the file that a Rose has filled
    selector = RoseExampleSelector(pool, k=2)
    for question, rationale, answer in WORKED:
        selector.add_example({"question": question, "rationale": rationale, "answer": answer})
    prompt = FewShotPromptTemplate(
        example_selector=selector,
        example_prompt=PromptTemplate.from_template(
            "Q: {question}\nA: {rationale} The answer is {answer}."
        ),
        suffix="Q: {question}\nA:",
        input_variables=["question"],
    )
    print(prompt.format(question="A box holds 6 eggs. How many eggs are in 9 boxes?"))

"""Answers with DSPy's model. It needs the `local` and `dspy` extras, and a chat server.

Usage: python examples/dspy_module.py http://localhost:8080/v1 MODEL
"""

import os
import sys

import dspy

from rose.integrations.dspy import RoseModule

base_url, model = sys.argv[1:]
key = os.environ.get("OPENAI_API_KEY", "none")
solve = RoseModule(paths=5)

with dspy.context(lm=dspy.LM(f"openai/{model}", "chat", api_base=base_url, api_key=key)):
    for question in ("What is 17 + 25?", "What is 38 + 14?"):
        prediction = solve(question=question)
        print(question, prediction.answer, f"(confidence {prediction.confidence})")
solve.close()

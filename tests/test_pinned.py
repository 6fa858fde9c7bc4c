"""What every method sends, shows, counts and stores, frozen in pinned.json.

A change here is a change of results: raise the `version` of the part that made it, and run
`python tests/test_pinned.py` to write the file again.
"""

import hashlib
import json
import random
import re
from dataclasses import asdict
from pathlib import Path

import pytest

from rose import METHODS, OpenAIModel, Rose
from support.mock_server import MockServer, reply
from support.scripted import embed

PINNED = Path(__file__).with_name("pinned.json")
QUESTIONS = [f"What is {7 * n % 11} + {n * n}?" for n in range(11)]
QUESTIONS += [QUESTIONS[3], {"question": "Which is 1 + 1?", "choices": ["2", "3"]}, "And 5 + 6?"]
CASES = {name: {"method": name} for name in METHODS} | {
    "rose, threshold": {"method": "rose", "threshold": 0.9},
    "rose, lam": {"method": "rose", "lam": 2},
    "rose, stopping": {"method": "rose", "stop_at": 0.9, "min_confidence": 0.6},
    "rose, bounded": {"method": "rose", "max_size": 4, "max_demonstration_tokens": 70},
}
ENDINGS = [
    *["The answer is {n}."] * 3,
    "So the answer is **{n}**.",
    "That makes {n}, so the answer is {n}.",
    "So the answer is {n} - 0 = {n}.",
    "To check if the answer is right, we count again.\nAnswer: {n}",
    "There are {n}.\nQ: And 1 + 99?\nA: The answer is 100.",
    "We are done.",
]


def chat(body):
    """Each path follows from its prompt and its seed. Some are wrong, cut off or unreadable."""
    first, last = body["messages"][0]["content"], body["messages"][-1]["content"]
    asked = first.partition("\n")[0] if "best choice" in first else first.rpartition("Q: ")[2]
    total = sum(map(int, re.findall(r"\d+", asked)[:2]))
    choices = []
    for path in range(body.get("n", 1)):
        chance = random.Random(f"{asked} {last[-20:]} {body['seed'] + path}").random
        steps = "".join(f"Step {n + 1} of {path}.\n" for n in range(int(chance() * 7)))
        text = steps + ENDINGS[int(chance() * len(ENDINGS))].format(n=total + int(chance() * 1.3))
        if "best choice" in first:
            text = f"The best choice is {1 + int(chance() * 3)}"
        elif last.startswith("Therefore"):
            text = f" {total}."
        ending = "length" if chance() < 0.08 else "stop"
        choices.append({"message": {"content": text}, "finish_reason": ending})
    return 200, reply()[1] | {"choices": choices}


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def trace(server, arguments):
    server.chat, steps = chat, []
    model = OpenAIModel("mock", server.url)
    with Rose(model, embedder=embed, k=3, paths=7, seed=1, **arguments) as reasoner:
        for result in reasoner.stream(QUESTIONS):
            shown = " ".join(experience.id[:4] for experience in result.demonstrations)
            prompts = [body["messages"] for body in server.bodies]
            settings = [body | {"messages": None} for body in server.bodies]
            steps.append(
                f"shown [{shown}] votes {result.votes} answer {result.answer} "
                f"prompts {digest(prompts)} settings {digest(settings)} "
                f"tokens {result.usage.total_tokens}"
            )
            server.bodies.clear()
        fields = ("id", "answer_type", "rationale", "votes", "uncertainty", "complexity", "shown")
        stored = [
            f"{e.question} -> {e.answer} {digest([asdict(e)[name] for name in fields])}"
            for e in reasoner.pool
        ]
    model.close()
    return {"questions": steps, "last prompt": result.prompt, "stored": stored}


@pytest.mark.parametrize("case", CASES)
def test_a_method_does_what_it_did(server, case):
    assert trace(server, CASES[case]) == json.loads(PINNED.read_text())[case]


if __name__ == "__main__":
    with MockServer() as running:
        traces = {case: trace(running, arguments) for case, arguments in CASES.items()}
    PINNED.write_text(json.dumps(traces, indent=1) + "\n")

"""What every method and kind of task sends, shows, counts and stores, frozen in pinned.json.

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
from support.topics import LABELS, asked, by_topic, labelled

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
SCHEMA = {
    "type": "object",
    "properties": {"team": {"enum": LABELS}, "note": {"type": "string"}},
    "required": ["team"],
}
MANY_LABELS = [*(f"a label that is never right, number {n}" for n in range(200)), *LABELS, "other"]
TASK_CASES = {
    "labels": {"labels": LABELS},
    "labels, one call": {"labels": LABELS, "paths": None},
    "labels, described": {"labels": dict.fromkeys(LABELS, "a topic"), "none_label": "other"},
    "labels, explained": {"labels": LABELS, "explain": True},
    "labels, shortlisted": {"labels": MANY_LABELS},
    "labels, skipping": {"labels": LABELS, "skip_at": 0.7},
    "labels, rose": {"labels": LABELS, "method": "rose"},
    "labels, zero-shot": {"labels": LABELS, "method": "zero-shot"},
    "schema": {"schema": SCHEMA},
    "schema, one field": {"schema": SCHEMA, "vote_on": "team"},
    "schema, explained": {"schema": SCHEMA, "vote_on": "team", "explain": True},
}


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


def label_chat(body):
    """Each path names the message's topic, or another one, or none."""
    whole = "\n".join(message["content"] for message in body["messages"])
    message, choices = asked(whole), []
    for path in range(body.get("n", 1)):
        chance = random.Random(f"{message} {len(body['messages'])} {body['seed'] + path}")
        topic = next(label for label in LABELS if label in message)
        text = chance.choices([topic, chance.choice(LABELS), "hm"], [7, 2, 1])[0]
        if "JSON object" in whole:
            text = json.dumps({"team": text, "note": chance.choice("aab")})
        if "Reason briefly" in whole:
            text = f"Thought {path}.\nThe answer is {text}"
        choices.append({"message": {"content": text}, "finish_reason": "stop"})
    return 200, reply()[1] | {"choices": choices}


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def step_of(result, server):
    shown = " ".join(experience.id[:4] for experience in result.demonstrations)
    prompts = [body["messages"] for body in server.bodies]
    settings = [body | {"messages": None} for body in server.bodies]
    server.bodies.clear()
    return (
        f"shown [{shown}] votes {result.votes} answer {result.answer} "
        f"prompts {digest(prompts)} settings {digest(settings)} "
        f"tokens {result.usage.total_tokens}"
    )


def rows_of(pool, fields):
    return [
        f"{e.question} -> {e.answer} {digest([asdict(e)[name] for name in fields])}" for e in pool
    ]


def trace(server, arguments):
    server.chat, steps = chat, []
    model = OpenAIModel("mock", server.url)
    with Rose(model, embedder=embed, k=3, paths=7, seed=1, **arguments) as reasoner:
        for result in reasoner.stream(QUESTIONS):
            steps.append(step_of(result, server))
        fields = ("id", "answer_type", "rationale", "votes", "uncertainty", "complexity", "shown")
        stored = rows_of(reasoner.pool, fields)
    model.close()
    return {"questions": steps, "last prompt": result.prompt, "stored": stored}


def task_trace(server, arguments):
    """A person gives the right answer to three messages in four."""
    server.chat, steps = label_chat, []
    model = OpenAIModel("mock", server.url)
    settings = {"instructions": "Route it.", "paths": 7, "seed": 1, **arguments}
    with Rose(model, embedder=by_topic, **settings) as job:
        for number, row in enumerate(labelled(36)):
            result = job.ask(row["question"])
            steps.append(f"{step_of(result, server)} {result.source} {result.confidence:.1f}")
            if number % 4:
                right = {"team": row["answer"]} if "schema" in arguments else row["answer"]
                job.feedback(result, right)
        stored = rows_of(job.pool, ("id", "answer_type", "rationale", "votes", "verified", "wrong"))
    model.close()
    return {"questions": steps, "last prompt": result.prompt, "stored": stored}


@pytest.mark.parametrize("case", CASES)
def test_a_method_does_what_it_did(server, case):
    assert trace(server, CASES[case]) == json.loads(PINNED.read_text())[case]


@pytest.mark.parametrize("case", TASK_CASES)
def test_a_task_does_what_it_did(server, case):
    assert task_trace(server, TASK_CASES[case]) == json.loads(PINNED.read_text())[case]


if __name__ == "__main__":
    with MockServer() as running:
        traces = {case: trace(running, arguments) for case, arguments in CASES.items()}
        traces |= {case: task_trace(running, given) for case, given in TASK_CASES.items()}
    PINNED.write_text(json.dumps(traces, indent=1) + "\n")

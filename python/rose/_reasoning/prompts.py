"""The words that the model is shown."""

from __future__ import annotations

from collections.abc import Sequence

from rose._answers.choice import LETTERS
from rose._answers.extract import AnswerType
from rose._models.base import Prompt
from rose._pool.experience import Experience
from rose._question import Question, with_choices
from rose._reasoning.methods import Method
from rose._reasoning.steps import steps_of


def build_prompt(
    question: Question, demonstrations: Sequence[Experience], method: Method, system: str | None
) -> Prompt:
    examples = tuple(example(shown, method) for shown in demonstrations)
    return Prompt(examples, question.line, method.trigger, system)


def example(experience: Experience, method: Method) -> tuple[str, str]:
    """A question and its reply, in which the trigger and the answer sentence stand once."""
    steps = steps_of(experience, method.trigger)
    reply = " ".join(filter(None, [method.trigger, steps, f"The answer is {experience.answer}."]))
    if method.selector == "clusters":  # Auto-CoT puts a rationale on one line
        reply = " ".join(reply.split())
    return with_choices(experience.question, experience.choices), reply


def answer_cue(answer_type: AnswerType, choices: Sequence[str] | None) -> str:
    """Zero-Shot-CoT's second prompt."""
    if answer_type == "choice" and choices:
        return f"Therefore, among A through {LETTERS[len(choices) - 1]}, the answer is"
    hint = {"number": " (arabic numerals)", "yesno": " (Yes or No)"}.get(answer_type, "")
    return f"Therefore, the answer{hint} is"

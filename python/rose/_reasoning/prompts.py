"""The words that the model is shown."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rose._answers.choice import LETTERS
from rose._answers.extract import AnswerType
from rose._models.base import Prompt
from rose._pool.experience import Experience
from rose._reasoning.question import Question, with_choices

TRIGGER = "Let's think step by step."

_TRIGGER = re.compile(r"(?:\AA: ?)?Let['’]s think step[ -]by[ -]step[.:!] ?", re.I)
_ANSWER_SENTENCE = re.compile(
    r"""
    (?P<comma>[,;]\ )? \*{0,2} (?: \b (?:and\ )? (?:so|therefore|thus|hence) ,?\ )? \*{0,2}
    (?: \b the\ (?:final\ |correct\ )? answer\ is \b | ^ (?:final\ )? answer \*{0,2} : )
    [:*\s]{0,8} [^\n]{0,200}? (?: [.!] \*{0,2} (?:\ |$) | $ )
    | ^ (?: \#{4} | A: ) \ ? [-$\d.,/]{1,40} \Z
    """,
    re.I | re.X | re.M,
)


def build_prompt(question: Question, demonstrations: Sequence[Experience]) -> Prompt:
    examples = [(with_choices(d.question, d.choices), _worked(d)) for d in demonstrations]
    return Prompt(tuple(examples), question.line, TRIGGER)


def answer_cue(answer_type: AnswerType, choices: Sequence[str] | None) -> str:
    """Zero-Shot-CoT's second prompt."""
    if answer_type == "choice" and choices:
        return f"Therefore, among A through {LETTERS[len(choices) - 1]}, the answer is"
    hint = {"number": " (arabic numerals)", "yesno": " (Yes or No)"}.get(answer_type, "")
    return f"Therefore, the answer{hint} is"


def _worked(experience: Experience) -> str:
    """The trigger and the answer sentence stand once, even if the rationale has its own."""
    steps = _TRIGGER.sub("", experience.rationale)
    steps = _ANSWER_SENTENCE.sub(lambda found: ". " if found["comma"] else "", steps).strip()
    return " ".join(filter(None, [TRIGGER, steps, f"The answer is {experience.answer}."]))

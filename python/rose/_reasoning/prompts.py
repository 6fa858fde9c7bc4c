"""The words that the model is shown."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rose._answers.choice import LETTERS
from rose._answers.extract import AnswerType
from rose._models.base import Prompt
from rose._pool.experience import Experience
from rose._question import Question, with_choices
from rose._reasoning.methods import Method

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


def build_prompt(
    question: Question, demonstrations: Sequence[Experience], method: Method, system: str | None
) -> Prompt:
    examples = tuple(example(shown, method) for shown in demonstrations)
    return Prompt(examples, question.line, method.trigger, system)


def example(experience: Experience, method: Method) -> tuple[str, str]:
    """A question and its reply, in which the trigger and the answer sentence stand once."""
    steps = steps_of(experience.rationale, method.trigger)
    reply = " ".join(filter(None, [method.trigger, steps, f"The answer is {experience.answer}."]))
    if method.selector == "clusters":  # Auto-CoT puts a rationale on one line
        reply = " ".join(reply.split())
    return with_choices(experience.question, experience.choices), reply


def steps_of(rationale: str, trigger: str = "") -> str:
    """Without the trigger and the answer sentence."""
    steps = _TRIGGER.sub("", rationale).removeprefix(trigger)
    return _ANSWER_SENTENCE.sub(lambda found: ". " if found["comma"] else "", steps).strip()


def answer_cue(answer_type: AnswerType, choices: Sequence[str] | None) -> str:
    """Zero-Shot-CoT's second prompt."""
    if answer_type == "choice" and choices:
        return f"Therefore, among A through {LETTERS[len(choices) - 1]}, the answer is"
    hint = {"number": " (arabic numerals)", "yesno": " (Yes or No)"}.get(answer_type, "")
    return f"Therefore, the answer{hint} is"

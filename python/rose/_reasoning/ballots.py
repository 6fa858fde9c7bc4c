"""Turns sampled paths into ballots, asking the model again where a path gives no answer."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rose._answers.extract import AnswerType, Extractor, likeliest_type, states_answer
from rose._answers.statements import refuses, visible
from rose._errors import ModelError, PromptTooLongError
from rose._models.base import Completion, FollowUp, Model, Request, Usage
from rose._question import Question
from rose._reasoning.prompts import answer_cue
from rose._reasoning.vote import Ballot

_FOLLOW_UP_TOKENS = 32


@dataclass
class Reader:
    """Reads the paths of one request."""

    model: Model
    extractor: Extractor
    question: Question
    request: Request
    usage: Usage = field(default_factory=Usage)
    """What the second calls cost."""
    _followed_up: dict[tuple[str, str], str | None] = field(default_factory=dict)

    def read(self, paths: Sequence[Completion]) -> tuple[AnswerType, list[Ballot]]:
        paths = tuple(replace(path, text=readable_part(path)) for path in paths)
        answer_type = self.question.answer_type or likeliest_type([path.text for path in paths])
        return answer_type, [Ballot(p.text, self._answer(p, answer_type), p.cut_off) for p in paths]

    def _answer(self, path: Completion, answer_type: AnswerType) -> str | None:
        if path.cut_off and not states_answer(path.text, answer_type, self.question.choices):
            return None
        answer = self._extract(path.text, answer_type)
        worth_asking = path.text and not path.cut_off and self.model.takes_follow_ups
        if answer is not None or not worth_asking or refuses(path.text):
            return answer
        if (key := (path.text, answer_type)) not in self._followed_up:
            self._followed_up[key] = self._follow_up(*key)
        return self._followed_up[key]

    def _follow_up(self, path: str, answer_type: AnswerType) -> str | None:
        request = replace(
            self.request,
            paths=1,
            temperature=0.0,
            max_tokens=_FOLLOW_UP_TOKENS,
            follow_up=FollowUp(path, answer_cue(answer_type, self.question.choices)),
        )
        try:
            samples = self.model.sample(request)
        except PromptTooLongError:
            return None
        except ModelError as error:  # raising would throw away all the other paths
            warnings.warn(
                f"a path is left unread, as asking for its answer failed: {error}", stacklevel=2
            )
            return None
        self.usage += samples.usage
        (reply,) = samples.completions
        statement = f"The answer is {readable_part(reply)}"
        if reply.cut_off and not states_answer(statement, answer_type, self.question.choices):
            return None
        return None if refuses(statement) else self._extract(statement, answer_type)

    def _extract(self, text: str, answer_type: AnswerType) -> str | None:
        answer = self.extractor(text, answer_type, self.question.choices)
        if not (answer is None or isinstance(answer, str)):
            raise ValueError(f"the extractor must return a str or None, not {answer!r}")
        return answer or None


def readable_part(path: Completion) -> str:
    text = path.text.encode(errors="replace").decode()  # JSON can carry half a surrogate pair
    if path.cut_off:  # "The answer is 12" may have been on its way to 125
        tail = re.sub(r"[\w,/]*(?:\.\w+)?\Z", "", text[-100:], count=1)
        text = text[:-100] + tail
    return visible(text)

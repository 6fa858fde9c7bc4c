"""What a reasoner works with: it draws a question's paths, reads them, and counts the cost."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rose._answers.extract import AnswerType, states_answer
from rose._answers.statements import refuses
from rose._answers.stripping import visible
from rose._errors import ModelError, PromptTooLongError
from rose._models.base import Completion, FollowUp, Model, Request, Samples, Usage
from rose._models.copies import count_independent, is_worked
from rose._pool.memory import View
from rose._question import Question
from rose._reasoning.vote import Ballot, Vote, count
from rose._seeds import derive_seed

# A few numbers that all differ may come of a hard sum. More are what essays happen to end on.
_FEWEST_SCATTERED = 5
_LEAST_KEPT = 1e-5


@dataclass
class Sampler:
    model: Model
    view: View
    min_confidence: float | None
    must_vote: bool = False
    """Whether one path may not stand in for the vote, however sure the pool is."""
    request: Request = field(init=False)
    """Holds the prompt. It is replaced if that has to be shortened."""
    shown: Collection[str] = ()
    """The answers of the examples in that prompt."""
    usage: Usage = field(default_factory=Usage)
    """All that was paid for, in attempts that overflowed too."""
    probabilities: dict[str, float] | None = None
    """Of the answers that the request allows, if they were wanted and the model gave them."""
    _sent: dict[Request, str] = field(default_factory=dict)
    _followed_up: dict[tuple[str, str], str | None] = field(default_factory=dict)

    @property
    def question(self) -> Question:
        return self.view.question

    @property
    def sent(self) -> str:
        """The first prompt that was drawn from, exactly as the model got it."""
        return self._sent.get(self.request, "")

    def draw(self, paths: int, step: object = None, **changes: Any) -> tuple[Completion, ...]:
        """`changes` are to the request. Name each further `step`, or a seed repeats its paths."""
        seed = self.request.seed
        seed = derive_seed(seed, step) if step and seed is not None else seed
        try:
            samples = self.model.sample(replace(self.request, paths=paths, seed=seed, **changes))
        except PromptTooLongError as error:
            self.usage += Usage(*error.paid)
            raise
        if not (isinstance(samples, Samples) and len(samples.completions) == paths):
            raise ModelError(f"the model {self.model.name} must return Samples with {paths} paths")
        self.usage += samples.usage
        if samples.probabilities:
            self.probabilities = _likely(samples.probabilities, bool(self.request.one_of))
        self._sent.setdefault(self.request, samples.prompt)
        return tuple(samples.completions)

    def likeliest(self, **changes: Any) -> tuple[Completion, ...]:
        """Draws one greedy path, unless the user has set a temperature."""
        sampling = self.request.sampling
        if "temperature" not in self.request.required:
            sampling = replace(sampling, temperature=0.0)
        return self.draw(1, sampling=sampling, **changes)

    def vote(self, paths: Sequence[Completion]) -> Vote:
        """Asks the model again where a path gives no answer."""
        task, drawn = self.view.task, len(paths)
        if task.explains and self.model.may_copy(self.request.sampling):
            paths = paths[: count_independent([path.text for path in paths])]
        readable = [replace(path, text=self.readable_part(path)) for path in paths]
        answer_type = task.type_of(self.question, [path.text for path in readable])
        answers = [self._answer(path, answer_type) for path in readable]
        for wrong in self.view.barred:
            answers = [None if a and task.are_same(a, wrong, answer_type) else a for a in answers]
        tallies = task.tallies(answers, answer_type)
        ballots = [
            Ballot(path.text, tally, path.cut_off, answer)
            for path, tally, answer in zip(readable, tallies, answers, strict=True)
        ]
        return count(paths, ballots, answer_type, drawn - len(paths))

    @property
    def may_get_prose(self) -> bool:
        """Says whether neither the task nor the question fixes what type an answer has."""
        return self.question.known_type is None

    def is_prose(self, paths: Sequence[Completion]) -> bool:
        """Says whether most paths, like essays, neither give an answer nor end on the same one."""
        if not self.may_get_prose or len(paths) < 2:
            return False
        task = self.view.task
        readable = [replace(path, text=self.readable_part(path)) for path in paths]
        answer_type = task.type_of(self.question, [path.text for path in readable])
        answers = [task.read(path, self.question, answer_type) for path in readable]
        given = 0
        for path, answer in zip(readable, answers, strict=True):
            is_stated = states_answer(task.wording.translated(path.text), answer_type, None)
            given += answer is not None and (is_stated or not is_worked(path.text))
        lead = max(Counter(filter(None, task.tallies(answers, answer_type))).values(), default=0)
        if 2 * max(given, lead) > len(paths):
            return False
        return answer_type == "text" or (lead <= 1 and len(paths) >= _FEWEST_SCATTERED)

    def no_vote(self, paths: Sequence[Completion]) -> Vote:
        ballots = [Ballot(self.readable_part(path), None, path.cut_off, None) for path in paths]
        return count(paths, ballots, "text", 0)

    def readable_part(self, path: Completion) -> str:
        text = path.text.encode(errors="replace").decode()  # JSON can carry half a surrogate pair
        if path.cut_off:  # "The answer is 12" may have been on its way to 125
            tail = re.sub(r"[\w,/]*(?:\.\w+)?\Z", "", text[-100:], count=1)
            text = text[:-100] + tail
        text, run_on = visible(text), self.request.prompt.next_question
        return text.partition(run_on)[0].rstrip() if run_on else text

    def _answer(self, path: Completion, answer_type: AnswerType) -> str | None:
        answer = self.view.task.read(path, self.question, answer_type)
        worth_asking = path.text and not path.cut_off and self.model.takes_follow_ups
        if answer is not None or not worth_asking or refuses(path.text):
            return answer
        if (key := (path.text, answer_type)) not in self._followed_up:
            self._followed_up[key] = self._follow_up(*key)
        return self._followed_up[key]

    def _follow_up(self, path: str, answer_type: AnswerType) -> str | None:
        task = self.view.task
        constraint = task.constraint(self.shown, self.view.barred)
        brief = replace(self.request.sampling, temperature=0.0, max_tokens=task.follow_up_tokens)
        follow_up = FollowUp(path, task.cue(self.question, answer_type))
        required = self.request.required - {"temperature"}
        try:
            (reply,) = self.draw(
                1, sampling=brief, follow_up=follow_up, required=required, **constraint
            )
        except PromptTooLongError:
            return None
        except ModelError as error:  # raising would throw away all the other paths
            warnings.warn(
                f"a path is left unread, as asking for its answer failed: {error}", stacklevel=2
            )
            return None
        statement = replace(reply, text=f"The answer is {self.readable_part(reply)}")
        return None if refuses(statement.text) else task.read(statement, self.question, answer_type)


def _likely(probabilities: Mapping[str, float], are_rivals: bool) -> dict[str, float]:
    """Scales rivals to a sum of 1, and drops the long tail that every row would otherwise store."""
    total = sum(probabilities.values()) if are_rivals else 1
    shares = Counter(probabilities).most_common()
    return {name: round(p / total, 6) for name, p in shares if p / total >= _LEAST_KEPT}

"""The method: embed, select, prompt, sample, vote, store."""

from __future__ import annotations

import random
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from rose._errors import AbandonedError
from rose._models.base import Model
from rose._pool.candidates import Candidates
from rose._pool.experience import Entry, Experience
from rose._pool.owners import OPERATOR, Asker
from rose._pool.pool import Pool
from rose._pool.probes import Probe
from rose._question import Question
from rose._reasoning.attempt import Attempt, attempt
from rose._reasoning.outcomes import experience_of, recalled, result_of
from rose._reasoning.parts.guards import Trial
from rose._reasoning.result import Result
from rose._reasoning.settings import Settings
from rose._reasoning.vote import Vote
from rose._seeds import derive_seed


@dataclass(frozen=True)
class Lesson:
    """What a question leaves in the pool."""

    entry: Entry | None = None
    probe: Probe | None = None


@dataclass(frozen=True)
class Pipeline:
    model: Model
    pool: Pool
    settings: Settings
    recalls: bool = True
    """Whether a verified experience answers its own question. In an evaluation none may."""

    def ask(
        self,
        question: Question,
        abandoned: threading.Event,
        before_storing: Callable[[Result, Lesson], None] | None = None,
        overrule: bool = False,
        owner: str = OPERATOR,
    ) -> Result:
        asker = Asker(owner, self.settings.share)
        known = self.recalls and recalled(question, self.pool.verified_for(question, asker))
        result, lesson = (
            (known, Lesson()) if known else self._answer(question, asker, abandoned, overrule)
        )
        if before_storing:
            before_storing(result, lesson)
        if abandoned.is_set():
            raise AbandonedError("the question was cancelled")
        self.store(lesson, overrule)
        return result

    def store(self, lesson: Lesson, overrule: bool = False) -> None:
        if lesson.entry:
            self.pool.add([lesson.entry], overrule=overrule, max_size=self.settings.max_size)
        if probe := lesson.probe:
            self.pool.add_probe(probe, self._may_write(Asker(probe.owner, self.settings.share)))

    def _answer(
        self, question: Question, asker: Asker, abandoned: threading.Event, overrule: bool
    ) -> tuple[Result, Lesson]:
        settings, method, attempts = self.settings, self.settings.method, list[Attempt]()
        seed = settings.seed_for(question)

        def select(pool: Candidates) -> list[Experience]:
            return list(method.selector.select(question, pool, random.Random(seed)))

        def answer(selected: list[Experience]) -> Vote:
            attempts.append(attempt(self.model, settings, question, selected, abandoned))
            return attempts[-1].vote

        candidates = self.pool.candidates(question if method.uses_pool else None, asker)
        trial = Trial(candidates, select, answer, partial(self.pool.probes, self.model.name))
        probed = method.guard.watch(trial, random.Random(seed and derive_seed(seed, "guard")))
        vote = attempts[0].vote
        winning = vote.winning_paths
        rationale = method.keep.keep(winning, random.Random(seed)) if winning else None
        result = self._judged(result_of(attempts, rationale), vote)
        experience = experience_of(question, result, self.model.name, asker.owner)
        entry = None
        may_store = self._may_write(asker) and method.uses_pool
        if experience and may_store and (overrule or method.store.stores(result)):
            entry = Entry(experience, vote.rank, candidates.query)
        return result, Lesson(entry, probed and self._probe(question, asker, *probed))

    def _may_write(self, asker: Asker) -> bool:
        return self.settings.learn and asker.may_store

    def _judged(self, result: Result, vote: Vote) -> Result:
        least, verify, answer = self.settings.min_confidence, self.settings.verify, result.answer
        is_unsure = least and (vote.is_one_path_copied or result.confidence < least)
        return replace(
            result,
            abstained=least is not None and (answer is None or bool(is_unsure)),
            rejected=bool(verify and answer and not verify(result.question, answer)),
        )

    def _probe(self, question: Question, asker: Asker, gap: float, hides: bool) -> Probe:
        if hides and not any(probe.hides for probe in self.pool.probes(self.model.name)):
            warnings.warn(
                f"{self.model.name} agrees with itself less when it is shown its own earlier "
                "answers, so they are hidden for now; verified ones are still shown",
                stacklevel=2,
            )
        return Probe(self.model.name, asker.owner, question.id, gap, hides)

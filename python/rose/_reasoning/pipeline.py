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
from rose._pool.experience import Entry, Experience, Subject
from rose._pool.owners import OPERATOR, Asker
from rose._pool.pool import Pool
from rose._pool.probes import Probe
from rose._question import MAX_CHARACTERS, Question
from rose._reasoning.attempt import Attempt, attempt
from rose._reasoning.forms.free import Frame, History, Occasion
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
        history: History = (),
    ) -> Result:
        """An answer that follows a `history` may depend on it, so it is never recalled or kept."""
        form, task = self.settings.form, self.pool.identified(self.settings.own_task)
        question, asker = form.typed(question), Asker(owner, self.settings.share, task.id)
        known = self.pool.known_for(question, asker) if self.recalls and not history else []
        result, lesson = recalled(question, known, form), Lesson()
        if result is None:
            uses_pool = self.settings.method.uses_pool
            candidates = self.pool.candidates(question if uses_pool else None, asker)
            barred = frozenset(answer for row in known for answer in row.wrong)
            frame = form.frame(Occasion(question, self.pool, candidates, barred, history))
            result, lesson = self._answer(frame, asker, abandoned, overrule)
        subject = None if history else Subject(question, owner, task.id)
        result = form.completed(replace(result, subject=subject))
        lesson = Lesson() if history else lesson
        if before_storing:
            before_storing(result, lesson)
        if abandoned.is_set():
            raise AbandonedError("the question was cancelled")
        self.store(lesson, overrule)
        return result

    def store(self, lesson: Lesson, overrule: bool = False) -> None:
        if lesson.entry:
            task = replace(self.settings.own_task, id=lesson.entry.experience.task)
            most = self.settings.max_size
            self.pool.add([lesson.entry], [task], overrule=overrule, max_size=most)
        if probe := lesson.probe:
            self.pool.add_probe(probe, self._may_write(Asker(probe.owner, self.settings.share)))

    def _answer(
        self, frame: Frame, asker: Asker, abandoned: threading.Event, overrule: bool
    ) -> tuple[Result, Lesson]:
        settings, method, attempts = self.settings, self.settings.method, list[Attempt]()
        question, seed = frame.question, settings.seed_for(frame.question)
        if result := frame.from_memory():
            result = self._judged(result, is_one_path_copied=False)
            return result, Lesson(self._entry(frame, asker, result, result.uncertainty, False))

        def select(pool: Candidates) -> list[Experience]:
            return list(method.selector.select(question, pool, random.Random(seed)))

        def answer(selected: list[Experience]) -> Vote:
            attempts.append(attempt(self.model, settings, frame, selected, abandoned))
            return attempts[-1].vote

        trial = Trial(frame.candidates, select, answer, partial(self.pool.probes, self.model.name))
        probed = method.guard.watch(trial, random.Random(seed and derive_seed(seed, "guard")))
        vote = frame.decided(attempts[0].vote)
        winning = [path for path in vote.winning_paths if len(path) <= MAX_CHARACTERS]
        rationale = None if frame.form.explains else ""
        if frame.form.explains and winning:
            rationale = method.keep.keep(winning, random.Random(seed))
        result = self._judged(result_of(attempts, vote, rationale), vote.is_one_path_copied)
        is_whole = result.answer is not None and rationale is not None
        is_trusted = is_whole and not (result.abstained or result.rejected)
        is_shown = is_trusted and (overrule or method.store.stores(result))
        entry = self._entry(frame, asker, result, vote.rank, is_shown)
        return result, Lesson(entry, probed and self._probe(question, asker, *probed))

    def _entry(
        self, frame: Frame, asker: Asker, result: Result, rank: float, is_shown: bool
    ) -> Entry | None:
        """What is not to be shown is held for review, if the method keeps such answers."""
        method, subject = self.settings.method, Subject(frame.question, asker.owner, asker.task)
        holds = getattr(method.store, "holds_others", False) and not result.rejected
        experience = experience_of(subject, result, self.model.name)
        if not (experience and self._may_write(asker) and method.uses_pool and (is_shown or holds)):
            return None
        held = replace(experience, held=None if is_shown else "review")
        return Entry(held, rank, frame.candidates.query)

    def _may_write(self, asker: Asker) -> bool:
        return self.settings.learn and asker.may_store

    def _judged(self, result: Result, is_one_path_copied: bool) -> Result:
        least, verify, answer = self.settings.min_confidence, self.settings.verify, result.answer
        is_unsure = least and (is_one_path_copied or result.confidence < least)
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

"""The method: embed, select, prompt, sample, vote, store."""

from __future__ import annotations

import hashlib
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass

from rose._answers.extract import ANSWER_TYPES, Extractor
from rose._errors import PromptTooLongError
from rose._models.base import Model, Request, Samples
from rose._models.embedders import Embedder
from rose._pool.experience import Entry, Experience
from rose._pool.pool import Pool
from rose._reasoning import vote
from rose._reasoning.ballots import Reader
from rose._reasoning.prompts import build_prompt
from rose._reasoning.question import Question
from rose._reasoning.result import Result

_ALL_BUT_CHOICE = tuple(kind for kind in ANSWER_TYPES if kind != "choice")


@dataclass(frozen=True)
class Settings:
    k: int
    paths: int
    temperature: float
    lam: float
    seed: int | None
    max_tokens: int


@dataclass(frozen=True)
class Pipeline:
    model: Model
    embedder: Embedder
    pool: Pool
    extractor: Extractor
    settings: Settings

    def ask(
        self,
        question: Question,
        abandoned: threading.Event,
        before_storing: Callable[[Result, Entry | None], None] | None = None,
    ) -> Result:
        embedding = self.embedder.embed(question.line)
        selected = self.pool.select(
            embedding,
            self.settings.k,
            self.settings.lam,
            answer_types=[question.answer_type] if question.answer_type else _ALL_BUT_CHOICE,
            without_id=question.id,
        )
        shown, request, samples = self._sample(question, selected, abandoned)
        reader = Reader(self.model, self.extractor, question, request)
        answer_type, ballots = reader.read(samples.completions)
        outcome = vote.count(ballots)
        if outcome.answer is None and all(ballot.cut_off for ballot in ballots):
            warnings.warn(
                "every path was cut off before its answer: raise max_tokens", stacklevel=2
            )

        result = Result(
            question=question.text,
            answer=outcome.answer,
            answer_type=answer_type,
            confidence=outcome.confidence,
            votes=outcome.votes,
            uncertainty=outcome.uncertainty,
            complexity=outcome.complexity,
            usage=samples.usage + reader.usage,
            unreadable=outcome.unreadable,
            dropped=len(selected) - len(shown),
            rationale=outcome.rationale,
            demonstrations=tuple(shown),
            prompt=samples.prompt,
            paths=tuple(completion.text for completion in samples.completions),
        )
        experience = self._experience(question, result)
        entry = Entry(experience, outcome.rank, embedding) if experience else None
        if before_storing:
            before_storing(result, entry)
        request.raise_if_abandoned()
        if entry:
            self.pool.add(entry)
        return result

    def _sample(
        self, question: Question, shown: list[Experience], abandoned: threading.Event
    ) -> tuple[list[Experience], Request, Samples]:
        """Drops demonstrations, least similar first, until the prompt fits."""
        while True:
            request = Request(
                build_prompt(question, shown),
                self.settings.paths,
                self.settings.temperature,
                self.settings.max_tokens,
                seed=self._seed(question),
                abandoned=abandoned,
            )
            try:
                return shown, request, self.model.sample(request)
            except PromptTooLongError:
                if not shown:
                    raise
                shown = shown[1:]

    def _seed(self, question: Question) -> int | None:
        """Each question has its own, so a resumed run draws what an unbroken one would."""
        if self.settings.seed is None:
            return None
        digest = hashlib.sha256(f"{self.settings.seed} {question.id}".encode()).digest()
        return int.from_bytes(digest[:8], "big")

    def _experience(self, question: Question, result: Result) -> Experience | None:
        if result.answer is None or result.rationale is None:
            return None
        return Experience(
            id=question.id,
            question=question.text,
            choices=question.choices,
            answer_type=result.answer_type,
            rationale=result.rationale,
            answer=result.answer,
            votes=result.votes,
            uncertainty=result.uncertainty,
            complexity=result.complexity,
            model=self.model.name,
            shown=tuple(experience.id for experience in result.demonstrations),
        )

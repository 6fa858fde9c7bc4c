"""The method: embed, select, prompt, sample, vote, store."""

from __future__ import annotations

import random
import threading
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rose._answers.extract import Extractor, extract_answer
from rose._errors import AbandonedError, PromptTooLongError
from rose._models.base import Model, Request
from rose._models.embedders import Embedder
from rose._pool.experience import Entry, Experience
from rose._pool.indexed import IndexedPool, scope_of
from rose._question import Question
from rose._reasoning import few_shot, prompts, selectors, vote
from rose._reasoning.ballots import Reader
from rose._reasoning.chain import Reasoning, reason_by_chains
from rose._reasoning.methods import METHODS, Method
from rose._reasoning.result import Result
from rose._reasoning.settings import Settings
from rose._reasoning.stopping import StoppingRule
from rose._reasoning.tree import reason_by_tree
from rose._seeds import derive_seed


@dataclass(frozen=True)
class Pipeline:
    model: Model
    embedder: Embedder
    pool: IndexedPool
    settings: Settings
    extractor: Extractor = extract_answer
    examples: Sequence[Experience] | None = None
    verify: Callable[[str, str], object] | None = None
    system: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "settings", self.settings.effective())

    @property
    def method(self) -> Method:
        return METHODS[self.settings.method]

    def ask(
        self,
        question: Question,
        abandoned: threading.Event,
        before_storing: Callable[[Result, Entry | None], None] | None = None,
        overrule: bool = False,
    ) -> Result:
        embedding = self.embedder.embed(question.line) if self.method.uses_pool else None
        selected = self._select(question, embedding)
        shown, reasoning = self.reason(question, self._within_cap(selected), abandoned)
        result = self._result(question, reasoning, shown, dropped=len(selected) - len(shown))
        entry = self._entry(question, result, reasoning.outcome.rank, embedding)
        if before_storing:
            before_storing(result, entry)
        if abandoned.is_set():
            raise AbandonedError("the question was cancelled")
        if entry:
            self.store(entry, overrule)
        return result

    def reason(
        self, question: Question, shown: list[Experience], abandoned: threading.Event
    ) -> tuple[list[Experience], Reasoning]:
        """Drops demonstrations, least similar first, until the prompt fits."""
        settings = self.settings
        while True:
            request = Request(
                prompts.build_prompt(question, shown, self.method, self.system),
                settings.paths,
                settings.temperature,
                settings.max_tokens,
                seed=self._seed(question),
                abandoned=abandoned,
            )
            reader = Reader(self.model, self.extractor, question, request)
            try:
                if self.method.reasoner == "tree":
                    return shown, reason_by_tree(reader)
                rule = StoppingRule(settings.paths, settings.stop_at, settings.min_confidence)
                return shown, reason_by_chains(reader, rule)
            except PromptTooLongError:
                if not shown:
                    raise
                shown = shown[1:]

    def store(self, entry: Entry, overrule: bool = False) -> None:
        self.pool.add([entry], overrule=overrule, max_size=self.settings.max_size)

    def _select(self, question: Question, query: NDArray[np.float32] | None) -> list[Experience]:
        method, settings, scope = self.method, self.settings, scope_of(question)
        if method.selector == "fixed":
            return few_shot.demonstrations(question, self.examples)[: settings.k]
        if query is None:
            return []
        if method.selector == "clusters":
            rule = partial(selectors.from_clusters, settings=settings)
        elif method.filtered and method.pick == "highest" and settings.threshold is None:
            return self.pool.select(query, settings.k, settings.lam, scope)
        else:
            rng = random.Random(self._seed(question))
            rule = partial(selectors.from_buckets, query=query, settings=settings, rng=rng)
        return self.pool.choose(rule, len(query), scope)

    def _within_cap(self, shown: list[Experience]) -> list[Experience]:
        if (cap := self.settings.max_demonstration_tokens) is None:
            return shown
        sizes = [self.model.count_tokens("\n".join(prompts.example(e, self.method))) for e in shown]
        return [experience for place, experience in enumerate(shown) if sum(sizes[place:]) <= cap]

    def _result(
        self, question: Question, reasoning: Reasoning, shown: list[Experience], dropped: int
    ) -> Result:
        outcome, least = reasoning.outcome, self.settings.min_confidence
        cut_off = sum(path.cut_off for path in reasoning.paths)
        if outcome.answer is None and cut_off == len(reasoning.paths):
            warnings.warn(
                "every path was cut off before its answer: raise max_tokens", stacklevel=2
            )
        rationale = outcome.rationale
        if rationale and self.method.selector == "clusters":  # Auto-CoT does not favour long paths
            paths = vote.supporting(reasoning.ballots, outcome.answer)
            rationale = paths[int(random.Random(self._seed(question)).random() * len(paths))]
        answer = outcome.answer
        return Result(
            question=question.text,
            answer=answer,
            answer_type=reasoning.answer_type,
            confidence=outcome.confidence,
            votes=outcome.votes,
            uncertainty=outcome.uncertainty,
            complexity=outcome.complexity,
            usage=reasoning.usage,
            unreadable=outcome.unreadable,
            dropped=dropped,
            rationale=rationale,
            demonstrations=tuple(shown),
            prompt=reasoning.prompt,
            paths=tuple(path.text for path in reasoning.paths),
            cut_off=cut_off,
            abstained=least is not None and (answer is None or outcome.confidence < least),
            rejected=bool(self.verify and answer and not self.verify(question.text, answer)),
            experience_id=question.id,
        )

    def _entry(
        self, question: Question, result: Result, rank: float, embedding: NDArray[np.float32] | None
    ) -> Entry | None:
        is_wanted = self.settings.learn and not (result.abstained or result.rejected)
        if not is_wanted or embedding is None or result.answer is None or result.rationale is None:
            return None
        experience = Experience(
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
        return Entry(experience, rank, embedding)

    def _seed(self, question: Question) -> int | None:
        """Each question has its own, so a resumed run draws what an unbroken one would."""
        seed = self.settings.seed
        return None if seed is None else derive_seed(seed, question.id)

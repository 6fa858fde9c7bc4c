"""The method: embed, select, prompt, sample, vote, store."""

from __future__ import annotations

import random
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

from rose._errors import AbandonedError, PromptTooLongError
from rose._models.base import Model, Request
from rose._pool.experience import Entry, Experience
from rose._pool.pool import Pool
from rose._question import Question
from rose._reasoning.result import Result, experience_of, result_of
from rose._reasoning.sampler import Sampler
from rose._reasoning.settings import Settings
from rose._reasoning.vote import Vote
from rose._seeds import derive_seed


@dataclass(frozen=True)
class Pipeline:
    model: Model
    pool: Pool
    settings: Settings

    def ask(
        self,
        question: Question,
        abandoned: threading.Event,
        before_storing: Callable[[Result, Entry | None], None] | None = None,
        overrule: bool = False,
    ) -> Result:
        method, seed = self.settings.method, self._seed(question)
        candidates = self.pool.candidates(question if method.uses_pool else None)
        selected = list(method.selector.select(question, candidates, random.Random(seed)))
        sampler, shown, vote = self.reason(question, selected, abandoned)
        winning = vote.winning_paths
        rationale = method.keep.keep(winning, random.Random(seed)) if winning else None
        result = self._judged(result_of(sampler, vote, rationale, shown, len(selected)))
        experience = experience_of(question, result, self.model.name)
        is_wanted = self.settings.learn and experience and method.store.stores(result)
        entry = Entry(experience, vote.rank, candidates.query) if experience and is_wanted else None
        if before_storing:
            before_storing(result, entry)
        if abandoned.is_set():
            raise AbandonedError("the question was cancelled")
        if entry:
            self.store(entry, overrule)
        return result

    def reason(
        self, question: Question, selected: list[Experience], abandoned: threading.Event
    ) -> tuple[Sampler, list[Experience], Vote]:
        """Drops demonstrations, the first first, until they fit their cap and the context."""
        settings, method = self.settings, self.settings.method
        examples = self._within_cap([method.template.example(shown) for shown in selected])
        sampler = Sampler(self.model, settings.extractor, question, settings.min_confidence)
        while True:
            prompt = method.template.prompt(question, examples)
            system = "\n\n".join(filter(None, [settings.instructions, prompt.system]))
            sampler.request = Request(
                replace(prompt, system=system or None),
                sampling=settings.sampling,
                required=settings.required,
                seed=self._seed(question),
                abandoned=abandoned,
            )
            try:
                vote = method.reasoner.reason(sampler)
                return sampler, selected[len(selected) - len(examples) :], vote
            except PromptTooLongError:
                if not examples:
                    raise
                examples = examples[1:]

    def store(self, entry: Entry, overrule: bool = False) -> None:
        self.pool.add([entry], overrule=overrule, max_size=self.settings.max_size)

    def _within_cap(self, examples: list[tuple[str, str]]) -> list[tuple[str, str]]:
        if (cap := self.settings.max_demonstration_tokens) is None:
            return examples
        sizes = [self.model.count_tokens("\n".join(example)) for example in examples]
        return [example for place, example in enumerate(examples) if sum(sizes[place:]) <= cap]

    def _judged(self, result: Result) -> Result:
        least, verify, answer = self.settings.min_confidence, self.settings.verify, result.answer
        return replace(
            result,
            abstained=least is not None and (answer is None or result.confidence < least),
            rejected=bool(verify and answer and not verify(result.question, answer)),
        )

    def _seed(self, question: Question) -> int | None:
        """Each question has its own, so a resumed run draws what an unbroken one would."""
        seed = self.settings.seed
        return None if seed is None else derive_seed(seed, question.id)

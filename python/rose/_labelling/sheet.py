"""Labels the rows of a sheet together, so that each gains from all the others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rose._index import Index
from rose._labelling.known import Known, Said, fitting_sample, open_marks, unit
from rose._labelling.maths import choosing, learner
from rose._labelling.maths.neighbours import (
    NEIGHBOURS,
    Flags,
    Floats,
    Neighbours,
    lead,
    without_itself,
)
from rose._pool.experience import Experience, RowKey
from rose._pool.memory import Memory
from rose._pool.owners import Asker
from rose._question import Question
from rose._seeds import shuffled
from rose._tasks.task import Task


@dataclass(frozen=True)
class Belief:
    chances: Floats
    stored: Experience | None
    model_answer: str | None
    is_verified: bool

    @property
    def is_open(self) -> bool:
        """Says whether asking the model could add anything."""
        return self.model_answer is None and not self.is_verified


class WholeSheet:
    """Its rows are numbered as its distinct questions are. The pool's other rows follow them."""

    def __init__(
        self, memory: Memory, task: Task, known: Known, task_id: str, questions: Sequence[Question]
    ) -> None:
        self._memory, self._known, self.questions = memory, known, questions
        self.keys = [RowKey(question, task=task_id) for question in questions]
        self.vectors = memory.vectors_of(self.keys)
        self.is_calibrated = False
        # Only the operator's rows, so that no caller sways the sheet.
        rows, _ = memory.every_row(self.vectors[0], Asker(task=task_id), task)
        numbers, ids = fitting_sample(rows, len(rows)), {question.id for question in questions}
        found = zip(rows.take(numbers), rows.vectors(numbers), strict=False)
        others = [(row, vector) for row, vector in found if row.id not in ids]
        self._others = [row for row, _ in others]
        self._units = unit(np.array([*self.vectors, *(vector for _, vector in others)]))
        index, count = Index(self._units.shape[1]), len(self._units)
        index.add(self._units, np.zeros(count), np.zeros(count))
        nearest = without_itself(index.nearest(self._units, NEIGHBOURS + 1), np.arange(count))
        self._near = Neighbours.of(self._units, self._units, nearest)

    def beliefs(self, model_answers: Sequence[str | None]) -> list[Belief]:
        """Decides every row. `model_answers` stand in for evidence that the pool has not kept."""
        known, stored = self._known, self._memory.experiences_of(self.keys)
        said = [known.said_of(row) if row else Said() for row in (*stored, *self._others)]
        for number, answer in enumerate(model_answers):
            if answer is not None and said[number].shares is None:
                said[number] = replace(said[number], shares={answer: 1.0})
        facts = known.facts(self._units, said)
        fitted = learner.fit(facts, self._near, known.names(), known.is_way_out)
        self.is_calibrated = fitted.temperature is not None
        taught = fitted.taught(facts)
        support = fitted.support(facts.vectors, self._near, taught, taught)
        chances = fitted.probabilities(support, facts.evidence)
        lines = [question.line for question in self.questions] + [row.line for row in self._others]
        wrong = list(map(open_marks, (*stored, *self._others)))
        near = list(zip(lines, wrong, taught.argmax(axis=1).tolist(), strict=True))

        beliefs = []
        for number, row in enumerate(stored):
            evidence, reviewed = facts.evidence[number], facts.reviewed[number]
            own = known.without(chances[number], wrong[number])
            if reviewed >= 0:
                own = (np.arange(len(own)) == reviewed).astype(np.float64)
            elif evidence[best := int(own.argmax())] < evidence.max():
                neighbours = [near[other] for other in self._near.numbers[number]]
                if known.is_blind_spot(lines[number], best, neighbours, fitted.model_error):
                    own = known.without(fitted.model_alone(evidence[None])[0], wrong[number])
            answer = known.labels.names[int(evidence.argmax())] if evidence.any() else None
            beliefs.append(Belief(own, row, answer, bool(reviewed >= 0)))
        return beliefs

    def choose(
        self,
        kind: choosing.Kind,
        count: int,
        beliefs: Sequence[Belief],
        is_open: Flags,
        seed: object,
    ) -> list[int]:
        """Chooses a round's rows among the open ones."""
        if kind == "doubtful":
            worth = -lead(np.array([belief.chances for belief in beliefs]))
        else:
            worth = np.array(shuffled(range(len(beliefs)), seed, kind), np.float64)
        if kind == "audit":  # every open row must have the same chance
            return [int(row) for row in np.argsort(worth) if is_open[row]][:count]
        others = (0, len(self._others))
        worth, is_open = np.pad(worth, others), np.pad(is_open, others)
        return sorted(choosing.spread_out(worth, self._near, is_open, count).tolist())

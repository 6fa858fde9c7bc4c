"""Maps a Ray Data dataset through rose workers. Ray schedules them, and restarts those that die."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from rose._background import in_order
from rose._checks import whole_number
from rose._errors import QuestionError, require_extra
from rose._pipeline.rose import MAX_JOBS, Rose
from rose._question import checked_question
from rose._runs.output import fields_of

require_extra("ray", "Answering a Ray dataset", "ray", "pyarrow")

import pyarrow  # noqa: E402
import ray.data  # noqa: E402

__all__ = ["answer_dataset"]

# Stated, or a batch with no answer at all would have a schema of its own.
_COLUMNS = {
    "answer": pyarrow.string(),
    "confidence": pyarrow.float64(),
    "votes": pyarrow.string(),
    "rationale": pyarrow.string(),
    "abstained": pyarrow.bool_(),
    "rejected": pyarrow.bool_(),
    "experience_id": pyarrow.string(),
    "total_tokens": pyarrow.int64(),
    "error": pyarrow.string(),
}


def answer_dataset(
    dataset: ray.data.Dataset,
    make_rose: Callable[[], Rose],
    *,
    workers: int = 2,
    jobs: int = 1,
    batch_size: int = 8,
    question_column: str = "question",
    **resources: Any,
) -> ray.data.Dataset:
    """Add the columns `rose_answer`, `rose_confidence` and so on to each row, lazily.

    Args:
        dataset: The columns `choices` and `answer_type` count too, as in `Rose.ask`.
        make_rose: Each worker calls it once. Give that `Rose` a `postgresql://` pool.
        workers: How many Ray actors.
        jobs: The questions that each has in flight.
        batch_size: The rows that a worker takes at once, and that are asked again if it dies.
        question_column: Holds the questions.
        resources: For each worker, such as `num_gpus=1`.
    """
    if not callable(make_rose):
        raise ValueError("make_rose must be a function that returns a Rose: each worker calls it")
    jobs = whole_number("jobs", jobs, most=MAX_JOBS)
    batch_size = whole_number("batch_size", batch_size)
    # A block goes to one worker, and a file often loads as one block.
    return dataset.repartition(target_num_rows_per_block=batch_size).map_batches(
        _Worker,
        fn_constructor_args=(make_rose, question_column, jobs),
        compute=ray.data.ActorPoolStrategy(size=whole_number("workers", workers)),
        batch_size=batch_size,
        batch_format="pyarrow",
        **resources,
    )


class _Worker:
    def __init__(self, make_rose: Callable[[], Rose], question_column: str, jobs: int) -> None:
        self._rose, self._column, self._jobs = make_rose(), question_column, jobs

    def __call__(self, batch: pyarrow.Table) -> pyarrow.Table:
        if self._column not in batch.column_names:
            raise ValueError(
                f"the dataset has no column {self._column!r}, only {batch.column_names}: "
                "set question_column"
            )
        if taken := [name for name in _COLUMNS if f"rose_{name}" in batch.column_names]:
            raise ValueError(f"the dataset has a column rose_{taken[0]} already: rename or drop it")
        rows = list(in_order(self._answer, batch.to_pylist(), self._jobs))
        for name, kind in _COLUMNS.items():
            column = pyarrow.array([row.get(name) for row in rows], kind)
            batch = batch.append_column(f"rose_{name}", column)
        return batch

    def _answer(self, row: dict[str, Any], _: object) -> dict[str, Any]:
        """A bad row must not end a large job, though a failed model or pool does."""
        try:
            details = row.get("choices") or None, row.get("answer_type")
            question = checked_question(row[self._column], *details)
        except ValueError as error:
            return {"error": str(error)}
        try:
            result = self._rose.ask(
                question.text, choices=question.choices, answer_type=question.answer_type
            )
        except QuestionError as error:
            return {"error": str(error)}
        tokens = result.usage.total_tokens
        return fields_of(result) | {"votes": json.dumps(result.votes), "total_tokens": tokens}

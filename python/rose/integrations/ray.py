"""Maps a Ray Data dataset through rose workers. Ray schedules them, and restarts those that die."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any

from rose._background import in_order
from rose._checks import count_or_share, whole_number
from rose._errors import QuestionError, require_extra
from rose._journal.output import fields_of
from rose._models.base import Usage
from rose._pipeline.rose import MAX_JOBS, Rose
from rose._runs.run import run

require_extra("ray", "Answering a Ray dataset", "ray", "pyarrow")

import pyarrow  # noqa: E402
import ray.data  # noqa: E402

__all__ = ["answer_dataset"]

Arguments = dict[str, Any]
"""Are those of `Rose.ask`."""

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
# Each sheet has a fit of its own, which a few rows are not worth.
_USUAL_BATCH, _LEAST_SHEET, _USUAL_SHEET = 8, 256, 4096


def answer_dataset(
    dataset: ray.data.Dataset,
    make_rose: Callable[[], Rose],
    *,
    workers: int = 2,
    jobs: int = 1,
    batch_size: int | None = None,
    max_calls: float | None = None,
    question_column: str = "question",
    **resources: Any,
) -> ray.data.Dataset:
    """Add the columns `rose_answer`, `rose_confidence` and so on to each row, lazily.

    Args:
        dataset: The columns `choices` and `answer_type` count too, as in `Rose.ask`.
        make_rose: Each worker calls it once. Give that `Rose` a `postgresql://` pool.
        workers: How many Ray actors.
        jobs: The questions that each has in flight.
        batch_size: The rows that a worker takes at once, and that are asked again if it dies: 8 by
            default, or 4,096 with `max_calls`. With labels, 256 or more are decided as one sheet.
        max_calls: With labels, the share of each batch that the model sees, such as 0.3.
        question_column: Holds the questions.
        resources: For each worker, such as `num_gpus=1`.
    """
    if not callable(make_rose):
        raise ValueError("make_rose must be a function that returns a Rose: each worker calls it")
    jobs = whole_number("jobs", jobs, most=MAX_JOBS)
    if max_calls is not None and not isinstance(count_or_share("max_calls", max_calls), float):
        raise ValueError("max_calls must be a share such as 0.3, since the workers count apart")
    if batch_size is None:
        batch_size = _USUAL_BATCH if max_calls is None else _USUAL_SHEET
    batch_size = whole_number("batch_size", batch_size)
    # A block goes to one worker, and a file often loads as one block. Without `strict`, each block
    # could end in a batch of a few rows.
    return dataset.repartition(target_num_rows_per_block=batch_size, strict=True).map_batches(
        _Worker,
        fn_constructor_args=(make_rose, question_column, jobs, max_calls, batch_size),
        compute=ray.data.ActorPoolStrategy(size=whole_number("workers", workers)),
        batch_size=batch_size,
        batch_format="pyarrow",
        **resources,
    )


class _Worker:
    def __init__(
        self,
        make_rose: Callable[[], Rose],
        question_column: str,
        jobs: int,
        max_calls: float | None,
        batch_size: int,
    ) -> None:
        self._rose, self._column, self._jobs = make_rose(), question_column, jobs
        has_labels = bool(self._rose.settings["labels"])
        self._takes_sheets = max_calls is not None or (has_labels and batch_size >= _LEAST_SHEET)
        self._max_calls = max_calls

    def __call__(self, batch: pyarrow.Table) -> pyarrow.Table:
        if self._column not in batch.column_names:
            raise ValueError(
                f"the dataset has no column {self._column!r}, only {batch.column_names}: "
                "set question_column"
            )
        if taken := [name for name in _COLUMNS if f"rose_{name}" in batch.column_names]:
            raise ValueError(f"the dataset has a column rose_{taken[0]} already: rename or drop it")
        questions = list(map(self._question, batch.to_pylist()))
        sound = [question for question in questions if not isinstance(question, str)]
        answers = iter(self._as_a_sheet(sound) if self._takes_sheets else self._one_by_one(sound))
        rows = [{"error": q} if isinstance(q, str) else next(answers) for q in questions]
        for name, kind in _COLUMNS.items():
            column = pyarrow.array([row.get(name) for row in rows], kind)
            batch = batch.append_column(f"rose_{name}", column)
        return batch

    def _question(self, row: dict[str, Any]) -> Arguments | str:
        """A bad row gives its error, since it must not end a large job."""
        arguments = {"question": row[self._column], "choices": row.get("choices") or None}
        arguments["answer_type"] = row.get("answer_type")
        try:
            self._rose.check(**arguments)
        except ValueError as error:
            return str(error)
        return arguments

    def _as_a_sheet(self, questions: list[Arguments]) -> Iterator[dict[str, Any]]:
        rows = [{name: own[name] for name in ("question", "choices")} for own in questions]
        options: dict[str, Any] = {"jobs": self._jobs, "max_calls": self._max_calls}
        return map(_cells, run(self._rose, rows, progress=False, **options) if rows else ())

    def _one_by_one(self, questions: list[Arguments]) -> Iterator[dict[str, Any]]:
        def answer(arguments: Arguments, _: object) -> dict[str, Any]:
            try:
                return _cells(fields_of(self._rose.ask(**arguments)))
            except QuestionError as error:
                return {"error": str(error)}

        return in_order(answer, questions, self._jobs)


def _cells(record: dict[str, Any]) -> dict[str, Any]:
    if error := record.get("error"):
        return {"error": error}
    tokens = Usage(**record["usage"]).total_tokens
    return record | {"votes": json.dumps(record["votes"]), "total_tokens": tokens}

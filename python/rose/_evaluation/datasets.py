"""Questions with their gold answers: the paper's sets in their original formats, or any file."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path

from rose._answers.choice import LETTERS
from rose._errors import InputError
from rose._evaluation.downloads import find_set
from rose._evaluation.grading import checked_gold
from rose._evaluation.paper import SETS
from rose._files.inputs import ANSWER_COLUMNS, Layout, Row, other_column, read_file
from rose._question import Question, checked_question
from rose._seeds import shuffled

_STRATEGYQA_SAMPLE = 800


@dataclass(frozen=True)
class Dataset:
    name: str
    questions: list[Question]
    golds: list[str]

    def part(self, skip: int, shuffle_seed: int | None, limit: int | None) -> Dataset:
        """A larger `limit` only adds questions at the end, so a run can be extended."""
        places = list(range(len(self.questions)))[skip:]
        if not places:
            raise InputError(f"{self.name} has only {len(self.questions)} questions to skip")
        if shuffle_seed is not None:
            places = shuffled(places, shuffle_seed, "draw")
        places = places[:limit]
        questions, golds = [self.questions[p] for p in places], [self.golds[p] for p in places]
        return Dataset(self.name, questions, golds)


def load(source: str, data_dir: Path | None, layout: Layout, gold_column: str | None) -> Dataset:
    if (name := source.lower()) in SETS:
        columns = ("Body", "Question") if name == "svamp" else ()
        layout = Layout(question_columns=columns, answer_type=SETS[name].answer_type)
        source, gold_column = os.fspath(find_set(name, data_dir)), None
    elif source == "-" or os.path.exists(source):
        name = Path(source).name
        name = source if name in SETS else name
    else:
        raise InputError(f"{source!r} is neither a file nor one of {', '.join(SETS)}")
    rows = read_file(source, layout)
    if name == "strategyqa":
        rows = shuffled(rows, name)[:_STRATEGYQA_SAMPLE]
    dataset = Dataset(name, [], [])
    for row in rows:
        try:
            question, gold = _labelled(row, gold_column)
            dataset.questions.append(question)
            dataset.golds.append(checked_gold(gold, question))
        except ValueError as error:
            raise InputError(f"{source}: {row.place}: {error}") from None
    return dataset


def _labelled(row: Row, gold_column: str | None) -> tuple[Question, object]:
    if not gold_column and isinstance(scores := row.others.get("target_scores"), dict):
        return _from_big_bench(row.question, scores)
    gold = other_column(row, [gold_column] if gold_column else ANSWER_COLUMNS, "gold")
    if gold in (None, "", []):
        where = f"in the column {gold_column!r}" if gold_column else "(see --gold-column)"
        raise ValueError(f"it has no gold answer {where}; its other columns are {list(row.others)}")
    return row.question, gold


def _from_big_bench(question: Question, scores: dict[str, object]) -> tuple[Question, object]:
    right = [option for option, score in scores.items() if score == 1]
    if len(right) != 1:
        raise ValueError("exactly one of its target_scores must be 1")
    if {option.lower() for option in scores} == {"yes", "no"}:
        return replace(question, answer_type="yesno"), right[0]
    # The files list the right option first. Sorting makes the order independent of that.
    options = shuffled(sorted(scores), question.id)
    return checked_question(question.text, options), LETTERS[options.index(right[0])]

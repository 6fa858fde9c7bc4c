"""A task whose answer is code that can be run. Two answers are the same if their values are."""

from __future__ import annotations

import functools
import re
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

from rose._answers.extract import AnswerType
from rose._background import resolved
from rose._checks import function
from rose._errors import AbandonedError
from rose._identity import identity_of
from rose._models.base import Completion
from rose._question import MAX_CHARACTERS, Question
from rose._settings import Setting
from rose._tasks.grading import Gold
from rose._tasks.task import BareTask, Task
from rose._tasks.values import comparable

_BLOCK = re.compile(r"(`{3,})(?:[\w+#-]*[ \t]*\r?\n|(?i:sql|sqlite|python) )?(.*?)(\1|\Z)", re.S)
_LITERAL_OR_COMMENT = re.compile(r"'[^']*'|\b\d[\d.]*|--[^\n]*|/\*.*?\*/", re.S)
_QUERY = re.compile(r"[?( ]*(?:select\b|with .*\bas ?\()")
_LONGEST_ERROR = 500


class Outcome(NamedTuple):
    value: Any = None
    error: str | None = None

    @property
    def is_empty(self) -> bool:
        return self.error is None and comparable(self.value) in (None, ())


@dataclass(frozen=True, kw_only=True)
class CodeTask(BareTask):
    """A pool cannot record `execute`, so the task that it rebuilds can run nothing."""

    execute: Callable[[str], Any] | None = Setting(
        "Runs an answer's code, and returns its value or raises. Paths vote on those values.",
        group="the task",
        kind="function",
        check=function,
    ).field()
    remembered: Callable[[str], Outcome] | None = field(default=None, compare=False)
    """Runs code that one question has not yet run."""

    defined_by: ClassVar[tuple[str, ...]] = ("execute",)
    answer_type: ClassVar[AnswerType] = "code"
    language: ClassVar[str] = ""
    examples_shown: ClassVar = 3
    # Failed paths make a vote look uncertain, so it is agreement that makes an example.
    prefers: ClassVar = {"paths": 5, "threshold": None}

    @property
    def usual_id(self) -> str:
        """Code outlives a moved file or a new column, and is tried before it is used."""
        return f"{self.answer_type}:00000000"

    def definition(self) -> dict[str, Any]:
        return {}

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"execute": self.execute and identity_of(self.execute)}

    def for_one_question(self, abandoned: threading.Event) -> CodeTask:
        attempt = functools.partial(self._attempt, abandoned)
        return replace(self, remembered=functools.lru_cache(attempt))

    def with_functions_of(self, own: Task | None) -> CodeTask:
        return replace(self, execute=own.execute) if isinstance(own, CodeTask) else self

    @property
    def can_run(self) -> bool:
        return self.execute is not None

    def run(self, code: str) -> Outcome:
        return self.remembered(code) if self.remembered else self._attempt(threading.Event(), code)

    def rules(self, shown: Collection[str]) -> str:
        return "Answer each question with the code to run, in one fenced block."

    def as_example(self, answer: str, answer_type: AnswerType) -> str | None:
        is_unfit = answer_type != self.answer_type or (self.can_run and self.run(answer).error)
        return None if is_unfit else answer

    def read(self, path: Completion, question: Question, answer_type: AnswerType) -> str | None:
        if path.cut_off and not _closes_last_block(path.text):  # half a query may well run
            return None
        return self.extracted(path.text, answer_type, None) if self.extractor else _code(path.text)

    def parse(self, given: object, question: Question) -> tuple[AnswerType, str]:
        if not (isinstance(given, str) and (code := _code(given))):
            raise ValueError(f"the answer must be code, of up to {MAX_CHARACTERS:,} characters")
        if error := self.run(code).error:
            raise ValueError(f"{code[:60]!r} does not run: {error}")
        return self.answer_type, code

    @staticmethod
    def draft(answer: str) -> str:
        return answer

    def details(self, answer: str) -> dict[str, Any]:
        return {"value": self.run(answer).value}

    def are_same(self, one: str, other: str, answer_type: AnswerType) -> bool:
        return one == other or self.tallies([one, other], answer_type) == [one, one]

    def tallies(self, answers: Sequence[str | None], answer_type: AnswerType) -> list[str | None]:
        """Counts code under the first that gave its value, so that no value is ever stored."""
        outcomes = {code: self.run(code) for code in dict.fromkeys(answers) if code}
        ran = {code: value for code, (value, error) in outcomes.items() if error is None}
        queries = filter(_QUERY.match, map(shape_of, ran))
        is_ordered = all("order by" in query for query in queries)
        values = {code: comparable(value, is_ordered) for code, value in ran.items()}
        names = {
            code: next((first for first in ran if values[first] == values[code]), code)
            for code in ran
        }
        return [names.get(code or "") for code in answers]

    def is_right(self, answer: str, kind: AnswerType, gold: Gold, question: Question) -> bool:
        return BareTask.is_right(self._grader, answer, kind, gold, question)

    @functools.cached_property
    def _grader(self) -> CodeTask:
        """Does not run a gold again for each path."""
        return self.for_one_question(threading.Event())

    def _attempt(self, abandoned: threading.Event, code: str) -> Outcome:
        if abandoned.is_set():
            raise AbandonedError("the question was cancelled")
        try:
            value = resolved(self._value_of(code), abandoned)
            # A cursor can be read only once, and may fail only then.
            return Outcome(list(value) if isinstance(value, Iterator) else value)
        except AbandonedError:
            raise
        except (Exception, SystemExit) as error:  # a model's Python may call exit()
            return Outcome(error=(str(error) or repr(error))[:_LONGEST_ERROR])

    def _value_of(self, code: str) -> Any:
        if self.execute is None:
            raise ValueError("this task's code needs its function: give execute")
        return self.execute(code)


def shape_of(code: str) -> str:
    """Leaves out what differs between two queries that ask the same of different names."""
    return " ".join(_LITERAL_OR_COMMENT.sub(" ? ", code).lower().rstrip("; \n").split())


def _closes_last_block(reply: str) -> bool:
    closings = [closing for _, _, closing in _BLOCK.findall(reply)]
    return bool(closings and closings[-1])


def _code(reply: str) -> str | None:
    """Reads a reply that was asked for code: its last fenced block, or else all of it."""
    blocks = [block.strip() for _, block, _ in _BLOCK.findall(reply) if block.strip()]
    code = blocks[-1] if blocks else reply.replace("```", "").strip()
    code = code[1:-1].strip() if code.startswith("`") and code.endswith("`") else code
    return code if 0 < len(code) <= MAX_CHARACTERS else None

"""A pool as JSON Lines: one entry a line, with all that is needed to restore it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import Any

import numpy as np

from rose._errors import InputError
from rose._files import records
from rose._files.atomic import replacing
from rose._pool.experience import VERIFIED_RANK, Entry, Recipe, experience_from_json
from rose._pool.owners import OPERATOR, UNKNOWN, is_caller
from rose._question import checked_question

FORMAT_VERSION = 2
_ABOUT_THE_ENTRY = ("format_version", "rank", "embedder", "prefix", "long_text", "embedding")
_UNWRITTEN_IN_FORMAT_1 = {"owner": UNKNOWN, "prefix": "", "long_text": "cut"}


def write_export(file: Path, entries: Iterable[Entry], recipe: Recipe) -> int:
    if file.is_file() and not _holds_only_an_export(file):
        raise ValueError(f"an export may overwrite only an earlier export, and {file} is none")
    count = 0
    with replacing(file) as stream:
        for entry in entries:
            about = (FORMAT_VERSION, entry.rank, *astuple(recipe), entry.embedding.tolist())
            fields = asdict(entry.experience) | dict(zip(_ABOUT_THE_ENTRY, about, strict=True))
            stream.write(records.json_line(fields).encode())
            count += 1
    return count


def read_export(data: bytes, name: str) -> Iterator[tuple[Entry, Recipe | None]]:
    """Each entry and its recipe, which is `None` where an edit has outdated the vector."""
    try:
        for place, fields in records.json_records(records.decode(data, name, None), lambda _: True):
            try:
                yield _entry(fields)
            except KeyError as error:
                raise InputError(
                    f"{place}: it lacks {error}, so it is not from an export"
                ) from None
            except (TypeError, ValueError, OverflowError) as error:
                raise InputError(f"{place}: {error}") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _holds_only_an_export(file: Path) -> bool:
    """Each line is looked at, but only the first is parsed, since vectors are slow to read."""
    with file.open("rb") as lines:
        try:
            list(read_export(lines.readline(2**24), file.name))
        except InputError:
            return False
        marks = (b'"format_version": ', b'"embedding": [')
        return all(mark in line for line in lines if line.strip() for mark in marks)


def _entry(fields: Any) -> tuple[Entry, Recipe | None]:
    if not isinstance(fields, dict):
        raise ValueError("expected an object")
    if (version := fields["format_version"]) > FORMAT_VERSION:
        raise ValueError(f"its format is version {version}, newer than this rose's: upgrade rose")
    if version == 1:
        fields = _UNWRITTEN_IN_FORMAT_1 | fields
    owner = fields["owner"]  # a row that lost it must not become everyone's
    _, rank, embedder, prefix, long_text, vector = (fields.pop(name) for name in _ABOUT_THE_ENTRY)
    experience = experience_from_json(fields)
    question = checked_question(experience.question, experience.choices, experience.answer_type)
    texts = (experience.answer, experience.model, *experience.shown, embedder, owner)
    if not (question.answer_type and all(isinstance(t, str) and t.encode() for t in texts)):
        raise ValueError("answer_type, answer, model, shown, embedder and owner must be texts")
    if not all(
        isinstance(t, str) and f"{t} ".encode()
        for t in (experience.rationale, experience.task, prefix)
    ):
        raise ValueError("rationale, task and prefix must be texts")
    if not (owner in (OPERATOR, UNKNOWN) or (is_caller(owner) and owner.isprintable())):
        raise ValueError(f"owner must be {OPERATOR}, {UNKNOWN} or user:NAME")
    if experience.held not in (None, "review", "wrong") or long_text not in ("cut", "whole"):
        raise ValueError("held must be null, review or wrong, and long_text cut or whole")
    if not (isinstance(experience.votes, dict) and isinstance(experience.verified, bool)):
        raise ValueError("votes must be an object, and verified must be true or false")
    if rank == VERIFIED_RANK:
        rank = 0.0
    if not all(0 <= n < math.inf for n in (rank, experience.uncertainty, experience.complexity)):
        raise ValueError("rank, uncertainty and complexity must be finite and not negative")
    with np.errstate(over="ignore"):
        embedding = np.array(vector, np.float32)
    if embedding.ndim != 1 or not (np.isfinite(embedding).all() and embedding.any()):
        raise ValueError("embedding must be a list of finite numbers, not all zero")
    entry = Entry(
        replace(experience, id=question.id),
        VERIFIED_RANK if experience.verified else rank,
        embedding,
    )
    return entry, Recipe(embedder, prefix, long_text) if question.id == experience.id else None

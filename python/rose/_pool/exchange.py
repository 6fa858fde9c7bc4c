"""A pool as JSON Lines: one entry a line, with all that is needed to restore it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from rose._errors import InputError
from rose._files import records
from rose._pool.experience import VERIFIED_RANK, Entry, experience_from_json
from rose._question import checked_question

FORMAT_VERSION = 1
_ABOUT_THE_ENTRY = ("format_version", "rank", "embedder", "embedding")


def export_line(entry: Entry, embedder: str) -> str:
    about = (FORMAT_VERSION, entry.rank, embedder, entry.embedding.tolist())
    return records.json_line(
        asdict(entry.experience) | dict(zip(_ABOUT_THE_ENTRY, about, strict=True))
    )


def read_export(data: bytes, name: str) -> Iterator[tuple[Entry, str | None]]:
    """Each entry and its embedder, which is `None` where an edit has outdated the vector."""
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


def _entry(fields: Any) -> tuple[Entry, str | None]:
    if not isinstance(fields, dict):
        raise ValueError("expected an object")
    version, rank, embedder, vector = (fields.pop(name) for name in _ABOUT_THE_ENTRY)
    if version > FORMAT_VERSION:
        raise ValueError(f"its format is version {version}, newer than this rose's: upgrade rose")
    experience = experience_from_json(fields)
    question = checked_question(experience.question, experience.choices, experience.answer_type)
    texts = (experience.rationale, experience.answer, experience.model, *experience.shown, embedder)
    if not (question.answer_type and all(isinstance(t, str) and t.encode() for t in texts)):
        raise ValueError("answer_type, rationale, answer, model, shown and embedder must be texts")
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
    return entry, embedder if question.id == experience.id else None

"""Rewrites a finished sheet from the pool as it is now, with no model."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rose._deciding.origin import Origin
from rose._errors import InputError, ModelError
from rose._files.columns import Layout
from rose._models.base import Model, Request, Samples
from rose._pipeline.pipeline import Pipeline
from rose._pipeline.settings import Settings
from rose._pool.memory import Memory
from rose._runs.budget import Budget
from rose._runs.loop import Loop
from rose._runs.output import keys_of, open_output
from rose._runs.progress import Progress
from rose._runs.resuming import folder_of, recorded_labels
from rose._runs.run import rows_for
from rose._runs.whole_sheet import SheetRun


class _RecordedModel(Model):
    """Has a model's identity, so that its evidence is found."""

    def __init__(self, identity: Mapping[str, Any]) -> None:
        self.name, self.settings = identity["name"], identity["settings"]
        self.version, self.code = identity.get("version", 1), identity.get("code")

    def sample(self, request: Request) -> Samples:
        raise ModelError("a sheet is rewritten without its model")


def rewrite(output: Path, memory: Memory) -> int:
    """Counts the rows whose label has changed."""
    with open_output(output) as destination:
        begun, source = destination.begun, destination.journal.get("notes", "input")
        if begun is None or source is None or begun.details["verify"]:
            raise InputError(f"{output.name} can be rewritten only by running its job again")
        settings = Settings.of({}, begun.inherited({}) | recorded_labels(memory.store, begun))
        rows = rows_for(settings, folder_of(output) / source["file"], Layout(**source["layout"]))
        labeller, keys = settings.sheet_labeller, keys_of(rows)
        if labeller is None or len(destination.answered(rows, keys)) < len(rows):
            raise InputError(f"{output.name} is not finished: run its job again")
        pipeline = Pipeline(_RecordedModel(*begun.models.values()), memory, settings)
        unrecorded = asdict(labeller.origin(pipeline.model)) | {"settings": ""}
        origin = Origin(**begun.details.get("origin", unrecorded))
        with (
            contextlib.closing(Progress(shown=False)) as progress,
            Loop(rows, keys, destination, Budget(None, None, None), progress, 1) as loop,
        ):
            loop.is_pool_kept = True
            sheet = SheetRun(loop, pipeline, labeller, origin)
            sheet.decide(output)
            loop.write()
        return sheet.changed

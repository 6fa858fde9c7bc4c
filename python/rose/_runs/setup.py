"""What a run or an evaluation was begun with. A later call uses it wherever it names nothing."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from rose._journal.journal import Journal
from rose._models.local.model import LocalModel
from rose._models.sampling import SAMPLING_NAMES
from rose._models.sources import is_local
from rose._pool.location import is_url
from rose._reasoning.methods import METHODS, method_from


@dataclass(frozen=True)
class Setup:
    models: dict[str, dict[str, Any]]
    """Each model's identity, by its label."""
    embedder: str | None
    pool: str | None
    """A path, or a URL without its user and password."""
    defaults: dict[str, dict[str, dict[str, Any]]]
    """By model and by method, the settings that were in effect."""
    details: dict[str, Any]
    """What only a run or only an evaluation needs."""

    @classmethod
    def last_in(cls, journal: Journal) -> Setup | None:
        fields = journal.get("notes", "setup")
        return cls(**fields) if fields else None

    def save(self, journal: Journal) -> None:
        journal.put("notes", "setup", asdict(self))

    def inherited(self, named: Mapping[str, Any], model: str | None = None) -> dict[str, Any]:
        """Gives the recorded settings as defaults for the method in `named`, or for the first."""
        by_method = self.defaults.get(model or next(iter(self.models)), {})
        recorded: dict[str, Any] = next(iter(by_method.values()), {})
        skipped = set() if recorded.get("method") in METHODS else {"method"}
        if "method" in named:
            method = method_from(named["method"])
            # A method that joins later samples as the others did.
            sampling = {name: recorded[name] for name in SAMPLING_NAMES if name in recorded}
            recorded = by_method.get(method.name, sampling)
            if method.name not in METHODS:  # a user's own names its settings itself
                skipped |= method.settings().keys()
        return {name: value for name, value in recorded.items() if name not in skipped}

    def local_model(self, label: str) -> LocalModel | None:
        """Opens a recorded model again, if its name is enough. It loads when first used."""
        model = self.models.get(label)
        if model is None or not is_local(model["settings"]):
            return None
        return LocalModel(model["name"], lazy=True, **model["settings"])

    def pool_file(self, folder: Path) -> str | None:
        """Finds the pool again, unless it was a URL, which has to be given again."""
        if not self.pool or is_url(self.pool):
            return None
        return os.path.join(folder, self.pool)

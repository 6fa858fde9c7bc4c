"""What a guard has measured. It is kept with the experiences that it judges."""

from __future__ import annotations

from dataclasses import astuple, dataclass

from rose._pool.store import Store

KEPT = 40


@dataclass(frozen=True)
class Probe:
    """One question, answered both with and without the model's own experiences."""

    model: str
    owner: str
    id: str
    gap: float
    """How much more the paths agreed with them than without."""
    hides: bool
    """Whether they are hidden from here on."""


def latest_probes(store: Store, model: str) -> list[Probe]:
    """Oldest first."""
    query = "SELECT model, owner, id, gap, hides FROM @probes WHERE model = ? ORDER BY number"
    rows = store.execute(query, model) if store.version > 2 else []
    return [Probe(model, owner, key, gap, bool(hides)) for model, owner, key, gap, hides in rows]


def add_probe(store: Store, probe: Probe) -> None:
    """A question counts once, so that a resumed run may add it again."""
    if all((p.owner, p.id) != (probe.owner, probe.id) for p in latest_probes(store, probe.model)):
        ((number,),) = store.execute("SELECT coalesce(max(number), 0) + 1 FROM @probes")
        values = (number, *astuple(probe)[:-1], int(probe.hides))
        store.execute("INSERT INTO @probes VALUES (?, ?, ?, ?, ?, ?)", *values)
        store.execute(
            """DELETE FROM @probes WHERE model = ? AND number NOT IN
            (SELECT number FROM @probes WHERE model = ? ORDER BY number DESC LIMIT ?)""",
            *(probe.model, probe.model, KEPT),
        )

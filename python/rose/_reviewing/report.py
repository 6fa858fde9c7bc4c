"""What a user is told of a task's labels. It needs no gold answers."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from rose._files.atomic import replacing

REVIEWS_ADVISED = 300


@dataclass(frozen=True)
class LabelShare:
    """How common a label is."""

    label: str
    rows: int
    """How many rows have it now."""
    share: float
    """Of all rows. It is corrected where the audit clearly shows it to be out."""
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Confusion:
    """A correction that people have made."""

    given: str
    right: str
    rows: int
    examples: tuple[str, ...]


@dataclass(frozen=True)
class Group:
    """Similar rows that fit no label well."""

    rows: int
    examples: tuple[str, ...]


@dataclass(frozen=True)
class Report:
    """How right a task's current labels are, and what they say. A repeated text counts once."""

    accuracy: float | None
    """From 0 to 1, or `None` until there is an audit."""
    interval: tuple[float, float] | None
    """Holds the true accuracy 95 times in 100."""
    rows: int
    verified: int
    audited: int
    """How many of the reviewed rows were drawn at random."""
    skipped: int
    """How many rows that were drawn at random the reviewer has passed over."""
    calls: int
    tokens: int
    cost: float | None
    shares: tuple[LabelShare, ...] = field(repr=False)
    confusions: tuple[Confusion, ...] = field(repr=False)
    misfits: tuple[Group, ...] = field(repr=False)
    over_time: dict[str, dict[str, int]] = field(hash=False, repr=False)
    """For each day, week or month of the sheet's dates, the rows of each label."""
    rows_over_time: dict[str, int] = field(hash=False, repr=False)
    """All the rows of each of those periods. With `multi_label`, that is not their sum."""

    def __str__(self) -> str:
        return f"{self.headline} {self.basis}"

    @property
    def headline(self) -> str:
        """The accuracy, in a sentence."""
        if self.accuracy is None or self.interval is None:
            return f"The accuracy of these {self.rows:,} labels is not known yet."
        low, high = self.interval
        return (
            f"About {self.accuracy:.0%} of {self.rows:,} labels are right "
            f"(95% interval {low:.0%} to {high:.0%})."
        )

    @property
    def basis(self) -> str:
        """What the accuracy rests on, or what it would take to know it."""
        if self.accuracy is not None:
            return (
                f"A person has verified {self.verified:,} rows, and {self.audited:,} of the "
                "reviewed rows were drawn at random."
            )
        if self.skipped > 1:
            return (
                f"The reviewer passed over {self.skipped:,} of the rows that were drawn at "
                "random, so the others are no fair sample. Confirm the right answers too."
            )
        return (
            "Too few rows that were drawn at random have been reviewed. "
            f"{min(REVIEWS_ADVISED, self.rows - self.verified):,} reviews in rose's order would "
            "measure it to within about 7 points."
        )

    def save(self, file: str | os.PathLike[str]) -> None:
        """Write it as one HTML page, which needs no other file and runs no script."""
        import jinja2

        loader = jinja2.PackageLoader(__package__, ".")
        pages = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
        page = pages.get_template("report.html").render(report=self)
        if not str(file).lower().endswith((".html", ".htm")):
            raise ValueError(f"a report's name must end in .html, and {os.fspath(file)} does not")
        with replacing(Path(file)) as stream:
            stream.write(page.encode(errors="replace"))

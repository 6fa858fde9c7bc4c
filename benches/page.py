"""Writes a benchmark's result into its marked place in the manual."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from rose import _core

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def hardware(*packages: str) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else []
    cpu = names[0] if names else platform.processor()
    software = [f"Python {platform.python_version()}", *(f"{p} {version(p)}" for p in packages)]
    return (
        f"Measured on {os.cpu_count()} cores of an {cpu} (kernel `{_core.kernels()[0]}`), "
        f"with {', '.join(software)}."
    )


def publish(page: str, name: str, *paragraphs: str) -> None:
    text, path = "\n\n".join(paragraphs), DOCS / page
    print(text, end="\n\n", flush=True)
    start, end = f"<!-- scripts/bench {name} -->", "<!-- end -->"
    before, after = path.read_text(encoding="utf-8").split(start)
    path.write_text(f"{before}{start}\n{text}\n{after[after.index(end) :]}", encoding="utf-8")

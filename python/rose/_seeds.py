"""Chance that is the same in every Python, on every machine."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")


def derive_seed(*parts: object) -> int:
    digest = hashlib.sha256(" ".join(map(str, parts)).encode()).digest()
    return int.from_bytes(digest[:8], "big")


def shuffled(items: Sequence[Item], *salt: object) -> list[Item]:
    return [items[i] for i in sorted(range(len(items)), key=lambda i: derive_seed(*salt, i))]

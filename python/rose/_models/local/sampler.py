"""Draws one token for every path."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from rose._errors import ModelError
from rose._models.sampling import Sampling

_BLOCK = 256
_COLDEST = 1e-4


def draw(
    logits: NDArray[np.float32], sampling: Sampling, chances: NDArray[np.float64]
) -> list[int]:
    """Returns the token at each row's `chances` (in [0, 1)) of cumulative probability.

    May overwrite `logits`. Each pass over a whole vocabulary is slow, so this works by blocks of
    tokens.
    """
    block_peaks = np.maximum.reduceat(logits, np.arange(0, logits.shape[1], _BLOCK), axis=1)
    peaks = block_peaks.max(axis=1, keepdims=True)
    if not np.isfinite(peaks).all():
        raise ModelError("the model's output is not finite: its weights may be damaged")
    if sampling.temperature is not None and sampling.temperature < _COLDEST:
        return [int(token) for token in logits.argmax(axis=1)]
    if not sampling.top_k or sampling.top_k > block_peaks.shape[1]:
        return _draw_among(logits, peaks, sampling, chances)
    # Each of `top_k` blocks has a token this high, so no lower one is kept.
    floors = np.partition(block_peaks, -sampling.top_k)[:, [-sampling.top_k]]
    contenders = np.flatnonzero((logits >= floors).any(axis=0))
    drawn = _draw_among(logits.take(contenders, axis=1), peaks, sampling, chances)
    return [int(contenders[place]) for place in drawn]


def _draw_among(
    logits: NDArray[np.float32],
    peaks: NDArray[np.float32],
    sampling: Sampling,
    chances: NDArray[np.float64],
) -> list[int]:
    logits -= peaks
    if sampling.temperature not in (None, 1):
        logits /= sampling.temperature
    weights = np.exp(logits, out=logits)
    weights *= weights >= _least_kept(weights, sampling)
    block_sums = np.add.reduceat(weights, np.arange(0, weights.shape[1], _BLOCK), axis=1)
    block_ends = block_sums.cumsum(axis=1, dtype=np.float64)
    tokens = []
    for row, ends, chance in zip(weights, block_ends, chances, strict=True):
        block, share = _locate(ends, chance)
        start = block * _BLOCK
        offset, _ = _locate(row[start : start + _BLOCK].cumsum(dtype=np.float64), share)
        tokens.append(start + offset)
    return tokens


def _least_kept(weights: NDArray[np.float32], sampling: Sampling) -> NDArray[np.float32]:
    """Finds each row's least weight after `top_k`, then `top_p`, then `min_p`. The most is 1."""
    least = np.full((len(weights), 1), sampling.min_p or 0, np.float32)
    if sampling.top_k and sampling.top_k < weights.shape[1]:
        weights = np.partition(weights, -sampling.top_k)[:, -sampling.top_k :]
        least = np.maximum(least, weights[:, :1])
    if sampling.top_p is not None and sampling.top_p < 1:
        ordered = np.sort(weights)[:, ::-1]
        ends = ordered.cumsum(axis=1, dtype=np.float64)
        last = (ends < sampling.top_p * ends[:, -1:]).sum(axis=1, keepdims=True)
        least = np.maximum(least, np.take_along_axis(ordered, last, axis=1))
    return least


def _locate(ends: NDArray[np.float64], share: float) -> tuple[int, float]:
    """Finds which interval holds `share` of the total, and how far into that interval it lies."""
    target = min(share, 1 - 1e-12) * ends[-1]
    found = int(ends.searchsorted(target, side="right"))
    start = ends[found - 1] if found else 0.0
    return found, float((target - start) / (ends[found] - start))

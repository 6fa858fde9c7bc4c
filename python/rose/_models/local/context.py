"""A llama.cpp context. Every call that could abort the process is made safe here."""

from __future__ import annotations

import weakref
from collections.abc import Sequence

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from rose._errors import ModelError
from rose._models.local import log
from rose._models.local.weights import Weights

PROMPT_SEQUENCE = 0


class Context:
    """One KV cache of `cells` tokens, shared by the prompt's sequence and `paths` more."""

    def __init__(self, weights: Weights, cells: int, paths: int, chunk: int, threads: int) -> None:
        self.cells, self.paths = cells, paths
        self._weights = weights  # must outlive the context
        self._capacity = max(chunk, paths + 1)
        params = llama_cpp.llama_context_default_params()
        params.n_ctx = cells
        params.n_batch = params.n_ubatch = self._capacity
        params.n_seq_max = paths + 1
        params.kv_unified = True  # paths share the prompt's cells instead of copying them
        params.n_threads = params.n_threads_batch = threads
        params.no_perf = True
        params.flash_attn_type = self.flash_attention(weights)
        handle = llama_cpp.llama_init_from_model(weights.handle, params)
        if not handle:
            raise ModelError(
                f"cannot make room for {cells} tokens ({log.take_cause()}): "
                "lower paths, max_tokens or gpu_layers"
            )
        self._handle = handle
        self._memory = llama_cpp.llama_get_memory(handle)
        self._batch = llama_cpp.llama_batch_init(self._capacity, 0, 1)
        self.close = weakref.finalize(self, _free, handle, self._batch, weights)
        self.close.atexit = False

    @staticmethod
    def flash_attention(weights: Weights) -> int:
        if weights.gpu:
            return int(llama_cpp.LLAMA_FLASH_ATTN_TYPE_AUTO)
        return int(llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED)

    def prefill(self, tokens: Sequence[int], start: int) -> NDArray[np.float32]:
        """Append to the prompt, and return the logits after the last token."""
        positions = range(start, start + len(tokens))
        return self._decode(tokens, positions, [PROMPT_SEQUENCE] * len(tokens), [len(tokens) - 1])

    def after(self, endings: Sequence[Sequence[int]], start: int) -> NDArray[np.float32]:
        """The logits after each of some endings of the prompt, which is left as it was."""
        tokens, positions, sequences, lasts = (list[int]() for _ in range(4))
        for sequence, ending in enumerate(endings, 1):
            self.fork(sequence)
            tokens += ending
            positions += range(start, start + len(ending))
            sequences += [sequence] * len(ending)
            lasts.append(len(tokens) - 1)
        rows = []
        for first in range(0, len(tokens), self._capacity):
            part = slice(first, first + self._capacity)
            wanted = [last - first for last in lasts if part.start <= last < part.stop]
            logits = self._decode(tokens[part], positions[part], sequences[part], wanted or [0])
            rows.append(logits[: len(wanted)].copy())
        for sequence in range(1, len(endings) + 1):
            self.drop(sequence)
        return np.concatenate(rows)

    def step(
        self, tokens: Sequence[int], position: int, sequences: Sequence[int]
    ) -> NDArray[np.float32]:
        """Append one token to each sequence. The logits are valid until the next call."""
        return self._decode(tokens, [position] * len(tokens), sequences, range(len(tokens)))

    def fork(self, sequence: int) -> None:
        self._check(sequence)
        llama_cpp.llama_memory_seq_cp(self._memory, PROMPT_SEQUENCE, sequence, -1, -1)

    def drop(self, sequence: int) -> None:
        self._check(sequence)
        llama_cpp.llama_memory_seq_rm(self._memory, sequence, -1, -1)

    def rewind(self, length: int) -> int:
        """Forget all but the prompt's first `length` tokens. Returns how many are left."""
        for sequence in range(1, self.paths + 1):
            self.drop(sequence)
        # A recurrent model cannot go back, and says so.
        if length and llama_cpp.llama_memory_seq_rm(self._memory, PROMPT_SEQUENCE, length, -1):
            return length
        llama_cpp.llama_memory_clear(self._memory, False)
        return 0

    def _check(self, sequence: int) -> None:
        if not 1 <= sequence <= self.paths:
            raise IndexError(f"no sequence {sequence} among {self.paths}")

    def _decode(
        self,
        tokens: Sequence[int],
        positions: Sequence[int],
        sequences: Sequence[int],
        outputs: Sequence[int],
    ) -> NDArray[np.float32]:
        batch, count = self._batch, len(tokens)
        if not 0 < count <= self._capacity:
            raise IndexError(f"{count} tokens do not fit a batch of {self._capacity}")
        for slot in range(count):
            batch.token[slot] = tokens[slot]
            batch.pos[slot] = positions[slot]
            batch.n_seq_id[slot] = 1
            batch.seq_id[slot][0] = sequences[slot]
            batch.logits[slot] = slot in outputs
        batch.n_tokens = count
        status = llama_cpp.llama_decode(self._handle, batch)
        if status != 0:
            raise ModelError(f"llama.cpp failed to decode (status {status}): {log.take_cause()}")
        logits = llama_cpp.llama_get_logits(self._handle)
        return np.ctypeslib.as_array(logits, (len(outputs), self._weights.vocabulary_size))


def _free(handle: llama_cpp.llama_context_p, batch: llama_cpp.llama_batch, _: Weights) -> None:
    llama_cpp.llama_batch_free(batch)
    llama_cpp.llama_free(handle)

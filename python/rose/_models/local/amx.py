"""Recognises a build of llama.cpp whose AMX kernels would crash the process."""

from __future__ import annotations

import re
from pathlib import Path

import llama_cpp

from rose._models.local import log

# An older GCC drops the stores that configure the tiles, taking them for dead.
_FIRST_SOUND_GCC = (13, 3)


def is_miscompiled() -> bool:
    if "AMX_INT8 = 1" not in log.system_info():
        return False
    folder = Path(llama_cpp.llama_cpp._lib._name).parent
    return any(is_from_old_gcc(file.read_bytes()) for file in folder.glob("libggml-cpu*"))


def is_from_old_gcc(library: bytes) -> bool:
    """The start-up files that are linked in name their GCC too, so the newest compiler counts."""
    versions = re.findall(rb"GCC: \([^)]*\) (\d+)\.(\d+)", library)
    newest = max(((int(major), int(minor)) for major, minor in versions), default=(0, 0))
    return newest < _FIRST_SOUND_GCC and b"clang version" not in library

"""Compresses a journal's texts one by one, against a dictionary of what they have in common."""

from __future__ import annotations

import zlib

# A small window is quick to set up, and a line seldom repeats anything further back.
_WINDOW_BITS, _MEMORY_LEVEL = 13, 4
DICTIONARY_LENGTH = 7000


def packed(text: str, dictionary: str) -> bytes:
    packer = zlib.compressobj(
        6, wbits=-_WINDOW_BITS, memLevel=_MEMORY_LEVEL, zdict=dictionary.encode()
    )
    return packer.compress(text.encode()) + packer.flush()


def unpacked(stored: str | bytes, dictionary: str) -> str:
    """A journal that an earlier format began has plain texts too."""
    if isinstance(stored, str):
        return stored
    unpacker = zlib.decompressobj(-_WINDOW_BITS, dictionary.encode())
    text = unpacker.decompress(stored)
    if not unpacker.eof:
        raise zlib.error("a line is cut short")
    return text.decode()

"""Carries a checkpoint's `tokenizer.json` into a GGUF file, and checks that it arrived."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

import gguf
import tokenizers

from rose._errors import ModelError
from rose._models.local.weights import Weights

_PROBE = "Q: Zoë's 3 crates cost $12,345.67 (10% off).\nA: Let's think step by step.\n\n1. 数 = 42"


def write_tokenizer(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    model = tokenizer["model"]
    if model["type"] != "BPE":
        raise ValueError(f"its tokenizer is {model['type']}, not BPE")
    sentencepiece = bool(model.get("byte_fallback"))
    tokens = [f"[PAD{number}]" for number in range(size)]
    kinds = [gguf.TokenType.UNUSED] * size
    for text, number in model["vocab"].items():
        is_byte = sentencepiece and re.fullmatch(r"<0x[0-9A-F]{2}>", text)
        if number < size:
            tokens[number] = text
            kinds[number] = gguf.TokenType.BYTE if is_byte else gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        if added["id"] < size:
            tokens[added["id"]] = added["content"]
            special = added["special"]
            kinds[added["id"]] = gguf.TokenType.CONTROL if special else gguf.TokenType.USER_DEFINED

    writer.add_tokenizer_model("llama" if sentencepiece else "gpt2")
    writer.add_tokenizer_pre("default" if sentencepiece else _pre_tokenizer(tokenizer))
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    if sentencepiece:  # whose vocabulary stands in the order of its merges
        writer.add_token_scores([-float(number) for number in range(size)])
    special = gguf.SpecialVocab(folder, load_merges=not sentencepiece, n_vocab=size)
    # Left unsaid, llama.cpp guesses from the pre-tokenizer, and SmolLM3 has Llama 3's but no BOS.
    opening = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).encode("").ids
    special.add_special_token.setdefault("bos", bool(opening))
    special.add_to_gguf(writer)


def check_tokenizer(folder: Path, converted: Path) -> None:
    """A wrong tokenizer raises no error, it only makes the model worse; so compare the two."""
    original = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    weights = Weights(converted, gpu_layers=0)
    same = weights.tokenize(_PROBE) == original.encode(_PROBE, add_special_tokens=False).ids
    weights.close()
    if not same:
        raise ModelError(
            f"rose cannot reproduce the tokenizer of {folder}: use a GGUF file of this model"
        )


def _pre_tokenizer(tokenizer: dict[str, Any]) -> str:
    """llama.cpp's name for the way text is split before merging."""
    splitter = tokenizer["pre_tokenizer"] or {}
    steps = {step.get("type") for step in splitter.get("pretokenizers", [splitter])}
    if "Digits" in steps:
        return "smollm"
    return "llama-bpe" if "Split" in steps else "gpt-2"

"""Converts a Llama or SmolLM3 safetensors checkpoint to a quantised GGUF file."""

from __future__ import annotations

import contextlib
import ctypes
import json
import math
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import gguf
import llama_cpp
import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16)
import numpy as np
import safetensors
import tokenizers
from numpy.typing import NDArray
from tqdm import tqdm

from rose._errors import ModelError
from rose._models.local import log
from rose._models.local.weights import Weights

QUANTIZATIONS = ("F16", "Q8_0", "Q6_K", "Q5_K_M", "Q4_K_M", "Q4_K_S", "Q4_0")
# Below this many bytes of 16-bit weights, four bits cost too much accuracy and save little time.
_SMALL_MODEL = 2 * 10**9

_ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "smollm3": gguf.MODEL_ARCH.SMOLLM3}
_PROBE = "Q: Zoë's 3 crates cost $12,345.67 (10% off).\nA: Let's think step by step.\n\n1. 数 = 42"

Config = dict[str, Any]


def read_config(folder: Path) -> Config:
    try:
        config: Config = json.loads((folder / "config.json").read_bytes())
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot read the model's config.json: {error}") from error
    unsupported = {
        f"its architecture is {config.get('model_type')}": config.get("model_type")
        not in _ARCHITECTURES,
        "it is already quantised": "quantization_config" in config,
        f"its activation is {config.get('hidden_act')}": config.get("hidden_act", "silu") != "silu",
        f"it scales positions by {_rope(config)[0]}": _rope(config)[0] not in ("default", "llama3"),
        # llama.cpp takes it that every fourth layer of a SmolLM3 has no rotary embedding.
        "it leaves other layers without positions": any(
            bool(rotates) == (layer % 4 == 0)
            for layer, rotates in enumerate(config.get("no_rope_layers") or (), 1)
        ),
    }
    for reason, applies in unsupported.items():
        if applies:
            raise ModelError(
                f"rose converts only plain Llama and SmolLM3 checkpoints, and {reason}: "
                "use a GGUF file of this model"
            )
    return config


def convert(folder: Path, target: Path, quantization: str | None) -> None:
    """Write `target` whole or not at all. The caller holds the lock on it."""
    if quantization not in (None, *QUANTIZATIONS):
        raise ValueError(f"quantization must be one of {', '.join(QUANTIZATIONS)} to convert")
    config = read_config(folder)
    scratch = target.with_suffix(".partial")  # a fixed name, so a killed run's files are reclaimed
    scratch.mkdir(exist_ok=True)
    try:
        finished = full = scratch / "full.gguf"
        _write_f16(folder, config, full)
        quantization = quantization or ("Q8_0" if full.stat().st_size < _SMALL_MODEL else "Q4_0")
        if quantization != "F16":
            _quantize(full, finished := scratch / "quantized.gguf", quantization)
        _check_tokenizer(folder, finished)
        with finished.open("r+b") as file:
            os.fsync(file.fileno())
        finished.replace(target)
    except (OSError, KeyError, ValueError, safetensors.SafetensorError) as error:
        raise ModelError(f"cannot convert {folder}: {type(error).__name__}: {error}") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _write_f16(folder: Path, config: Config, target: Path) -> None:
    names = gguf.get_tensor_name_map(
        _ARCHITECTURES[kind := config["model_type"]], config["num_hidden_layers"]
    )
    with contextlib.ExitStack() as stack:
        writer = stack.enter_context(contextlib.closing(gguf.GGUFWriter(target, kind)))
        _write_shape(writer, config)
        _write_tokenizer(writer, folder, config["vocab_size"])
        tensors = []
        for shard in sorted(folder.glob("*.safetensors")):
            source = stack.enter_context(safetensors.safe_open(shard, framework="np"))
            for key in source.keys():  # noqa: SIM118 (not a dict)
                if key.endswith(".inv_freq"):
                    continue
                name = names.get_name(key, try_suffixes=(".weight", ".bias"))
                if name is None:
                    raise ValueError(f"a Llama has no tensor {key}")
                shape = source.get_slice(key).get_shape()
                dtype = np.dtype(np.float16 if len(shape) > 1 else np.float32)
                writer.add_tensor_info(name, shape, dtype, math.prod(shape) * dtype.itemsize)
                tensors.append((source, key, name, dtype))
        factors = _rope_factors(config)
        if factors is not None:
            writer.add_tensor_info(
                "rope_freqs.weight", factors.shape, factors.dtype, factors.nbytes
            )
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for source, key, name, dtype in tqdm(tensors, desc="Converting to GGUF", unit=" tensors"):
            values = source.get_tensor(key).astype(np.float32).astype(dtype)
            if ".attn_q." in name or ".attn_k." in name:
                values = _interleave_rotary_pairs(values, _head_size(config))
            writer.write_tensor_data(values)
        if factors is not None:
            writer.write_tensor_data(factors)


def _write_shape(writer: gguf.GGUFWriter, config: Config) -> None:
    heads = config["num_attention_heads"]
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads") or heads)
    writer.add_key_length(_head_size(config))
    writer.add_value_length(_head_size(config))
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base(_rope(config)[1]["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _head_size(config: Config) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _rope(config: Config) -> tuple[str, Config]:
    """Reads the kind of rotary scaling and its parameters, in either of transformers' spellings."""
    given = config.get("rope_parameters") or config.get("rope_scaling") or {}
    kind = given.get("rope_type") or given.get("type") or "default"
    return kind, {"rope_theta": config.get("rope_theta", 10000.0), **given}


def _rope_factors(config: Config) -> NDArray[np.float32] | None:
    """Llama 3 slows its long wavelengths; llama.cpp wants that as one divisor a frequency."""
    kind, rope = _rope(config)
    if kind != "llama3":
        return None
    size = _head_size(config)
    wavelengths = 2 * np.pi * rope["rope_theta"] ** (np.arange(0, size, 2) / size)
    turns = rope["original_max_position_embeddings"] / wavelengths
    low, high = rope["low_freq_factor"], rope["high_freq_factor"]
    kept = np.clip((turns - low) / (high - low), 0, 1)
    return np.asarray(1 / ((1 - kept) / rope["factor"] + kept), dtype=np.float32)


def _interleave_rotary_pairs(values: NDArray[Any], head_size: int) -> NDArray[Any]:
    """transformers rotates dimension i of a head with i + size/2; llama.cpp with its neighbour."""
    halves = values.reshape(-1, 2, head_size // 2, *values.shape[1:])
    return halves.swapaxes(1, 2).reshape(values.shape)


def _quantize(source: Path, target: Path, quantization: str) -> None:
    log.start_quietly()
    params = llama_cpp.llama_model_quantize_default_params()
    params.ftype = gguf.LlamaFileType[f"MOSTLY_{quantization}"]
    paths = os.fsencode(source), os.fsencode(target)
    progress = tqdm(desc=f"Quantising to {quantization}", unit="B", unit_scale=True)
    with progress, ThreadPoolExecutor(1) as worker:
        job = worker.submit(lambda: llama_cpp.llama_model_quantize(*paths, ctypes.pointer(params)))
        while wait([job], timeout=0.5).not_done:
            progress.update((target.stat().st_size if target.exists() else 0) - progress.n)
    if job.result() != 0:
        raise ModelError(f"cannot quantise to {quantization}: {log.take_cause()}")


def _write_tokenizer(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    """Carries the checkpoint's `tokenizer.json` into the GGUF file."""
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


def _check_tokenizer(folder: Path, converted: Path) -> None:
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
    """Returns llama.cpp's name for the way text is split before merging."""
    splitter = tokenizer["pre_tokenizer"] or {}
    steps = {step.get("type") for step in splitter.get("pretokenizers", [splitter])}
    if "Digits" in steps:
        return "smollm"
    return "llama-bpe" if "Split" in steps else "gpt-2"

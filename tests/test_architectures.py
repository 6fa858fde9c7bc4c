"""What llama.cpp does differently for some kinds of model, on tiny ones of random weights."""

import contextlib
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from rose import LocalModel, Sampling
from rose._models.base import Prompt, Request
from rose._models.local import sampler, weights
from rose._models.local.context import Context, steps_of
from rose._models.local.weights import Weights
from support.tiny_models import ORIGINAL_CONTEXT, WINDOW, tiny_gguf

INSTRUCTIONS = "Route each message to the team that can help. " * 5


def request_for(question, instructions=INSTRUCTIONS, examples=()):
    prompt = Prompt(examples, question, system=instructions)
    return Request(prompt, sampling=Sampling(temperature=0, max_tokens=1))


def opened(path, **settings):
    return contextlib.closing(LocalModel(path, threads=1, **settings))


@pytest.fixture
def logits_of(monkeypatch):
    """Gives a model's logits for the first token that it writes."""
    seen, draw = [], sampler.draw

    def record(logits, *rest):
        seen.append(logits[0].copy())
        return draw(logits, *rest)

    def first_logits(model, request):
        seen.clear()
        model.sample(request)
        return seen[0]

    monkeypatch.setattr(sampler, "draw", record)
    return first_logits


@pytest.mark.parametrize(
    ("architecture", "other_length", "is_kept"),
    [
        ("llama", 500, True),
        ("gemma3", 50, True),  # the other prompt takes no cell of this one
        ("gemma3", 150, True),  # it takes only cells that the window had left by then
        ("gemma3", 300, False),  # it takes some of the window
        ("gemma3", 500, False),  # it takes all the instructions
    ],
)
def test_instructions_are_reused_only_if_their_window_is_whole(
    tmp_path, architecture, other_length, is_kept
):
    tokens = np.random.default_rng(0).integers(3, 259, 600).tolist()
    instructions, question = tokens[: 4 * WINDOW], [7, 8, 9]
    loaded = Weights(tiny_gguf(tmp_path, architecture))
    with contextlib.closing(Context(loaded, 2048, 2, 1024, 1)) as cache:
        cache.step(steps_of(instructions, 0, 0))
        expected = cache.step(steps_of(question, len(instructions), 0)).copy()
        cache.drop(0)

        # A question that ends makes llama.cpp look for room from the start of the cache.
        cache.step(steps_of(tokens[:64], 0, 1))
        cache.step(steps_of(tokens, 0, 0))
        cache.drop(1)
        cache.step(steps_of(tokens[:other_length], 0, 1))

        assert bool(cache.rewind(0, len(instructions))) == is_kept
        if not is_kept:
            cache.step(steps_of(instructions, 0, 0))
        found = cache.step(steps_of(question, len(instructions), 0))
        np.testing.assert_allclose(found, expected, atol=0.01)


@pytest.mark.parametrize("context", [None, ORIGINAL_CONTEXT])
@pytest.mark.parametrize("architecture", ["llama", "phi3"])
def test_a_larger_cache_does_not_change_the_logits(tmp_path, logits_of, architecture, context):
    request = request_for("Where is my card?")
    with opened(tiny_gguf(tmp_path, architecture), context=context) as model:
        before = logits_of(model, request)
        model.sample(replace(request, reserve=64, sampling=Sampling(max_tokens=100)))
        np.testing.assert_array_equal(logits_of(model, request), before)


def test_the_context_chooses_phis_position_factors_as_it_does_in_llama_cpp(tmp_path, logits_of):
    from llama_cpp import Llama, llama_get_logits

    path, request, found = tiny_gguf(tmp_path, "phi3"), request_for("Where is my card?"), []
    for context in (ORIGINAL_CONTEXT, 2 * ORIGINAL_CONTEXT):
        with opened(path, context=context) as model:
            found.append(logits_of(model, request))
        with contextlib.closing(Llama(str(path), n_ctx=context, n_threads=1)) as plain:
            plain.eval(plain.tokenize(request.text().encode()))
            expected = llama_get_logits(plain.ctx)[: plain.n_vocab()]
        np.testing.assert_allclose(found[-1], expected, atol=0.01)
    assert np.abs(found[0] - found[1]).max() > 0.1


@pytest.mark.parametrize("example", [None, "Hi", "A long first example. " * 5])
@pytest.mark.parametrize("architecture", ["llama", "gemma3", "lfm2", "mamba"])
def test_instructions_are_read_once_and_the_logits_stay_the_same(
    tmp_path, logits_of, architecture, example
):
    def request(number):
        examples = [(f"{number}. {example}", "cards")] if example else []
        return request_for(f"{number} cards are lost.", examples=examples)

    path = tiny_gguf(tmp_path, architecture)
    with opened(path) as fresh:
        expected = logits_of(fresh, request(3))
    with opened(path) as model:
        model.sample(request(1))
        assert model.sample(request(2)).usage.cached_tokens >= len(INSTRUCTIONS)
        np.testing.assert_array_equal(logits_of(model, request(3)), expected)


@pytest.mark.parametrize("architecture", ["lfm2", "mamba"])
def test_a_recurrent_model_keeps_its_instructions_with_a_gpus_settings_too(
    tmp_path, monkeypatch, architecture
):
    monkeypatch.setattr(weights.llama_cpp, "llama_supports_gpu_offload", lambda: True)
    with opened(tiny_gguf(tmp_path, architecture)) as model:
        assert not model.device.startswith("CPU")
        model.sample(request_for("One?"))
        assert model.sample(request_for("Two?")).usage.cached_tokens >= len(INSTRUCTIONS)


def run_script(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


LEAVES_ITS_MODEL_OPEN = """
import os, sys, threading, llama_cpp, rose
from rose._models.base import Prompt, Request

def announced(name):
    free = getattr(llama_cpp, name)
    setattr(llama_cpp, name, lambda handle: print(name, flush=True) or free(handle))

def ask_until_closed():
    try:
        while True:
            model.sample(request)
            has_asked.set()
    except rose.RoseError:
        pass

announced("llama_free")
announced("llama_model_free")
model, request = rose.LocalModel(sys.argv[1], threads=1), Request(Prompt((), "Why?"))
model.sample(request)
if sys.argv[2] == "busy":
    has_asked = threading.Event()
    threading.Thread(target=ask_until_closed, daemon=True).start()
    has_asked.wait()
if sys.argv[2] == "forks" and os.fork():
    os.wait()
"""


@pytest.mark.parametrize("state", ["idle", "busy", "forks"])
def test_a_model_that_is_left_open_is_freed_once_at_exit(tmp_path, state):
    """Metal aborts a process that ends with any of its buffers still there."""
    ended = run_script(LEAVES_ITS_MODEL_OPEN, tiny_gguf(tmp_path, "llama"), state)
    assert (ended.returncode, ended.stderr) == (0, "")
    assert ended.stdout.split() == ["llama_free", "llama_model_free"]


LOADS_A_BROKEN_FILE = """
import sys, llama_cpp, rose

llama_cpp.llama_supports_gpu_offload = lambda: sys.argv[2] == "True"
try:
    rose.LocalModel(sys.argv[1])
except rose.RoseError as error:
    print(error)
"""


@pytest.mark.parametrize("has_gpu", [False, True])
def test_with_a_gpu_an_error_is_shown_at_once_since_an_abort_may_follow(tmp_path, has_gpu):
    (broken := tmp_path / "broken.gguf").write_bytes(b"not a model at all")
    ended = run_script(LOADS_A_BROKEN_FILE, broken, has_gpu)
    assert "invalid magic" in ended.stdout
    assert ("invalid magic" in ended.stderr) == has_gpu

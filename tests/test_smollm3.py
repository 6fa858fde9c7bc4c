"""SmolLM3 against transformers: four layers of random weights, or with `-m large` the real."""

import contextlib
import re

import huggingface_hub
import numpy as np
import pytest

from rose import LocalModel, Rose, Sampling
from rose._models.base import Prompt, Request
from rose._models.local import sampler
from support.scripted import embed

pytestmark = pytest.mark.real
NAME = "HuggingFaceTB/SmolLM3-3B"
PROMPT = Prompt((("What is 1 + 5?", "We add them. The answer is 6."),), "What is 2 + 5?", "So")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

    folder, config = tmp_path_factory.mktemp("smollm3"), AutoConfig.from_pretrained(NAME)
    config.update({"num_hidden_layers": 4, "hidden_size": 64, "intermediate_size": 64})
    config.update({"num_attention_heads": 2, "num_key_value_heads": 1, "initializer_range": 0.1})
    config.update({name: getattr(config, name)[:4] for name in ("layer_types", "no_rope_layers")})
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).half().save_pretrained(folder)
    AutoTokenizer.from_pretrained(NAME).save_pretrained(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(huggingface_hub.constants, "HF_ASSETS_CACHE", str(folder / "cache"))
        with contextlib.closing(LocalModel(folder, quantization="F16")) as model:
            yield folder, model


@pytest.fixture(scope="module")
def whole():
    with contextlib.closing(LocalModel(NAME, quantization="F16")) as model:
        yield NAME, model


def write(monkeypatch, tokens):
    """Makes the model write `tokens`, and returns the logits that it had before each."""
    seen = []
    monkeypatch.setattr(
        sampler, "draw", lambda logits, *_: seen.append(logits[0].copy()) or [tokens[len(seen) - 1]]
    )
    return seen


@pytest.mark.parametrize("thinking", [None, True])
@pytest.mark.parametrize("size", ["tiny", pytest.param("whole", marks=pytest.mark.large)])
def test_its_prompt_and_logits_are_those_of_transformers(request, monkeypatch, size, thinking):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    source, model = request.getfixturevalue(size)
    tokenizer = AutoTokenizer.from_pretrained(source)
    text = "<think>\nHm.\n</think>\n7" if thinking else " it is 7."
    script = [*tokenizer.encode(text), tokenizer.eos_token_id]
    seen = write(monkeypatch, script)
    samples = model.sample(Request(PROMPT, sampling=Sampling(thinking=thinking)))
    assert [(path.text, path.cut_off) for path in samples.completions] == [(text, False)]
    expected = tokenizer.apply_chat_template(
        PROMPT.turns(),
        tokenize=False,
        add_generation_prompt=True,
        enable_thinking=bool(thinking),
    )
    expected = re.sub("Today Date: .*", "Today Date: 01 January 2026", expected)
    assert samples.prompt == expected + "So" * (not thinking)
    prompt = tokenizer.encode(samples.prompt)
    assert samples.usage.prompt_tokens == len(prompt)
    original = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    with torch.no_grad():
        logits = original(torch.tensor([prompt + script[:-1]]), logits_to_keep=len(script)).logits
    np.testing.assert_allclose(seen, logits[0].numpy(), atol=0.05 if size == "tiny" else 0.15)


@pytest.mark.filterwarnings("ignore:every path was cut off")
def test_thinking_is_no_demonstration_and_has_no_vote_when_cut_off(tiny, monkeypatch):
    from transformers import AutoTokenizer

    folder, model = tiny
    tokenizer = AutoTokenizer.from_pretrained(folder)
    text = (
        "<think>\nThe answer is 9.\nQ: Is it? Well, well, well.\n</think>\nWe add. The answer is 7."
    )
    with Rose(model, embedder=embed, paths=1, sampling=Sampling(thinking=True)) as reasoner:
        for limit, answer in [(14, None), (99, "7")]:
            write(monkeypatch, [*tokenizer.encode(text), tokenizer.eos_token_id])
            assert reasoner.using(max_tokens=limit).ask("What is 2 + 5?").answer == answer
        assert [experience.rationale for experience in reasoner.pool] == [
            "We add. The answer is 7."
        ]

"""The ONNX embedder is held to sentence-transformers, on one folder that both can open."""

import json
import os
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from rose import RoseError
from rose._models.embedders import embedder_from
from support.real import EMBEDDER

pytestmark = pytest.mark.real
TEXTS = ["My card is gone", "Zoë's 3 crates cost $12, and they came late.", "Why? " * 150]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    from huggingface_hub import hf_hub_download
    from sentence_transformers import SentenceTransformer

    folder = tmp_path_factory.mktemp("embedder")
    SentenceTransformer(EMBEDDER).save(str(folder))
    shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), folder)
    return folder


@pytest.fixture
def folder(saved, tmp_path):
    """A copy whose settings a test may change. The weights are shared."""

    def copy(source, target):
        if source.endswith(".json"):
            shutil.copy(source, target)
        else:
            os.link(source, target)

    return shutil.copytree(saved, tmp_path / "model", copy_function=copy)


def change(file, **settings):
    file.write_text(json.dumps(json.loads(file.read_text()) | settings))


def assert_same_vectors(folder):
    from sentence_transformers import SentenceTransformer

    expected = SentenceTransformer(str(folder)).encode(TEXTS)
    np.testing.assert_allclose(embedder_from(f"onnx:{folder}").embed(TEXTS), expected, atol=1e-4)


@pytest.mark.parametrize(
    "pooling",
    [
        {"pooling_mode": "cls"},
        {"pooling_mode": "max"},
        {"pooling_mode": "lasttoken"},
        {"pooling_mode": "weightedmean"},
        {"pooling_mode": ["mean_sqrt_len_tokens", "cls"]},
        {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False},
        {"pooling_mode_lasttoken": True, "pooling_mode_max_tokens": True},
    ],
    ids=str,
)
def test_the_files_decide_the_pooling(folder, pooling):
    settings = {"embedding_dimension": 384} | pooling
    (folder / "1_Pooling/config.json").write_text(json.dumps(settings))
    assert_same_vectors(folder)


@pytest.mark.parametrize(
    ("own", "tokenizers"),
    [
        ({}, 100),
        ({}, 400),
        ({}, 10**30),
        ({"max_seq_length": None}, 400),
        ({"max_seq_length": 9}, 400),
    ],
)
def test_the_files_decide_the_length(folder, own, tokenizers):
    change(folder / "sentence_bert_config.json", **own)
    change(folder / "tokenizer_config.json", model_max_length=tokenizers)
    assert_same_vectors(folder)


def test_a_pooling_that_rose_does_not_know_is_refused(folder):
    change(folder / "1_Pooling/config.json", pooling_mode="median")
    with pytest.raises(RoseError, match="pooling, median"):
        embedder_from(f"onnx:{folder}").load()


def test_a_layer_that_the_graph_lacks_is_refused(folder):
    dense = {"path": "2_Dense", "type": "sentence_transformers.models.Dense"}
    modules = json.loads((folder / "modules.json").read_text())
    (folder / "modules.json").write_text(json.dumps([*modules, dense]))
    with pytest.raises(RoseError, match="Dense layer"):
        embedder_from(f"onnx:{folder}").load()


def graph_that_takes(name, monkeypatch):
    """Its vector for a token is 1 and that token's value in the input."""

    def run(outputs, inputs):
        return [np.stack([np.ones_like(inputs[name]), inputs[name]], axis=2).astype(np.float32)]

    session = SimpleNamespace(
        get_inputs=lambda: [SimpleNamespace(name=name)],
        get_outputs=lambda: [SimpleNamespace(name="last_hidden_state")],
        run=run,
    )
    monkeypatch.setattr("onnxruntime.InferenceSession", lambda *_: session)


def test_a_graph_gets_positions_if_it_asks_for_them(folder, monkeypatch):
    graph_that_takes("position_ids", monkeypatch)
    vectors = embedder_from(f"onnx:{folder}").embed(["one", "one two three"])
    assert vectors[:, 1] / vectors[:, 0] == pytest.approx([1, 2])  # the means of 0-2 and 0-4


def test_any_other_input_is_refused_by_name(folder, monkeypatch):
    graph_that_takes("task_id", monkeypatch)
    with pytest.raises(RoseError, match="input task_id"):
        embedder_from(f"onnx:{folder}").load()

"""Finding, converting and refusing a local model's files."""

import json
import shutil
from pathlib import Path
from unittest.mock import Mock

import huggingface_hub.constants
import pytest
from huggingface_hub.errors import GatedRepoError

from rose import LocalModel, RoseError
from rose._models.local import convert, files
from support.real import small_model

GGUFS = ["m-Q8_0.gguf", "m-Q4_0-00001-of-00002.gguf", "m-Q4_0-00002-of-00002.gguf", "README.md"]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_ASSETS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_one_model_is_chosen_among_a_repository_s_files():
    assert files.choose_gguf(GGUFS, None, "r") == GGUFS[1:3]
    assert files.choose_gguf(GGUFS, "Q8_0", "r") == GGUFS[:1]
    with pytest.raises(RoseError, match=r"m-Q8_0\.gguf"):
        files.choose_gguf(GGUFS, "Q2_K", "r")


@pytest.mark.parametrize(
    ("tag", "chosen"),
    [
        (None, ["m-Q4_K_M.gguf"]),
        ("F16", ["m.f16.gguf"]),
        ("UD-Q4_K_XL", [f"UD-Q4_K_XL/m-UD-Q4_K_XL-0000{n}-of-00002.gguf" for n in (1, 2)]),
        ("Q8_0", ["m-q8_0-imat.gguf"]),
    ],
)
def test_files_are_chosen_as_llama_cpp_does_and_never_a_helper(monkeypatch, tag, chosen):
    names = [f"{kind}-m-Q4_K_M.gguf" for kind in ("dflash", "eagle3", "mtp", "mmproj", "imatrix")]
    names += ["m-BF16.gguf", "m.f16.gguf", "m-Q4_K_M.gguf", "m-q8_0-imat.gguf"]
    names += [f"UD-Q4_K_XL/m-UD-Q4_K_XL-0000{n}-of-00002.gguf" for n in (2, 1)]
    wanted = []
    monkeypatch.setattr(files, "_revision", lambda _: None)
    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda _: names)
    monkeypatch.setattr(files, "_download", lambda _, own: wanted.extend(own) or Path("hub"))
    assert files.find_gguf(f"owner/m:{tag}" if tag else "owner/m", None) == Path("hub", chosen[0])
    assert wanted == chosen


def test_a_gated_repository_says_how_to_get_access(monkeypatch):
    def refuse(*_, **__):
        raise GatedRepoError("401 Client Error", response=Mock(headers={}))

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(RoseError, match=r"accept its terms.*HF_TOKEN"):
        files._download("owner/m", ["config.json"])


def test_a_model_s_files_all_come_from_one_commit(monkeypatch):
    commits = ["a1", "a1", "a1", "b2"]
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda _, n: f"{commits.pop(0)}/{n}")
    assert files._download("owner/m", ["config.json", "Q8_0/m.gguf"]) == Path("a1")
    with pytest.raises(RoseError, match="changed while it was downloaded"):
        files._download("owner/m", ["config.json", "model.safetensors"])


@pytest.mark.real
def test_a_repository_of_gguf_files_downloads_only_the_chosen_one(tmp_path, monkeypatch):
    source = files.find_gguf(small_model(), None)

    def download(repository, name):
        (tmp_path / name).symlink_to(source)
        return tmp_path / name

    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda repository: GGUFS)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    LocalModel("owner/m-GGUF", quantization="q8_0").close()
    assert [file.name for file in tmp_path.iterdir()] == GGUFS[:1]


@pytest.mark.real
@pytest.mark.parametrize("kept", [0, 3, 1000, 5_000_000])
def test_a_gguf_file_cut_short_is_an_error(tmp_path, kept):
    with files.find_gguf(small_model(), None).open("rb") as whole:
        (tmp_path / "m.gguf").write_bytes(whole.read(kept))
    with pytest.raises(RoseError, match=r"cannot load .*m\.gguf"):
        LocalModel(tmp_path / "m.gguf")


def test_another_architecture_is_refused(tmp_path, cache):
    (tmp_path / "model.safetensors").touch()
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    with pytest.raises(RoseError, match="architecture is gpt2"):
        LocalModel(tmp_path)


@pytest.mark.real
def test_a_conversion_leaves_a_whole_file_or_none_and_happens_once(tmp_path, cache, monkeypatch):
    names = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    source = files._download(small_model(), names)
    folder = shutil.copytree(source, tmp_path / "model")

    def fill_the_disk(source, target, quantization):
        target.write_bytes(b"GGUF")
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(convert, "_quantize", fill_the_disk)
        with pytest.raises(RoseError, match="No space"):
            LocalModel(folder)
    assert not list(cache.rglob("*.gguf"))
    LocalModel(folder).close()
    monkeypatch.delattr(convert, "convert")
    LocalModel(folder).close()
    assert len(list(cache.rglob("*.gguf"))) == 1


def test_a_conversion_follows_its_repository_and_serves_offline(cache, monkeypatch):
    monkeypatch.setattr(files, "_list_files", lambda _: ["model.safetensors"])
    monkeypatch.setattr(files, "_download", lambda *_: cache)
    monkeypatch.setattr(convert, "read_config", lambda _: {})
    monkeypatch.setattr(convert, "convert", lambda _, target, __: target.write_text(made.pop()))
    made, found = ["second", "first"], []
    for revision in ("a1", "a1", "b2", None):
        monkeypatch.setattr(files, "_revision", lambda _, revision=revision: revision)
        found.append(files.find_gguf("owner/model", None).read_text())
    assert found == ["first", "first", "second", "second"]
    assert len(list(cache.rglob("*.gguf"))) == 1

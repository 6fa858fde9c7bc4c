"""A miscompiled AMX kernel ends the process, so rose must know one before it loads weights."""

import llama_cpp
import pytest

from rose import LocalModel, RoseError
from rose._models.local import weights


@pytest.mark.parametrize(
    ("comment", "is_old"),
    [
        (b"GCC: (Debian 12.2.0-14+deb12u1) 12.2.0\0", True),
        (b"GCC: (Ubuntu 13.3.0-6ubuntu2~24.04) 13.3.0\0", False),
        (b"GCC: (GNU) 8.5.0 20210514 (Red Hat 8.5.0-22)\0GCC: (GNU) 14.2.1 20250110\0", False),
        (b"GCC: (Debian 12.2.0-14) 12.2.0\0Debian clang version 14.0.6\0", False),
    ],
)
def test_a_library_names_its_compiler(comment, is_old):
    assert weights.is_from_old_gcc(b"\x7fELF\0" + comment) == is_old


@pytest.mark.parametrize(
    ("features", "is_old", "repacks"),
    [(b"AMX_INT8 = 1", True, False), (b"AMX_INT8 = 1", False, True), (b"AVX2 = 1", True, True)],
)
def test_only_such_a_build_goes_without_repacking(tmp_path, monkeypatch, features, is_old, repacks):
    asked = []
    monkeypatch.setattr(llama_cpp, "llama_print_system_info", lambda: features)
    monkeypatch.setattr(weights, "is_from_old_gcc", lambda _: is_old)
    monkeypatch.setattr(
        llama_cpp, "llama_model_load_from_file", lambda _, own: asked.append(own.use_extra_bufts)
    )
    (tmp_path / "m.gguf").touch()
    with pytest.raises(RoseError, match="cannot load"):
        LocalModel(tmp_path / "m.gguf")
    assert asked == [repacks]

"""`scripts/check-gpu`, on whatever llama.cpp has here."""

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def test_it_passes_a_sound_build():
    command = [ROOT / "scripts" / "check-gpu", "--allow-cpu"]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.stdout.endswith("The two agree.\n"), finished.stderr


def test_it_fails_a_build_whose_batches_go_wrong(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benches import gpu

    decode = gpu.Context._decode

    def faulty(context, steps):
        logits = decode(context, steps)
        return logits[::-1] if len(logits) > 8 else logits

    monkeypatch.setattr(gpu.Context, "_decode", faulty)
    monkeypatch.setattr(gpu, "_SCALE", 2)
    monkeypatch.setattr("sys.argv", ["check-gpu", "--allow-cpu"])
    with pytest.raises(SystemExit, match="disagree"):
        gpu.main()

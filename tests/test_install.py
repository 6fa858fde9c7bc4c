"""Each kind of release installs into a fresh environment outside the checkout, and works there."""

import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from support.command import records, served_by

pytestmark = pytest.mark.install
ROOT = Path(__file__).parent.parent
UV = Path(sys.executable).with_name("uv")


def run(*command, **options):
    environment = os.environ | {"CARGO_TARGET_DIR": str(ROOT / "target" / "installs")}
    finished = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=environment, **options
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def wheel(folder):
    run(UV, "build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def sdist(folder):
    run(UV, "build", "--sdist", "--out-dir", folder, ROOT)
    with tarfile.open(archive := next(folder.glob("*.tar.gz"))) as files:
        assert not [name for name in files.getnames() if "benches/records" in name]
    return archive


def git_url(folder):
    """Of the working tree, so that what is not yet committed is tested too."""
    git = ["git", "--git-dir", folder / "rose.git", "-c", "user.name=t", "-c", "user.email=t@t"]
    run(*git, "init", "--bare")
    for command in (["add", "--all"], ["commit", "--message", "All"]):
        run(*git, "--work-tree", ROOT, *command, cwd=ROOT)
    return f"git+{(folder / 'rose.git').as_uri()}"


@pytest.mark.parametrize("release", [wheel, sdist, git_url])
def test_a_release_runs_the_main_job_with_no_torch_and_has_type_hints(release, tmp_path, server):
    python, rose = (tmp_path / "env" / "bin" / name for name in ("python", "rose"))
    run(UV, "venv", "--python", sys.executable, tmp_path / "env")
    source, extras = release(tmp_path), "[onnx]" * (release is wheel)
    run(UV, "pip", "install", "--python", python, f"rose{extras} @ {source}", cwd=tmp_path)
    installed = run(UV, "pip", "freeze", "--python", python)
    assert "torch" not in installed
    assert "llama" not in installed

    (tmp_path / "sums.csv").write_text("question,answer\n1 + 1?,2\n2 + 2?,4\n")
    answers = records(run(rose, "run", "sums.csv", *served_by(server), cwd=tmp_path))
    assert [(a["answer"], len(a["demonstrations"])) for a in answers] == [("2", 0), ("4", 1)]
    if release is wheel:  # these need the files that are not Python
        flags = ["--dataset", "sums.csv", "--method", "few-shot", "--output", "out"]
        assert "100.0%" in run(rose, "eval", *flags, *served_by(server), cwd=tmp_path)
        # Without torch's constraints, the extra's packages come in other versions than the tests'.
        program = "import rose; print(rose.Rose(lambda _: 'It is 2.').ask('1 + 1?').answer)"
        assert run(python, "-c", program, cwd=tmp_path) == "2\n"
        program = "import rose; reveal_type(rose.Rose().ask('?').answer)"
        mypy = [sys.executable, "-m", "mypy", "--python-executable", python, "-c", program]
        assert "str | None" in run(*mypy, cwd=tmp_path)

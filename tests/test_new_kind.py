"""A new kind of answer is one new file, and one line in `KINDS`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import rose

COLOURS = """
from dataclasses import dataclass

from rose._checks import true_or_false
from rose._settings import Setting
from rose._tasks.task import BareTask


@dataclass(frozen=True, kw_only=True)
class ColourTask(BareTask):
    colour: bool | None = Setting("Name a colour.", "the task", "switch", true_or_false).field()

    defined_by = ("colour",)
    answer_type = "colour"
    usual_id = "colour:00000000"

    def rules(self, shown):
        return "Reply with a colour, such as #ff0000."

    def read(self, path, question, answer_type):
        return path.text.lower() if path.text.startswith("#") else None

    def parse(self, given, question):
        return "colour", given.lower()

    def recall(self, answer, answer_type, question):
        return answer
"""
PROGRAM = """
import rose
from rose._cli.main import main
from support.scripted import embed

with rose.Rose(lambda _: "#00FF00", embedder=embed, pool="p", colour=True) as painter:
    assert painter.ask("Grass").answer == "#00ff00"
    painter.pool.export_jsonl("rows")
with rose.Pool("q") as copy:
    copy.import_jsonl("rows")
    copy.feedback("Grass", "#008000")
with rose.Rose(lambda _: "#00FF00", embedder=embed, pool="q", colour=True) as painter:
    assert painter.ask("Grass").answer == "#008000"
golds = [{"question": "Grass", "gold": "#00FF00"}, {"question": "Sky", "gold": "#0000FF"}]
row, _ = rose.evaluate(golds, model=lambda _: "#00FF00", embedder=embed, colour=True, method="auto")
assert row["accuracy"] == 0.5
main(["run", "--help"])
"""


def test_it_is_asked_stored_corrected_graded_and_has_a_flag(tmp_path):
    tasks = shutil.copytree(Path(rose.__file__).parent, tmp_path / "rose") / "_tasks"
    (tasks / "colours.py").write_text(COLOURS)
    registry = (tasks / "kinds.py").read_text()
    with_it = "from rose._tasks.colours import ColourTask\nKINDS = (ColourTask, "
    (tasks / "kinds.py").write_text(registry.replace("KINDS: tuple[type[Task], ...] = (", with_it))
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "--colour" in done.stdout, done.stderr

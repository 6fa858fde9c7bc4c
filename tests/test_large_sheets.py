"""The batches, pages and blocks that a large sheet goes through change no answer and lose none."""

import contextlib
import itertools
import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rose
from rose import Rose
from rose._labelling.graph import neighbours_among
from rose._runs.output import Output
from support.scripted import all_rows
from support.topics import LABELS, asked, by_topic, knowing, labelled, mistaken

ROWS = labelled(400)
TEXTS = [row["question"] for row in ROWS]

KILLED = """
import os, sys, rose
from test_large_sheets import LABELS, TEXTS, by_topic, noisy

def model(prompt):
    with open("calls", "a+") as calls:
        calls.write("x")
        if calls.tell() in (1, 90, 91, 250):
            calls.flush()
            os.kill(os.getpid(), 9)
    return noisy(prompt)

with rose.Rose(model, embedder=by_topic, labels=LABELS, pool=sys.argv[1] or None) as job:
    rose.run(job, TEXTS, output="out.jsonl")
"""


def noisy(prompt):
    return mistaken(prompt) if int(asked(prompt).split()[-1]) % 7 == 0 else knowing(prompt)


def job(model=noisy, **settings):
    return Rose(model, embedder=by_topic, labels=LABELS, seed=0, **settings)


def outcome(**options):
    with job() as own:
        own.pool.seed(labelled(4, 900))
        rows = rose.run(own, [*TEXTS, *TEXTS[:50]], progress=False, evidence=True, **options)
        return rows, sorted((row.id, row.answer, row.evidence) for row in all_rows(own.pool))


@pytest.mark.parametrize("max_calls", [None, 0.3])
def test_batches_give_what_one_row_at_a_time_gives(monkeypatch, max_calls):
    batched = outcome(max_calls=max_calls)
    assert any(row["demonstrations"] for row in batched[0])
    monkeypatch.setattr("rose._runs.loop.are_independent", lambda _: False)
    assert outcome(max_calls=max_calls) == batched


def test_a_text_that_comes_twice_in_a_batch_is_paid_for_once():
    prompts = []
    with job(lambda prompt: prompts.append(prompt) or knowing(prompt)) as own:
        rose.run(own, [text for text in TEXTS[:40] for _ in range(3)], jobs=4, progress=False)
    assert len(prompts) == 40


def test_pages_give_what_the_whole_gives(monkeypatch):
    whole, _ = outcome(max_calls=1.0)
    monkeypatch.setattr("rose._labelling.maths.pages.PAGE", 64)
    paged, _ = outcome(max_calls=1.0)
    assert [row["answer"] for row in paged] == [row["answer"] for row in whole]
    confidences = [row["confidence"] for row in whole]
    assert [row["confidence"] for row in paged] == pytest.approx(confidences, abs=2e-4)


@pytest.mark.parametrize("pool", ["p.rose", ""])
def test_a_kill_loses_only_the_call_in_flight(tmp_path, monkeypatch, pool):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    command = [sys.executable, "-c", KILLED, pool]
    ends = [subprocess.run(command, cwd=tmp_path, check=False).returncode for _ in range(5)]
    assert ends == [-signal.SIGKILL] * 4 + [0]
    assert len((tmp_path / "calls").read_text()) == len(TEXTS) + 4
    lines = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    with job() as unbroken:
        expected = rose.run(unbroken, TEXTS, progress=False)
    assert [own["probabilities"] for own in lines] == [own["probabilities"] for own in expected]
    assert not list(tmp_path.glob("*.progress-*"))


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_ctrl_c_in_the_middle_of_writing_doubles_no_line(tmp_path, monkeypatch, name):
    record, reads = Output.record, itertools.count()

    def interrupted(output, number):
        if next(reads) == 300:
            raise KeyboardInterrupt
        return record(output, number)

    monkeypatch.setattr("rose._runs.output._LINES_AT_ONCE", 7)
    monkeypatch.setattr("rose._runs.loop._SECONDS_BETWEEN_FLUSHES", 0.03)
    monkeypatch.setattr(Output, "record", interrupted)
    with job() as own:
        with pytest.raises(KeyboardInterrupt):
            rose.run(own, TEXTS, output=tmp_path / name, progress=False)
        rose.run(own, TEXTS, output=tmp_path / name, progress=False)
    assert re.findall(r"about [a-z ]+\d+", (tmp_path / name).read_text("utf-8-sig")) == TEXTS


def test_the_names_vectors_are_kept_though_no_row_changes(tmp_path, monkeypatch):
    monkeypatch.setattr("rose._pipeline.label_sheet._LEAST_MOVE_STORED", 9)
    with job(knowing, pool=tmp_path / "p") as own:
        rose.run(own, TEXTS[:30], progress=False)
        assert len(own.pipeline.memory.name_vectors.by_task()[own.task_id]) == len(LABELS)


def test_a_review_during_a_run_reaches_later_prompts(monkeypatch):
    monkeypatch.setattr("rose._runs.loop._SECONDS_BETWEEN_FLUSHES", 0)

    def model(prompt):
        if asked(prompt) == TEXTS[5]:
            own.feedback(TEXTS[0], LABELS[0])
        return knowing(prompt)

    with job(model) as own:
        rows = rose.run(own, TEXTS[:10], progress=False)
    assert rows[0]["verified"]
    assert [bool(rows[n]["demonstrations"]) for n in (3, 9)] == [False, True]


@pytest.mark.parametrize("column", ["keys", "results"])
def test_the_progress_file_is_a_few_times_the_sheet_and_names_its_damage(tmp_path, column):
    output, progress = tmp_path / "out.csv", tmp_path / "out.csv.progress"
    with job() as own:
        rose.run(own, TEXTS, output=output, progress=False)
        assert progress.stat().st_size < 5 * output.stat().st_size
        with contextlib.closing(sqlite3.connect(progress)) as journal, journal:
            journal.execute(f"UPDATE pages SET {column} = substr({column}, 1, 9)")
        with pytest.raises(rose.RoseError, match=r"out\.csv\.progress.*truncated"):
            rose.run(own, TEXTS, output=output, progress=False)


def test_vectors_of_several_lengths_are_refused():
    def uneven(texts):
        return np.ones((len(texts), 4 if TEXTS[0] in texts else 6))

    with (
        rose.Rose(knowing, embedder=uneven, labels=LABELS) as own,
        pytest.raises(rose.RoseError, match=r"several lengths: \[4, 6\]"),
    ):
        rose.run(own, TEXTS, progress=False)


def test_a_large_sheet_finds_nearly_all_neighbours():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(200, 32)).repeat(40, axis=0) + rng.normal(size=(8000, 32))
    vectors = rng.permutation(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    exact, found = (neighbours_among(vectors, 5000, most).numbers for most in (8000, 6000))
    assert 0.9 < (found[:, 0] == exact[:, 0]).mean() < 1
    assert (found != np.arange(5000)[:, None]).all()


@pytest.mark.parametrize("distinct", [[[1, 0]], [[1, 0], [-1, 0]], [[1, 0], [0, 1], [0.6, 0.8]]])
def test_rows_that_the_embedder_cannot_tell_apart_have_neighbours(distinct):
    near = neighbours_among(np.array(distinct * 900, np.float32), most_searched=100)
    assert (near.numbers != np.arange(len(near.numbers))[:, None]).all()
    assert (near.nearest() < 1e-6).mean() > 0.3

"""Nothing is lost or paid for twice, however a run is stopped."""

import contextlib
import itertools
import random
import signal
import sqlite3
import subprocess
import threading
import time
from pathlib import Path

import pytest

from rose import OpenAIEmbedder, Rose
from support import forks
from support.command import error_of, records, rose, served_by, started
from support.mock_server import honest, refusal, reply
from support.scripted import add_up

# Some are repeated, and the server has no answer to some.
QUESTIONS = ["Unanswerable?" if n % 17 == 5 else f"What is {n % 50} + 1000?" for n in range(60)]
FEW = QUESTIONS[:16] + QUESTIONS[50:54]  # of each kind, for a run that is stopped early


def chat(body):
    if "Unanswerable" in body["messages"][-1]["content"].rpartition("Q: ")[2]:
        return reply(*({"content": "I don't know" + "." * n} for n in range(body["n"])))
    return honest(body)


class Job:
    def __init__(self, folder, server, questions):
        folder.mkdir(exist_ok=True)
        self.server, self.questions = server, questions
        self.input, self.output, self.pool = (folder / n for n in ("q.txt", "out.jsonl", "p.rose"))
        self.input.write_text("\n".join(questions))
        self.arguments = ["run", self.input, "--output", self.output, "--pool", self.pool]
        self.arguments += ["--seed", "1", *served_by(server)]

    def run(self, *more):
        return rose(*self.arguments, *more)

    def start(self, *more):
        return started(*self.arguments, *more, stderr=subprocess.PIPE)

    def run_after(self, code):
        """In a process that runs `code` first."""
        code += "; from rose._cli.main import main; raise SystemExit(main())"
        with forks.python("-c", code, *self.arguments, stderr=subprocess.PIPE) as process:
            said = process.communicate(timeout=600)[1]
        return subprocess.CompletedProcess(code, process.returncode, stderr=said)

    def experiences(self):
        with Rose(add_up, pool=self.pool, embedder=OpenAIEmbedder("mock", self.server.url)) as r:
            return list(r.pool)

    def finish(self, *more):
        assert self.run(*more).returncode == 0
        assert [record["question"] for record in records(self.output.read_text())] == self.questions
        stored = sorted(experience.question for experience in self.experiences())
        assert stored == sorted(set(self.questions) - {"Unanswerable?"})


@pytest.fixture
def job(tmp_path, server):
    server.chat = chat
    return Job(tmp_path, server, FEW)


@pytest.fixture
def long_job(tmp_path, server):
    server.chat = chat
    return Job(tmp_path, server, QUESTIONS)


def stop_at_random(job, how, times, *more):
    rng = random.Random(0)
    for _ in range(times):
        calls, due, last = itertools.count(1), threading.Event(), rng.randint(1, 4)

        def counting(body, calls=calls, due=due, last=last):
            if next(calls) >= last:
                due.set()
            return chat(body)

        job.server.chat = counting
        with job.start(*more) as process:
            while not due.wait(0.05) and process.poll() is None:
                pass
            time.sleep(rng.random() * 0.008)
            process.send_signal(how)
            assert "Traceback" not in process.communicate(timeout=60)[1]


@pytest.mark.parametrize(("how", "times"), [(signal.SIGKILL, 12), (signal.SIGINT, 4)])
def test_a_serial_run_stopped_at_random_ends_as_an_unbroken_one(long_job, tmp_path, how, times):
    stop_at_random(long_job, how, times)
    long_job.finish()
    assert len(long_job.server.bodies) <= len(QUESTIONS) + times  # only the one in flight is lost
    unbroken = Job(tmp_path / "unbroken", long_job.server, QUESTIONS)
    unbroken.finish()
    assert long_job.output.read_bytes() == unbroken.output.read_bytes()
    assert long_job.experiences() == unbroken.experiences()


def test_parallel_jobs_killed_at_random(long_job):
    stop_at_random(long_job, signal.SIGKILL, 8, "--jobs", "4")
    long_job.finish("--jobs", "4")
    assert len(long_job.server.bodies) <= len(QUESTIONS) + 8 * 4


@pytest.mark.parametrize("step", ["_pool.memory.Memory.add", "_journal.journal.Journal.add"])
def test_a_kill_right_after_a_commit_pays_for_nothing_twice(job, step):
    module, owner, method = step.rsplit(".", 2)
    die = (
        f"import os; from rose.{module} import {owner} as C;"
        f"real = C.{method};"
        f"C.{method} = lambda *a, **k: (real(*a, **k), os.kill(os.getpid(), 9))"
    )
    assert job.run_after(die).returncode == -signal.SIGKILL
    job.finish()
    assert len(job.server.bodies) == len(FEW)


def test_a_dead_server(job):
    job.server.chat = lambda body: chat(body) if len(job.server.bodies) <= 7 else None
    assert "line 8" in error_of(job.run("--max-retries", 0))
    job.server.chat = chat
    job.finish()
    assert len(job.server.bodies) == len(FEW) + 1


def test_answers_behind_a_failed_one_are_kept(job):
    def first_fails_last(body):
        if "Q: What is 0 +" not in body["messages"][0]["content"]:
            return chat(body)
        while len(job.server.bodies) < 6:
            time.sleep(0.01)
        return refusal(403, "No")

    job.server.chat = first_fails_last
    assert "403" in error_of(job.run("--jobs", 2))
    job.server.chat = chat
    job.finish()
    assert len(job.server.bodies) <= len(FEW) + 2


@pytest.mark.parametrize("room", [10_000, 120_000, 600_000])
def test_a_full_disk(long_job, room):
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    assert "cannot" in error_of(long_job.run_after(limit))
    long_job.finish()
    assert len(long_job.server.bodies) <= len(QUESTIONS) + 1


def test_a_half_written_line_and_a_finished_run_cost_nothing(job):
    job.finish()
    whole = job.output.read_bytes()
    job.output.write_bytes(whole[: len(whole) // 2 - 7])
    job.finish()
    job.finish()
    assert (job.output.read_bytes(), len(job.server.bodies)) == (whole, len(FEW))


@pytest.mark.parametrize("jobs", [1, 8])
def test_a_budget_stops_a_run_cleanly(job, jobs):
    for _ in range(2):
        stopped = job.run("--max-total-tokens", 1000, "--jobs", jobs)
        assert (stopped.returncode, "budget" in stopped.stderr) == (3, True)
        assert len(records(job.output.read_text())) == len(job.server.bodies) == 1000 // 150
    job.finish()


def test_changes_are_reported_and_nothing_is_overwritten(job):
    job.run("--max-total-tokens", 500)
    before = job.output.read_bytes()
    assert "k was 8 and is 3" in error_of(job.run("--k", 3))
    job.input.write_text("\n".join([FEW[0], "Another?", *FEW[2:]]))
    assert "changed since, at line 2" in error_of(job.run())
    job.output.with_name("out.jsonl.progress").unlink()
    assert "not empty" in error_of(job.run())
    assert job.output.read_bytes() == before


def test_two_runs_cannot_share_an_output(job):
    arrived, released = threading.Event(), threading.Event()
    job.server.chat = lambda body: arrived.set() or (released.wait(60) and chat(body))
    with job.start():
        arrived.wait(60)
        second = job.run()
        released.set()
    assert "another rose run" in error_of(second)
    job.finish()


def test_a_run_of_format_1_resumes(tmp_path, server):
    with contextlib.closing(sqlite3.connect(tmp_path / "out.progress")) as progress:
        progress.executescript((Path(__file__).parent / "formats" / "progress-1.sql").read_text())
    (tmp_path / "out").touch()
    flags = ["--output", tmp_path / "out", *served_by(server, None), "--paths", 3, "--seed", 1]
    finished = rose("run", "-", *flags, input="What is 1 + 2?\nWhat is 2 + 2?\n")
    assert finished.returncode == 0, finished.stderr
    first, second = records((tmp_path / "out").read_text())
    assert (first["answer"], second["answer"], len(server.bodies)) == ("3", "4", 1)
    assert (server.bodies[0]["top_k"], server.bodies[0]["top_p"]) == (0, 1)  # as in its day
    assert [shown["question"] for shown in second["demonstrations"]] == ["What is 1 + 2?"]

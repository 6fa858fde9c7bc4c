"""A real local Ray cluster, with a real PostgreSQL pool."""

import json
import os
import signal

import pytest

from rose import Pool, Rose
from support.scripted import add_up, all_rows, embed
from support.topics import LABELS, by_topic, knowing, labelled


def test_a_killed_worker_loses_and_doubles_no_row(ray_cluster, database, tmp_path):
    import ray  # here, so that only the worker that runs this pays for it

    from rose.integrations.ray import answer_dataset

    def model(prompt):
        if prompt.rpartition("Q: ")[2].startswith("21 +") and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return add_up(prompt)

    def make_rose():
        (tmp_path / f"worker-{os.getpid()}").touch()
        return Rose(model, embedder=embed, pool=database, paths=5)

    rows = [{"question": f"{n} + 1?", "answer": n + 1} for n in range(40)]
    dataset = ray.data.from_items([*rows, {"question": " ", "answer": 99}], override_num_blocks=1)
    answered = answer_dataset(dataset, make_rose, workers=2, batch_size=4).take_all()

    *good, blank = sorted(answered, key=lambda row: row["answer"])
    assert [row["rose_answer"] for row in good] == [str(row["answer"]) for row in rows]
    assert json.loads(good[0]["rose_votes"]) == {"1": 3}
    assert (blank["rose_answer"], blank["rose_error"]) == (None, "the question is empty")
    assert len(list(tmp_path.glob("worker-*"))) == 3
    with Pool(database) as pool:
        assert sorted(e.question for e in pool) == sorted(row["question"] for row in rows)


def test_labels_are_decided_a_sheet_at_a_time_for_a_share_of_the_calls(ray_cluster, database):
    import ray

    from rose.integrations.ray import answer_dataset

    def make_rose():
        return Rose(knowing, embedder=by_topic, pool=database, labels=LABELS)

    dataset = ray.data.from_items([{"question": " ", "answer": None}, *labelled(299)])
    rows = answer_dataset(dataset, make_rose, batch_size=150, max_calls=0.3).take_all()
    assert len(rows) == 300
    assert [row["rose_answer"] for row in rows] == [row["answer"] for row in rows]
    assert [row["rose_error"] for row in rows if row["rose_error"]] == ["the question is empty"]
    assert 80 < sum(bool(row["rose_total_tokens"]) for row in rows) <= 90
    with Pool(database) as pool:
        assert len(all_rows(pool)) == 299
    with pytest.raises(ValueError, match="a share"):
        answer_dataset(dataset, make_rose, max_calls=30)

"""The paper's sets in their original formats. The questions here are our own."""

import functools
import hashlib
import json
import threading
from dataclasses import replace
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath

import pytest

from rose import RoseError
from rose._evaluation import datasets, paper
from rose._evaluation.paper import SETS
from rose._files.columns import Layout
from rose._tasks.grading import is_right

SUM = "Ann has 2 figs. She buys 3. How many has she?"
MAWPS = [{"iIndex": 1, "lEquations": ["X=2+3"], "lSolutions": [5.0], "sQuestion": f" {SUM} "}]
OPTIONS = [{"label": "A", "text": "4"}, {"label": "B", "text": "5"}]


def big_bench(**scores):
    return {"name": "task", "examples": [{"input": SUM, "target_scores": scores}]}


FILES = {
    "addsub": ([MAWPS[0] | {"lSolutions": ["5"]}], "5"),
    "singleeq": (MAWPS, "5"),
    "singleop": (MAWPS, "5"),
    "svamp": ([{"ID": "1", "Body": SUM[:27], "Question": SUM[28:], "Answer": 5.0}], "5"),
    "gsm8k": ({"question": SUM, "answer": "2 + 3 = <<2+3=5>>5\n#### 1,005"}, "1005"),
    "aqua": ({"question": SUM, "options": ["A)4", "B)5"], "rationale": "So.", "correct": "B"}, "B"),
    "csqa": ({"answerKey": "B", "id": "1", "question": {"stem": SUM, "choices": OPTIONS}}, "B"),
    "strategyqa": (big_bench(Yes=0, No=1), "no"),
}


def save(folder, name, content):
    (folder / name).mkdir()
    (folder / name / PurePosixPath(SETS[name].source).name).write_text(json.dumps(content))


def load(name, folder):
    dataset = datasets.load(name, folder, Layout(), None)
    assert dataset.name == f"{name} (not the published file)"
    return dataset


@pytest.mark.parametrize("name", FILES)
def test_a_set_gives_its_question_and_its_gold(tmp_path, name):
    content, answer = FILES[name]
    save(tmp_path, name, content)
    dataset = load(name, tmp_path)
    ((question, gold),) = zip(dataset.questions, dataset.golds, strict=True)
    assert (question.text, question.answer_type) == (SUM, SETS[name].answer_type)
    assert is_right(answer, question.answer_type, gold, question)
    assert not is_right("A", question.answer_type, gold, question)


def test_the_right_date_is_not_always_the_first_option(tmp_path):
    scores = {"01/02/2003": 1, "02/02/2003": 0, "03/02/2003": 0}
    examples = [{"input": f"Day {n}?", "target_scores": scores} for n in range(20)]
    save(tmp_path, "date", {"examples": examples})
    dataset = load("date", tmp_path)
    assert set(dataset.golds) == set("ABC")
    pairs = zip(dataset.questions, dataset.golds, strict=True)
    assert {question.choices["ABC".index(gold)] for question, gold in pairs} == {"01/02/2003"}


@pytest.mark.parametrize(
    ("answer", "gold", "right"),
    [("0.67", "0.666667", True), ("0.7", "0.666667", False), ("0.12", "0.125", False)],
)
def test_only_an_endless_gold_may_be_rounded(answer, gold, right):
    assert is_right(answer, "number", gold, datasets.Question(SUM, None, "number")) == right


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """The file that a loopback server gives out as AddSub."""
    file = tmp_path / "site" / SETS["addsub"].source
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps(MAWPS))
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    checksum = hashlib.sha256(file.read_bytes()).hexdigest()
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(paper, "UPSTREAM", f"http://127.0.0.1:{site.server_port}")
        monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path / "cache")
        monkeypatch.setitem(SETS, "addsub", replace(SETS["addsub"], sha256=checksum))
        yield file
        site.shutdown()


def test_a_set_is_downloaded_once(upstream):
    first = datasets.load("addsub", None, Layout(), None)
    upstream.unlink()
    assert datasets.load("AddSub", None, Layout(), None) == first
    assert first.golds == ["5"]


@pytest.mark.parametrize(
    ("spoil", "cause"), [(lambda f: f.write_text("[]"), "checksum"), (lambda f: f.unlink(), "404")]
)
def test_a_bad_download_is_named_and_not_kept(upstream, tmp_path, spoil, cause):
    spoil(upstream)
    with pytest.raises(RoseError, match=f"{cause}.*data_dir="):
        datasets.load("addsub", None, Layout(), None)
    assert not [file for file in (tmp_path / "cache").rglob("*") if file.is_file()]

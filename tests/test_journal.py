"""Every output is rendered from the journal's results, and a resumed run undoes nothing."""

import contextlib
import csv
import json
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rose
from rose import Rose
from rose._files.columns import Layout
from rose._files.inputs import rows_from
from rose._journal.journal import Journal
from rose._journal.results import RowResult
from rose._models.base import Usage
from rose._runs.output import keys_of
from support import command
from support.scripted import add_up, embed
from support.topics import LABELS, asked, by_topic, knowing, labelled

TEXTS = [row["question"] for row in labelled(30)]
READERS = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}
READERS["jsonl"] = lambda file: pd.read_json(file, lines=True)


class Model:
    """Knows every label under its present name, and is interrupted after `most` calls."""

    def __init__(self):
        self.calls, self.most, self.renamed = [], None, {}

        def reply(prompt):
            if len(self.calls) == self.most:
                raise KeyboardInterrupt
            self.calls.append(asked(prompt))
            return self.renamed.get(knowing(prompt), knowing(prompt))

        self.job = Rose(reply, embedder=by_topic, labels=LABELS, pool="p.rose")

    def run(self, output="out.csv", job=None, **options):
        with contextlib.suppress(KeyboardInterrupt):
            return rose.run(job or self.job, TEXTS, output=output, progress=False, **options)


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = Model()
    with model.job:
        yield model


@pytest.mark.parametrize("name", ["answer", "Confidence", "source", "experience_id"])
def test_one_rule_names_roses_columns_in_every_output(model, name):
    frame = pd.DataFrame({"text": TEXTS[:3], name: "mine", f"rose_{name}": "also mine"})
    tables = [rose.run(model.job, frame, as_frame=True), pd.DataFrame(rose.run(model.job, frame))]
    for suffix, read in READERS.items():
        rose.run(model.job, frame, output=f"out.{suffix}")
        tables.append(read(f"out.{suffix}"))
    for table in tables:
        assert (set(table[name]), set(table[f"rose_{name}"])) == ({"mine"}, {"also mine"})
        assert f"rose_rose_{name.lower()}" in table
        assert list(table["rose_rose_answer" if name == "answer" else "answer"]) == LABELS


@pytest.mark.parametrize(
    "change", ["none", "rose's column is moved to the front", "rose's column is deleted"]
)
def test_the_inputs_own_answer_is_never_read_as_an_edit(tmp_path, server, change):
    embedder, pool = rose.OpenAIEmbedder("mock", server.url), tmp_path / "p"
    with Rose(knowing, embedder=embedder, labels=LABELS, pool=pool) as job:
        inputs = [{"text": text, "answer": LABELS[2]} for text in TEXTS[:2]]
        rose.run(job, inputs, output=tmp_path / "out.csv")
        table = pd.read_csv(tmp_path / "out.csv")
        table.loc[0, "rose_answer"] = LABELS[1]
        if "moved" in change:
            table.insert(0, "rose_answer", table.pop("rose_answer"))
        if "deleted" in change:
            table = table.drop(columns="rose_answer").assign(correction=[LABELS[1], None])
        table.to_csv(tmp_path / "back.csv", index=False)
        flags = ["--pool", pool, "--base-url", server.url]
        assert command.rose("pool", "feedback", tmp_path / "back.csv", *flags).returncode == 0
        assert {r.question: r.answer for r in job.pool if r.verified} == {TEXTS[0]: LABELS[1]}


@pytest.mark.parametrize("is_marked", [True, False], ids=["stopped", "killed after storing"])
@pytest.mark.parametrize("max_calls", [None, 20])
def test_a_resumed_run_keeps_a_label_that_was_renamed(model, max_calls, is_marked):
    model.most = 12
    model.run(max_calls=max_calls)
    if not is_marked:
        with contextlib.closing(sqlite3.connect("out.csv.progress")) as journal, journal:
            journal.execute("UPDATE results SET is_stored = 0")
    model.job.pool.rename_label(LABELS[0], "money back")
    model.most, model.renamed = None, {LABELS[0]: "money back"}
    rows = model.run(max_calls=max_calls)
    assert len(model.calls) == len(set(model.calls)) == (max_calls or len(TEXTS))
    assert {row["answer"] for row in rows} == {"money back", *LABELS[1:]}
    assert LABELS[0] not in {model.job.pool.get(text).evidence[0].answer for text in model.calls}


def test_a_resumed_run_does_not_bring_back_a_row_that_was_erased(model):
    model.most = 12
    model.run(max_calls=20)
    model.job.pool.forget(model.calls[0])
    model.run(max_calls=20)
    with pytest.raises(LookupError):
        model.job.pool.get(model.calls[0])


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_a_finished_output_is_kept_until_its_successor_is_whole(model, name):
    two = model.job.using(labels=LABELS[:2], none_label="other", task="tickets")
    model.renamed = {LABELS[2]: "other"}
    model.run(name, two)
    finished, model.renamed, model.most = Path(name).read_bytes(), {}, len(TEXTS) + 2
    model.run(name, two.using(labels=LABELS))
    assert (len(model.calls), Path(name).read_bytes()) == (model.most, finished)
    model.most = None
    model.run(name, two.using(labels=LABELS))
    assert list(READERS[name[4:]](name)["answer"]) == LABELS * 10


def test_the_journal_has_a_labels_evidence_where_no_pool_does(tmp_path):
    with Rose(knowing, embedder=by_topic, labels=LABELS, learn=False) as job:
        rose.run(job, TEXTS[:3], output=tmp_path / "out.csv")
        assert len(job.pool) == 0
    with contextlib.closing(Journal.copy_of(tmp_path / "out.csv.progress")) as journal:
        assert [result.evidence.answer for result in journal.results().values()] == LABELS


INPUTS = [{"question": "What is 1 + 2?", "answer": "gold", "source": "web", "error": "mine"}]


def format_2_run(output):
    """Gives the frozen run's one line the columns of `INPUTS`, as that format wrote them."""
    with contextlib.closing(sqlite3.connect(f"{output}.progress")) as journal, journal:
        journal.executescript((Path(__file__).parent / "formats" / "progress-2.sql").read_text())
        record = json.loads(journal.execute("SELECT line FROM lines").fetchone()[0])
        del record["source"]
        record |= {"input_answer": "gold", "source": "web", "error": "mine", "rose_source": "model"}
        key, line = keys_of(rows_from(INPUTS, Layout()))[0], json.dumps(record) + "\n"
        journal.execute("UPDATE lines SET key = ?, line = ?", [key, line])
    return line


def resume(output, server):
    lines = "\n".join(map(json.dumps, [*INPUTS, {"question": "What is 2 + 2?"}]))
    return command.rose("run", "-", "--output", output, "--base-url", server.url, input=lines)


@pytest.mark.parametrize("kept", [slice(None), slice(20)], ids=["whole", "half written"])
@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_older_lines_are_rewritten_with_todays_names(tmp_path, server, name, kept):
    output = tmp_path / name
    output.write_text(format_2_run(output)[kept])
    assert resume(output, server).returncode == 0
    lines = output.read_text("utf-8-sig").splitlines()
    first, second = csv.DictReader(lines) if "csv" in name else map(json.loads, lines)
    assert first.items() >= (INPUTS[0] | {"rose_answer": "3", "rose_source": "model"}).items()
    assert ("rose_error" in first, second["rose_answer"], len(server.bodies)) == (False, "4", 1)


def test_an_older_output_that_was_edited_is_refused_until_it_is_put_back(tmp_path, server):
    output = tmp_path / "out.jsonl"
    line = format_2_run(output)
    output.write_text(edited := line.replace("web", "post"))
    assert "has been changed at line 1" in command.error_of(resume(output, server))
    assert output.read_text() == edited
    output.write_text(line)
    assert resume(output, server).returncode == 0


def test_reading_an_older_journal_leaves_it_as_it_is(tmp_path):
    format_2_run(tmp_path / "out")
    before = (file := tmp_path / "out.progress").read_bytes()
    with contextlib.closing(Journal.copy_of(file)) as journal:
        (result,) = journal.results().values()
    assert (result.columns["source"], result.source, result.error) == ("web", "model", None)
    assert (result.usage.total_tokens, file.read_bytes()) == (150, before)


def test_a_journal_that_a_run_holds_is_refused_to_a_reader(tmp_path):
    def model(prompt):
        with pytest.raises(rose.RoseError, match="another rose run"):
            Journal.copy_of(tmp_path / "out.progress")
        return add_up(prompt)

    with Rose(model, embedder=embed, paths=1) as reasoner:
        assert rose.run(reasoner, ["1 + 1?"], output=tmp_path / "out")[0]["answer"] == "2"


@pytest.mark.parametrize("name", ["evaluation-3.sql", "evaluation-4.sql"])
def test_an_older_evaluation_still_knows_a_users_own_model(tmp_path, name):
    with contextlib.closing(sqlite3.connect(tmp_path / "records.sqlite")) as journal:
        journal.executescript((Path(__file__).parent / "formats" / name).read_text())
    rose.evaluate(labelled(2), model=knowing, embedder=by_topic, output=tmp_path)
    (identity,) = json.loads((tmp_path / "report.json").read_text())["models"].values()
    assert "origin" not in identity  # which would set it apart from its saved samples


@pytest.mark.parametrize(
    "fields",
    [
        {"rationale": "half of a pair: \ud83d"},
        {"confidence": np.float64(0.25), "probabilities": {"né": np.float64(0.25)}},
        {"usage": Usage(12.25, 0.5), "votes": {"a": 1.5}, "paths": ("a", "b")},
        {"value": [[2**70, None, 1e-320, "\0"]], "columns": {"id": 2**64}},
    ],
)
def test_an_odd_result_is_kept_whole_alone_and_on_a_page(fields):
    result = RowResult("q", "text", "id", "a", **fields)
    with contextlib.closing(Journal(None)) as journal:
        journal.add_all({"0 alone": result})
        journal.put_page(0, {"1 paged": result})
        assert journal.results() == {"0 alone": result, "1 paged": result}


def test_the_last_word_on_a_row_stands_whether_on_a_page_or_alone():
    first, second, third = (RowResult("q", "text", "id", answer) for answer in "abc")
    with contextlib.closing(Journal(None)) as journal:
        journal.add_all({"0": first, "1": first})
        journal.put_page(0, dict.fromkeys("012", second))
        journal.add_all({"1": third})
        assert journal.results() == {"0": second, "1": third, "2": second}
        journal.remove({"1", "2"})
        assert (journal.results(), journal.keys()) == ({"0": second}, {"0"})


def test_a_result_that_is_cut_short_is_named(tmp_path):
    file = str(tmp_path / "out.progress")
    with contextlib.closing(Journal(file)) as journal:
        journal.add_all({"0": RowResult("q", "text", "id", "a")})
    with contextlib.closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("UPDATE results SET result = substr(result, 1, 1)")
    with (
        contextlib.closing(Journal(file)) as journal,
        pytest.raises(rose.RoseError, match=r"out\.progress.*cut short"),
    ):
        journal.results()

"""Answers that are run: on an SQLite file, or by the user's own function."""

import asyncio
import csv
import json
import os
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import psycopg
import pyarrow as pa
import pytest

import rose
from rose import LocalModel
from rose._cli.main import main
from rose._tasks import query_processes, read_only
from rose._tasks.queries import QueryTask
from support.client import ask as request
from support.client import client_of, raw
from support.command import served_by, serving
from support.mock_server import reply
from support.scripted import ScriptedModel, all_rows, cut, embed, saying

SHOP = (Path(__file__).parent.parent / "examples" / "shop.sql").read_text()
OSLO = "SELECT name FROM customers WHERE city = 'Oslo' LIMIT 10"
ALSO_OSLO = "select name from customers where id in (1, 3) order by name desc"
PARIS = OSLO.replace("Oslo", "Paris")
NOBODY, BROKEN = OSLO.replace("Oslo", "oslo"), "SELECT surname FROM customers"
IN_OSLO, IN_PARIS = [("Ada",), ("Chen",)], [("Ben",), ("Emil",)]


def change(file, script):
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(script)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    change(file := tmp_path / "shop #1?.sqlite", SHOP)
    return file


def alike(texts):
    return [[1.0, *(x / 100 for x in vector)] for vector in embed(texts)]


def analyst(shop, model, **settings):
    return rose.Rose(model, embedder=alike, database=shop, **settings)


def ask(shop, *paths, **settings):
    with analyst(shop, ScriptedModel(*paths), **settings) as job:
        return job.ask("Who lives in Oslo?"), len(job.pool)


def by_city(prompt):
    city = re.search(r"in (\w+)", prompt.rpartition("Q: ")[2])[1]
    return f"```sql\n{OSLO.replace('Oslo', city)}\n```"


@pytest.mark.parametrize(
    "reply",
    [
        "{}",
        "```sql\n{}\n```",
        "```{}```",
        "```sql {}```",
        "Use ```SQLite {} ``` for it.",
        "````sql\n{}\n````",
        "`{}`",
        "```SQL \r\n{}\r\n```\nIt finds 10.",
        "Not\n```sql\nSELECT 1\n```\nbut\n```\n{}\n```",
        "<think>```sql\nSELECT 1\n```</think>{}",
        "{}\n```",
        "Here:\n```sql\n{}",
    ],
)
def test_the_answer_is_the_query_as_it_was_written(shop, reply):
    result, _ = ask(shop, reply.format(OSLO), method="zero-shot")
    assert (result.answer, result.value, result.answer_type) == (OSLO, IN_OSLO, "sql")


def test_paths_vote_on_their_rows_and_one_that_fails_has_no_vote(shop):
    result, examples = ask(shop, BROKEN, PARIS, BROKEN, OSLO, ALSO_OSLO)
    assert (result.answer, result.votes, result.confidence) == (OSLO, {OSLO: 2, PARIS: 1}, 0.4)
    assert examples == 1


def test_order_counts_only_if_every_query_asks_for_one(shop):
    up = "SELECT name FROM customers WHERE city = 'Oslo' ORDER\nBY name"
    assert ask(shop, up, ALSO_OSLO, paths=2)[0].confidence == 0.5
    assert ask(shop, up, ALSO_OSLO, f"{OSLO} -- order by", paths=3)[0].confidence == 1


def test_sums_agree_whatever_their_last_digits(shop):
    assert ask(shop, "SELECT 0.1 + 0.2, 2", "SELECT 0.3, 2.0", paths=2)[0].confidence == 1


def test_an_empty_result_loses_only_to_one_that_two_paths_agree_on(shop):
    result, _ = ask(shop, NOBODY, NOBODY, NOBODY, OSLO, ALSO_OSLO)
    assert (result.value, result.confidence) == (IN_OSLO, 0.4)
    result, examples = ask(shop, OSLO, PARIS, NOBODY, BROKEN, BROKEN)
    assert (result.answer, result.value, examples) == (NOBODY, [], 0)


@pytest.mark.parametrize("before", ["", "```sql\n", "Not\n```sql\nSELECT 1\n```\nbut\n```sql\n"])
def test_a_query_that_was_cut_off_has_no_vote(shop, before):
    half, whole = cut(f"{before}SELECT name FROM customers "), cut(f"```sql\n{OSLO}\n```\nIt")
    assert ask(shop, half, whole, paths=2)[0].votes == {OSLO: 1}


def test_when_no_path_runs_the_model_is_shown_the_error(shop):
    result, _ = ask(shop, *[BROKEN] * 5, OSLO, OSLO)
    assert (result.answer, len(result.paths)) == (OSLO, 7)
    assert BROKEN in result.prompt
    assert "no such column: surname" in result.prompt
    assert result.prompt.endswith("\nQ: Who lives in Oslo?\nA: ")


def test_retries_end(shop):
    with pytest.warns(UserWarning, match="no such column"), analyst(shop, saying(BROKEN)) as job:
        result = job.ask("Who?")
    assert (result.answer, result.value, len(result.paths)) == (None, None, 9)


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM customers",
        "DROP TABLE customers",
        "UPDATE customers SET name = 'x' RETURNING name",
        "WITH x AS (SELECT 1) INSERT INTO products (name) SELECT * FROM x",
        "SELECT 1; DELETE FROM customers",
        "CREATE TEMP TABLE t AS SELECT 1",
        "ATTACH 'made.sqlite' AS other",
        "VACUUM INTO 'made.sqlite'",
        "VACUUM",
        "REINDEX",
        "BEGIN EXCLUSIVE",
        "PRAGMA journal_mode = WAL",
        "PRAGMA table_info(customers)",
        "UPDATE sqlite_master SET sql = ''",
        "SELECT load_extension('made')",
        "-- nothing",
        "SELECT 1\0",
    ],
)
def test_a_query_can_only_read(shop, query):
    before = shop.read_bytes()
    assert ask(shop, query, method="zero-shot")[0].answer is None
    assert (shop.read_bytes(), list(shop.parent.iterdir())) == (before, [shop])


FOREVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


@pytest.mark.parametrize(
    ("query", "error"),
    [
        (FOREVER.format("count(*)"), "stopped after"),
        (FOREVER.format("i"), "10,000 rows"),
        (FOREVER.format("zeroblob(1000000)"), "10 MB"),
        (FOREVER.format("hex(zeroblob(100000)) || i") + " ORDER BY 1", "memory"),
        ("SELECT hex(zeroblob(400000000))", "memory"),
    ],
)
def test_a_query_is_stopped_at_its_limits(shop, query, error):
    assert error in QueryTask(database=shop).run(query).error


def test_one_slow_function_is_stopped_too(shop, monkeypatch):
    monkeypatch.setattr(read_only, "SECONDS", 0.5)
    query = "SELECT instr(hex(zeroblob(9000000)), hex(zeroblob(4000000)) || '1')"
    assert "stopped after" in QueryTask(database=shop).run(query).error


def test_a_query_leaves_nothing_to_the_next(shop):
    task, count = QueryTask(database=shop), "SELECT count(*) FROM sqlite_master"
    before = task.run(count)
    for query in "CREATE TEMP TABLE t (x)", "PRAGMA query_only = 0", "SELECT zeroblob(9e8) || 1":
        assert task.run(query).error
        assert task.run(count) == before
    for process in query_processes._idle[os.getpid()]:
        process.kill()
        process.wait()
    assert task.run(count) == before
    shop.unlink()
    assert "unable to open" in task.run(count).error


def test_queries_on_several_threads_get_their_own_rows(shop):
    with ThreadPoolExecutor(12) as threads:
        found = threads.map(QueryTask(database=shop).run, [f"SELECT {n}" for n in range(200)])
    assert [outcome.value for outcome in found] == [[(n,)] for n in range(200)]


def test_recursion_json_and_full_text_can_be_read(shop):
    change(shop, "CREATE VIRTUAL TABLE notes USING fts5(text); INSERT INTO notes VALUES ('a mug')")
    query = FOREVER.replace("n)", "n LIMIT 1)").format("i, value, text")
    query += ", json_each('[7]'), notes('mug')"
    with analyst(shop, saying(query), sample_rows=True) as job:
        assert job.ask("What?").value == [(1, 7, "a mug")]


def test_a_quoted_column_that_does_not_exist_is_an_error(shop):
    task = QueryTask(database=shop)
    assert task.run('SELECT min("age") FROM "customers"').error == "no such column: age"
    for test in ('= "Oslo"', 'LIKE "Oslo"', 'IN ("Oslo", "Rome")', "IN ('Oslo', '\"x\"')"):
        assert task.run(f'SELECT "name" FROM customers WHERE city {test}').value == IN_OSLO


@pytest.mark.parametrize("column", ['"first name"', '"e-mail"', "/* it's */ \"surname\", 'x'"])
def test_no_missing_column_is_taken_for_a_text(shop, column):
    outcome = QueryTask(database=shop).run(f"SELECT {column} FROM customers")
    assert "no such column" in outcome.error


def test_the_tables_are_shown_with_their_keys_and_odd_names(shop):
    change(shop, 'CREATE TABLE "order" ("a ""b", "c"); CREATE VIEW lost AS SELECT * FROM gone')
    tables = QueryTask(database=shop).background(is_local=True)
    assert "customer_id INTEGER REFERENCES customers, " in tables
    assert tables.endswith('\n"order"("a ""b", c)')


def test_only_a_local_model_sees_data_unless_the_user_asks(shop):
    leak = "SELECT json_extract('{}', name) FROM customers"
    prompt = ask(shop, leak, OSLO, OSLO, paths=1)[0].prompt
    assert "price_cents" in prompt
    assert "The error" in prompt
    assert "Ada" not in prompt
    assert "'Ada'" in ask(shop, OSLO, paths=1, sample_rows=True)[0].prompt


@pytest.mark.parametrize("sample_rows", [None, False])
def test_a_local_models_reply_is_begun_for_it(shop, monkeypatch, sample_rows):
    script = ScriptedModel(OSLO)
    monkeypatch.setattr(LocalModel, "sample", lambda _, request: script.sample(request))
    with analyst(shop, LocalModel(lazy=True), paths=1, sample_rows=sample_rows) as job:
        assert job.ask("Who?").value == IN_OSLO
    (request,) = script.requests
    assert (request.opening(), request.stop) == ("```sql\n", "```")
    assert ("'Ada'" in request.prompt.system) == (sample_rows is None)


def test_one_path_will_do_for_a_query_like_an_example(shop):
    with analyst(shop, by_city) as job:
        first, second = job.ask("Who lives in Oslo?"), job.ask("Who lives in Paris?")
        assert (len(first.paths), len(second.paths), second.value) == (3, 1, IN_PARIS)
        assert [example.answer for example in second.demonstrations] == [OSLO]
        assert len(job.pool) == 1  # no other path has agreed with the second
        assert len(job.ask("Who lives in Rome?").paths) == 5
        assert len(job.using(min_confidence=0.5).ask("Who lives in Lima?").paths) == 3


@pytest.mark.parametrize("method", ["auto", "rose", "nearest"])
def test_a_query_that_no_path_agreed_with_is_no_example(shop, method):
    assert ask(shop, OSLO, PARIS, paths=2, method=method)[1] == 0
    assert ask(shop, OSLO, ALSO_OSLO, paths=2, method=method)[1] == 1


def test_no_result_is_stored(shop):
    with analyst(shop, by_city, pool="p.rose") as job:
        job.feedback(job.ask("Who lives in Oslo?"), correct=True)
    assert b"Chen" not in Path("p.rose").read_bytes()


def test_a_correction_is_run_first_and_again_each_time(shop):
    with analyst(shop, saying(PARIS), pool="p.rose") as job:
        result = job.ask("Who lives in Oslo?")
        with pytest.raises(ValueError, match="no such column: surname"):
            job.feedback(result, BROKEN)
    with rose.Pool("p.rose") as pool:
        pool.feedback("Who lives in Oslo?", f"```sql\n{OSLO}\n```")
        pool.export_jsonl("rows.jsonl")
    with rose.Pool("copy.rose") as pool:
        pool.import_jsonl("rows.jsonl")
    change(shop, "DELETE FROM customers WHERE name = 'Ada'")
    with analyst(shop, ScriptedModel(), pool="copy.rose") as job:
        result = job.ask("Who lives in Oslo?")
    assert (result.answer, result.value, result.source) == (OSLO, [("Chen",)], "memory")


def test_rows_that_were_marked_wrong_do_not_come_back(shop):
    with analyst(shop, ScriptedModel(OSLO, OSLO, ALSO_OSLO, PARIS), paths=2) as job:
        job.feedback(job.ask("Who?"), correct=False)
        assert job.ask("Who?").votes == {PARIS: 1}


def test_a_query_that_no_longer_runs_is_neither_shown_nor_recalled(shop):
    with analyst(shop, saying(mended := OSLO.replace("city", "town"))) as job:
        job.pool.seed([{"question": "Who lives in Oslo?", "answer": OSLO}])
        change(shop, "ALTER TABLE customers RENAME city TO town")
        assert job.ask("Who lives in Oslo?").answer == mended
        result = job.ask("Who else?")
    assert (result.demonstrations, "town TEXT" in result.prompt) == ((), True)


def test_bad_settings_are_refused_by_name(shop):
    Path("text").write_text("Not a database, however long this line may be.")
    for file, cause in ("missing", "unable to open"), ("text", "not a database"):
        with pytest.raises(rose.RoseError, match=cause):
            analyst(file, by_city)
    assert not Path("missing").exists()
    for other in {"execute": eval}, {"labels": ["a", "b"]}:
        with pytest.raises(ValueError, match="not both"):
            analyst(shop, by_city, **other)
    with pytest.raises(ValueError, match="sample_rows needs database"):
        rose.Rose(by_city, embedder=embed, sample_rows=True)


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://ada:hunter2@localhost/shop",
        "mysql+pymysql://ada:hunter2@localhost/shop",
        "jdbc:postgresql://localhost/shop?user=ada&password=hunter2",
        "host=localhost user=ada password = hunter2",
        "Server=localhost;Uid=ada;PWD=hunter2",
    ],
)
def test_a_servers_address_is_refused_without_its_password(shop, server, capsys, address):
    for given in address, Path(address):
        with pytest.raises(ValueError, match="give execute") as refusal:
            analyst(given, by_city)
        assert "hunter2" not in str(refusal.value)
    assert main(["ask", "Who?", "--database", address, *map(str, served_by(server))]) != 0
    said = capsys.readouterr().err
    assert "execute" in said
    assert "hunter2" not in said


def test_a_sheet_has_the_rows_in_one_column(shop):
    Path("in.csv").write_text("question\nWho lives in Oslo?\nWho lives in Rome?\n")
    with analyst(shop, by_city, pool="p.rose") as job:
        for output in ("out.csv", "out.jsonl", "out.csv"):
            rose.run(job, "in.csv", output=output)
        assert [row.answer for row in job.to_review()] != []
    rows = list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    lines = map(json.loads, Path("out.jsonl").read_text().splitlines())
    values = [json.loads(row["value"]) for row in rows]
    assert values == [line["value"] for line in lines] == [[["Ada"], ["Chen"]], []]

    rows[1]["correction"] = PARIS
    with Path("back.csv").open("w", newline="") as stream:
        writer = csv.DictWriter(stream, rows[1])
        writer.writeheader()
        writer.writerows(rows)
    assert main(["pool", "feedback", "--pool", "p.rose", "back.csv", "--accept-rest"]) == 0
    with rose.Pool("p.rose") as pool:
        assert {(row.answer, row.verified) for row in all_rows(pool)} == {
            (OSLO, True),
            (PARIS, True),
        }


def test_the_commands_take_a_database(shop, server, capsys):
    server.chat = lambda body: reply(*[{"content": OSLO}] * body.get("n", 1))
    flags = [*map(str, served_by(server)), "--pool", "p.rose"]
    assert main(["ask", "Who?", "--database", shop.name, *flags]) == 0
    assert main(["ask", "Who else?", *flags]) == 0  # the pool has recorded it
    assert capsys.readouterr().out.count(f"Answer: {OSLO}\nValue: {IN_OSLO}") == 2


def test_a_large_result_does_not_cost_the_workbook(shop):
    with analyst(shop, saying("SELECT hex(zeroblob(50000)), x'ff', 1e999")) as job:
        rose.run(job, ["What?"], output="out.xlsx")
    assert Path("out.xlsx").stat().st_size


@pytest.mark.parametrize("flag", ["--database", "--execute"])
def test_the_proxy_gives_the_query_and_its_rows_and_runs_a_correction(shop, server, flag):
    Path("mine.py").write_text(
        "import sqlite3\n"
        f"def execute(code): return sqlite3.connect({str(shop)!r}).execute(code).fetchall()"
    )
    server.chat = lambda body: reply(*[{"content": f"```sql\n{OSLO}\n```"}] * body.get("n", 1))
    flags = flag, shop if flag == "--database" else "mine:execute"
    told = [{"role": "system", "content": "Be brief."}]
    with serving(*served_by(server), *flags, "--pool", "p.rose") as process:
        answer = request(client_of(process), "Who?", told)
        assert answer.choices[0].message.content == OSLO
        assert answer.rose["value"] == [["Ada"], ["Chen"]]
        row = {name: answer.rose[name] for name in ("experience_id", "task")} | {"user": "ada"}
        for query, status in (BROKEN, 400), (PARIS, 200):
            body = json.dumps(row | {"answer": query}).encode()
            headers = {"Content-Type": "application/json"}
            assert raw(f"{process.url}/feedback", body, **headers)[0] == status
        assert request(client_of(process), "Who?", told).rose["value"] == [["Ben"], ["Emil"]]
    assert "Ada" not in json.dumps(server.bodies)


def on(shop):
    def execute(code):
        with closing(sqlite3.connect(shop)) as connection:
            return connection.execute(code).fetchall()

    return execute


@pytest.mark.parametrize("setting", ["database", "execute"])
def test_an_evaluation_grades_by_result(shop, setting):
    golds = [{"question": f"Who lives in {city}?", "gold": ALSO_OSLO} for city in ("Oslo", "Lima")]
    task = {setting: shop if setting == "database" else on(shop)}
    rows = rose.evaluate(golds, model=by_city, embedder=alike, method="auto", **task)
    assert [row["accuracy"] for row in rows] == [0.5, 0.5]


def test_a_run_is_not_resumed_without_its_function(shop):
    with rose.Rose(by_city, embedder=alike, execute=on(shop)) as job:
        rose.run(job, ["Who lives in Oslo?"], output="out.csv")
    with rose.Rose(by_city, embedder=alike) as job, pytest.raises(rose.RoseError, match="execute"):
        rose.run(job, ["Who lives in Oslo?", "Who lives in Lima?"], output="out.csv")


def test_the_users_function_may_be_async_and_runs_each_code_once():
    ran = []

    async def execute(code):
        ran.append(code)
        return json.loads(code)

    async def work():
        model = saying("[2, 1]", "[1, 2]", "[1,2]", "[1, 2]", "[")
        async with rose.Rose(model, embedder=embed, execute=execute) as job:
            return await job.aask("Sort 2 and 1.")

    result = asyncio.run(work())
    assert (result.value, result.votes) == ([1, 2], {"[1, 2]": 3, "[2, 1]": 1})
    assert len(ran) == len(set(ran))


def test_a_pool_alone_cannot_run_a_correction(shop, capsys):
    with rose.Rose(by_city, embedder=embed, execute=on(shop), pool="p.rose") as job:
        job.ask("Who lives in Oslo?")
    with rose.Pool("p.rose") as pool:
        with pytest.raises(ValueError, match="give execute"):
            pool.feedback("Who lives in Oslo?", PARIS)
        assert pool.feedback("Who lives in Oslo?", correct=True).verified
    assert main(["ask", "Who?", "--pool", "p.rose"]) != 0
    assert "give --execute" in capsys.readouterr().err


def test_queries_run_on_postgresql(database):
    with psycopg.connect(database) as connection:
        connection.execute(SHOP)

    def execute(query):
        with psycopg.connect(database) as connection:
            connection.read_only = True
            return connection.execute(query, prepare=True).fetchall()

    paths = "DELETE FROM orders RETURNING 1", "COMMIT; DELETE FROM orders", BROKEN, OSLO, ALSO_OSLO
    with rose.Rose(saying(*paths), embedder=embed, execute=execute) as job:
        result = job.ask("Who lives in Oslo?")
    assert (result.value, result.votes) == (IN_OSLO, {OSLO: 2})
    assert execute("SELECT count(*) FROM orders") == [(6,)]


def test_the_users_function_may_give_a_dataframe(shop):
    def execute(query):
        with closing(sqlite3.connect(shop)) as connection:
            return pd.read_sql(query, connection)

    model = saying("SELECT 2", "SELECT 1 AS a", "SELECT 1 WHERE 0", "SELECT 1 AS b", "SELECT 1")
    with rose.Rose(model, embedder=embed, execute=execute) as job:
        result = job.ask("What is one?")
    assert (result.answer, result.confidence) == ("SELECT 1 AS a", 0.6)
    assert result.value.to_dict("list") == {"a": [1]}


def as_sqlite_rows(cursor):
    cursor.row_factory = sqlite3.Row
    return cursor.fetchall()


def as_frame(cursor):
    return pd.DataFrame(cursor.fetchall(), columns=[own[0] for own in cursor.description])


def as_series(cursor):
    frame = as_frame(cursor)
    return frame.set_index(frame.columns[0]).iloc[:, 0]


@pytest.mark.parametrize(
    "fetch",
    [
        lambda cursor: cursor,
        lambda cursor: (list(row) for row in cursor),
        lambda cursor: np.array(cursor.fetchall(), object),
        lambda cursor: pa.Table.from_pandas(as_frame(cursor)),
        set,
        as_sqlite_rows,
        as_frame,
        as_series,
    ],
)
def test_any_librarys_rows_are_compared_and_written_whole(shop, fetch):
    change(shop, "CREATE TABLE t(id, share)")
    rows = [[2**60 + n, n + 0.5] for n in range(100)]  # more than a DataFrame would print
    change(shop, "".join(f"INSERT INTO t VALUES ({id}, {share});" for id, share in rows))
    every, nothing = "SELECT * FROM t", "SELECT * FROM t WHERE 0"
    backwards = "SELECT id AS a, share AS b FROM t ORDER BY id DESC"
    model = saying(nothing, "SELECT id + 1 AS id, share FROM t", every, nothing, backwards)
    with (
        closing(sqlite3.connect(shop, check_same_thread=False)) as connection,
        rose.Rose(model, embedder=embed, execute=lambda sql: fetch(connection.execute(sql))) as job,
    ):
        (row,) = rose.run(job, ["What is there?"], output="out.jsonl")
    assert (row["answer"], row["confidence"]) == (every, 0.4)
    assert sorted(json.loads(Path("out.jsonl").read_text())["value"]) == rows


def test_whole_decimals_are_compared_exactly():
    model = saying(f"{10**20 + 1}", f"{10**20 + 2}", f"{10**20 + 2}.0")
    with rose.Rose(model, embedder=embed, execute=Decimal, paths=3) as job:
        assert job.ask("How many?").value == 10**20 + 2

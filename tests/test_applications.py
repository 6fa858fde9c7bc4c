"""rose inside an application: its clients, its event loop, its DataFrames and its callers."""

import asyncio
import contextvars
import traceback

import openai
import pandas
import pytest

from rose import OpenAIEmbedder, OpenAIModel, Pool, Rose, RoseError, run
from support.command import rose
from support.mock_server import refusal
from support.scripted import add_up, all_rows, embed, saying
from support.topics import LABELS, by_topic, labelled, mistaken

KEY = "sk-of-the-application"
HELLO = {"model": "m", "messages": [{"role": "user", "content": "1?"}]}


def test_a_configured_client_is_used_as_it_is_and_left_open(server):
    with openai.OpenAI(base_url=server.url, api_key=KEY) as client:
        model = OpenAIModel("m", client=client.with_options(default_query={"team": "a"}))
        embedder = OpenAIEmbedder("e", client=client)
        assert Rose(model, embedder=embedder).ask("1 + 2?").answer == "3"
        model.close()
        assert client.chat.completions.create(**HELLO).choices
    assert set(server.keys) == {f"Bearer {KEY}"}
    assert server.paths[0] == "/v1/chat/completions?team=a"


def test_an_azure_client_keeps_its_deployment_and_its_token(server):
    azure = {"azure_endpoint": server.url, "api_version": "1", "azure_ad_token_provider": KEY.strip}
    with openai.AzureOpenAI(**azure) as client:
        assert Rose(OpenAIModel("m", client=client), embedder=embed).ask("1 + 2?").answer == "3"
    assert server.paths[0] == "/v1/openai/deployments/m/chat/completions?api-version=1"
    assert server.keys[0] == f"Bearer {KEY}"


@pytest.mark.parametrize("key", [KEY, KEY.strip])
def test_a_clients_key_reaches_no_error(server, key):
    server.chat = lambda body: refusal(401, f"Wrong key: {KEY}")
    with openai.OpenAI(base_url=server.url, api_key=key) as client:
        job = Rose(OpenAIModel("m", client=client), embedder=embed)
        with pytest.raises(RoseError, match=r"Wrong key: \*\*\*") as raised:
            job.ask("1 + 2?")
    assert KEY not in "".join(traceback.format_exception(raised.value))


def test_nor_does_a_token_that_a_provider_gave(server):
    token = "eyJhbGci.eyJzdWIi.c2ln"
    server.chat = lambda body: refusal(401, f"Expired: {token}")
    azure = {"azure_endpoint": server.url, "api_version": "1"}
    with openai.AzureOpenAI(**azure, azure_ad_token_provider=token.strip) as client:
        job = Rose(OpenAIModel("m", client=client), embedder=embed)
        with pytest.raises(RoseError, match=r"Expired: \*\*\*$"):
            job.ask("1 + 2?")


def test_a_bad_client_is_named(server):
    with pytest.raises(ValueError, match=r"must be an openai\.OpenAI"):
        OpenAIModel("m", client=server.url)
    with openai.OpenAI(api_key=KEY) as client, pytest.raises(ValueError, match="give neither"):
        OpenAIModel("m", server.url, client=client)


def test_an_async_client_serves_both_the_application_and_rose(server):
    client = openai.AsyncOpenAI(base_url=server.url, api_key=KEY)
    job = Rose(OpenAIModel("m", client=client), embedder=OpenAIEmbedder("e", client=client))
    assert job.ask("1 + 1?").answer == "2"

    async def application():
        async with client, job:
            await client.chat.completions.create(**HELLO)
            results = await asyncio.gather(*(job.aask(f"{n} + 2?") for n in range(3)))
            await job.afeedback("A new question?", 7)
            await client.chat.completions.create(**HELLO)
        return [result.answer for result in results]

    assert asyncio.run(asyncio.wait_for(application(), 30)) == ["2", "3", "4"]
    with pytest.raises(RoseError, match="closed"):
        job.ask("1 + 1?")


def test_an_async_function_runs_on_the_callers_loop_with_its_context():
    request, seen = contextvars.ContextVar("request"), []

    async def application():
        all_began = asyncio.Event()

        async def model(prompt):
            seen.append((asyncio.get_running_loop(), request.get()))
            if len(seen) == 3:
                all_began.set()
            await all_began.wait()
            return add_up(prompt)

        request.set("r1")
        async with Rose(model, embedder=embed) as job:
            result = await job.aask("1 + 2?")
            assert (await job.afeedback(result, correct=True)).answer == "3"
        assert seen == [(asyncio.get_running_loop(), "r1")] * 3

    asyncio.run(asyncio.wait_for(application(), 30))


def test_an_async_function_serves_ask_too_and_its_errors_pass():
    async def model(prompt):
        return {"a": 0.8, "b": 0.2} if "Q: fine" in prompt else 1 / 0

    job = Rose(model, embedder=embed, labels=["a", "b"])
    assert job.ask("fine").answer == "a"
    with pytest.raises(ZeroDivisionError):
        job.ask("broken")


def test_cancelling_a_question_cancels_its_async_calls():
    async def application():
        began, cancelled = asyncio.Event(), asyncio.Event()

        async def model(prompt):
            began.set()
            try:
                await asyncio.sleep(60)
            finally:
                cancelled.set()

        async with Rose(model, embedder=embed) as job:
            asking = asyncio.create_task(job.aask("1 + 2?"))
            await began.wait()
            asking.cancel()
            await cancelled.wait()
            return all_rows(job.pool)

    assert asyncio.run(asyncio.wait_for(application(), 30)) == []


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
def test_ask_inside_an_async_model_is_an_error_and_no_deadlock():
    async def inner(prompt):
        return add_up(prompt)

    async def outer(prompt):
        return Rose(inner, embedder=embed, paths=1).ask("1?").answer

    with pytest.raises(RoseError, match="use aask"):
        Rose(outer, embedder=embed, paths=1).ask("2?")


def test_a_dataframe_seeds_a_pool():
    job = Rose(saying("a"), embedder=embed, labels=["a", "b"])
    frame = pandas.DataFrame({"id": [1, 2], "message": ["One", "Two"], "label": ["a", "b"]})
    assert job.pool.seed(frame) == 2
    renamed = frame.rename(columns={"message": "words"}).assign(words=["Three", "Four"])
    with pytest.raises(RoseError, match="use question_column="):
        job.pool.seed(renamed)
    assert job.pool.seed(renamed, question_column="words") == 2
    assert [job.ask(text).answer for text in ("Two", "Four")] == ["b", "b"]
    with pytest.raises(RoseError, match="row 2: it has no answer"):
        job.pool.seed(frame.assign(label=["a", None]))
    with pytest.raises(RoseError, match="no column `user`"):
        job.pool.seed(frame.assign(user="ada"))
    with Pool(None, embedder=embed) as pool:
        pool.seed(pandas.DataFrame([{"question": "1 + 1?", "rationale": "Add.", "answer": 2}]))
        assert (pool.get("1 + 1?").answer, pool.get("1 + 1?").rationale) == ("2", "Add.")


def test_an_error_names_the_keyword_in_python_and_the_flag_in_a_command(tmp_path):
    (file := tmp_path / "rows.csv").write_text("words,more\nOne,Two\n")
    with pytest.raises(RoseError, match=r'question_column=.*no_header=True.*format="text"'):
        run(Rose(add_up, embedder=embed), file, progress=False)
    assert "--question-column, or say --no-header" in rose("run", file).stderr


def corrected_by_the_operator(for_all, **settings):
    job = Rose(mistaken, embedder=by_topic, labels=LABELS, **settings)
    for row in labelled(30):
        result = job.ask(f"{row['question']} secret", user="ada")
        job.feedback(result, row["answer"], for_all=for_all)
    return job


@pytest.mark.parametrize("for_all", [False, True])
def test_a_correction_for_all_helps_others_and_shows_them_no_text(location, for_all):
    with corrected_by_the_operator(for_all, pool=location) as job:
        for user in ("bo", "", None):
            result = job.ask("about refund 100", user=user)
            assert (result.answer == "refund", "secret" in result.prompt) == (for_all, False)
        assert job.ask("about refund 100", user="ada").answer == "refund"
        assert job.pool.erase("ada") == 31
        assert job.ask("about refund 100", user="cy").answer != "refund"


def test_a_correction_for_all_lasts_until_its_answer_changes():
    job = corrected_by_the_operator(True, max_size=30)
    job.ask("about refund 100", user="bo")
    assert sum(row.verified for row in all_rows(job.pool)) == 30
    text = "about refund 0 secret"
    assert job.feedback(text, correct=True, user="ada").held == "review"
    assert job.feedback(text, "top up", user="ada").held is None


def test_the_command_corrects_for_all(tmp_path):
    with Rose(mistaken, embedder=by_topic, labels=LABELS, pool=tmp_path / "p.rose") as job:
        job.ask("Mine", user="ada")
        flags = ["--pool", tmp_path / "p.rose", "--user", "ada", "--for-all"]
        assert rose("pool", "correct", "Mine", "top up", *flags).returncode == 0
        row = job.pool.get("Mine", user="ada")
    assert (row.answer, row.verified, row.held) == ("top up", True, "review")


def test_a_worked_answer_cannot_be_corrected_for_all():
    job = Rose(add_up, embedder=embed)
    with pytest.raises(ValueError, match=r"pool\.seed"):
        job.feedback(job.ask("1 + 2?", user="ada"), 4, for_all=True)

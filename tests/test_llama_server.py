"""`OpenAIModel` and `OpenAIEmbedder` against a real llama-server with real weights."""

import asyncio
import json
import os
import time
from typing import Literal

import dspy
import openai
import pydantic
import pytest

from rose import OpenAIEmbedder, OpenAIModel, Rose, RoseError
from rose._models.local.files import find_gguf
from rose.integrations.dspy import RoseModule
from support.client import ask, client_of, raw
from support.command import launched, records, serving
from support.real import EMBEDDER, LLAMA_SERVER, llama_server, small_model
from support.scripted import embed, paper, saying
from support.tiny_models import tiny_gguf

pytestmark = [
    pytest.mark.real,
    pytest.mark.skipif(not (LLAMA_SERVER or os.getenv("CI")), reason="llama-server is missing"),
]
KEY = "a-key-for-this-test"


@pytest.fixture(scope="module")
def url():
    """Four slots of 512 tokens, so that it refuses `n` above four, and long prompts."""
    flags = ["-np", 4, "-c", 2048, "--no-kv-unified", "--api-key", KEY]
    with llama_server(find_gguf(small_model(), None), *flags) as address:
        yield address


@pytest.fixture
def model(url):
    return OpenAIModel("small", url, api_key=KEY)


@pytest.mark.parametrize("seed", [None, 1])
def test_more_paths_than_slots_all_arrive_and_differ(model, seed):
    with paper(model, embedder=embed, paths=10, max_tokens=24, seed=seed) as reasoner:
        result = reasoner.ask("Tell a story about 3 foxes.", answer_type="number")
    assert len(result.paths) == len(set(result.paths)) == 10
    assert not result.usage.estimated
    assert result.usage.completion_tokens > 100


def test_a_label_takes_one_call_and_has_the_servers_probabilities(model):
    with Rose(model, embedder=embed, labels=["lost card", "lost phone", "refund"]) as job:
        result = job.ask("My card was stolen")
    given = result.evidence.probabilities
    assert (len(result.paths), sum(given.values())) == (1, pytest.approx(1, abs=1e-3))
    assert 0 < given[result.model_answer] < 1


@pytest.mark.filterwarnings("error:the server refuses")
def test_tags_are_held_to_an_array_of_the_labels(model):
    with Rose(model, embedder=embed, labels=["card", "pin", "refund"], multi_label=True) as job:
        result = job.ask("My card was stolen")
    (reply,) = result.paths
    assert set(json.loads(reply)["labels"]) == set(result.labels) <= result.probabilities.keys()


@pytest.mark.filterwarnings("error:the server refuses")
@pytest.mark.parametrize("kind", [openai.OpenAI, openai.AsyncOpenAI])
def test_a_pydantic_model_is_enforced_through_the_applications_client(url, kind):
    class Ticket(pydantic.BaseModel):
        team: Literal["cards", "loans"]
        stars: int = pydantic.Field(ge=1, le=5)
        urgent: bool = False

    model = OpenAIModel("small", client=kind(base_url=url, api_key=KEY))
    with Rose(model, embedder=embed, schema=Ticket, paths=3, seed=0, max_tokens=80) as job:
        result = asyncio.run(job.aask("My card is gone"))
    assert (result.unreadable, [*result.field_confidence]) == (0, ["stars", "team", "urgent"])


def test_rose_serve_stands_in_front_of_it(url, server):
    flags = ["--base-url", url, "--model", "small", "--paths", 3, "--temperature", 0.6, "--seed", 1]
    flags += ["--embedder", "api:mock", "--embedder-base-url", server.url, "--max-tokens", 32]
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "2 + 3?"}]
    with serving(*flags, "--chat-turns", env=os.environ | {"OPENAI_API_KEY": KEY}) as process:
        client = openai.OpenAI(base_url=process.url, api_key="none")
        *chunks, last = client.chat.completions.create(
            model="any", messages=messages, stream=True, stream_options={"include_usage": True}
        )
    evidence = chunks[-1].rose
    text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    # The vote stops after two paths if they agree, or if both are prose and so give no answer.
    assert sum(evidence["votes"].values()) + evidence["unreadable"] in (2, 3)
    assert text
    assert evidence["answer"] in text if evidence["votes"] else evidence["answer"] is None
    assert last.usage.completion_tokens > 3
    assert not evidence["usage_estimated"]


@pytest.mark.filterwarnings("ignore:every path was cut off")
def test_the_dspy_module_samples_from_it(url):
    with dspy.context(lm=dspy.LM("openai/small", "chat", api_base=url, api_key=KEY)):
        module = RoseModule(embedder=embed, paths=3, max_tokens=12, seed=1)
        result = module(question="Tell a story about 3 foxes.").result
    assert len(set(result.paths)) == 3
    assert (result.cut_off, result.usage.completion_tokens) == (3, 36)


def test_an_overflow_drops_demonstrations(model, tmp_path):
    wordy = saying("We count them all again. " * 25 + "The answer is 2.")
    with paper(wordy, embedder=embed, pool=tmp_path / "p") as reasoner:
        list(reasoner.stream(f"What is {n} + 1?" for n in range(5)))
    with paper(model, embedder=embed, pool=tmp_path / "p", paths=2, max_tokens=8) as reasoner:
        result = reasoner.ask("What is 2 + 2?")
        assert (len(result.demonstrations), result.dropped) == (2, 3)
        with pytest.raises(RoseError, match="too long"):
            reasoner.ask("Why? " * 600)
        time.sleep(3)  # an overflow with `n` above 1 brings an idle server down within this time
        assert reasoner.ask("What is 3 + 3?").paths


def test_a_wrong_key_is_named_but_not_shown(url):
    with paper(OpenAIModel("small", url, api_key="a-wrong-key"), embedder=embed) as reasoner:
        with pytest.raises(RoseError, match="401") as raised:
            reasoner.ask("1 + 1?")
        assert "a-wrong-key" not in str(raised.value)


def test_a_whole_run_with_embeddings_from_a_server(url, tmp_path):
    with llama_server(
        find_gguf(small_model(), None), "--embeddings", "--pooling", "mean"
    ) as embeddings:
        flags = ["--base-url", url, "--model", "small", "--chat-turns", "--pool", tmp_path / "p"]
        flags += ["--embedder", "api:small", "--embedder-base-url", embeddings]
        flags += ["--paths", 6, "--max-tokens", 100, "--temperature", 0.5, "--seed", 1]
        flags += ["--method", "rose"]  # so small a model seldom gives `auto` a clear vote
        questions = "What is 2 + 3?\nWhat is 4 + 4?\nWhat is 1 + 6?\n"
        environment = {**os.environ, "OPENAI_API_KEY": KEY}
        finished = launched("run", "-", *flags, input=questions, env=environment)
        assert finished.returncode == 0, finished.stderr
        with paper(str, embedder=OpenAIEmbedder("small", embeddings), pool=tmp_path / "p") as r:
            assert len(r.pool) >= 2
    answers = records(finished.stdout)
    assert [record["question"] for record in answers] == questions.splitlines()
    assert answers[-1]["demonstrations"]


def test_an_application_behind_rose_serve(url):
    class Ticket(pydantic.BaseModel):
        team: Literal["cards", "loans"]

    flags = ["--base-url", url, "--model", "small", "--embedder", EMBEDDER, "--paths", 3]
    with serving(*flags, "--max-tokens", 24, env=os.environ | {"OPENAI_API_KEY": KEY}) as process:
        client, asked = client_of(process), {"role": "user", "content": "My card is gone"}
        parsed = client.chat.completions.parse(model="x", messages=[asked], response_format=Ticket)
        assert parsed.choices[0].message.parsed.team in ("cards", "loans")
        labels = {"rose": {"labels": ["lost card", "退款"]}}
        turns = [asked, {"role": "assistant", "content": "lost card"}]
        stream = ask(client, "It was stolen", before=turns, stream=True, extra_body=labels)
        assert "".join(c.choices[0].delta.content or "" for c in stream) in ("lost card", "退款")
        tool = {"type": "function", "function": {"name": "block", "parameters": {"type": "object"}}}
        passed = ask(client, "Block it", tools=[tool])
        assert (passed.rose["passed_through"], passed.usage.completion_tokens <= 24) == (True, True)
        assert raw(process.url.replace("/v1", "/ready"))[0] == 200


def test_a_text_above_the_servers_batch_is_embedded_in_parts(tmp_path):
    flags = ["--embeddings", "--pooling", "mean", "-t", 1]
    with llama_server(tiny_gguf(tmp_path, "llama"), *flags) as address:
        texts = ["A short one", "My order has not come and I wonder why. " * 60]
        short, long = OpenAIEmbedder("e", address, max_retries=0).vectors(texts)
    assert short.shape == long.shape == (64,)

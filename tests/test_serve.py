"""`rose serve`, through the official client."""

import json
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from rose import Pool
from support.client import KEY, ask, client_of, hold, raw
from support.command import error_of, rose, served_by, serving, wait_for
from support.mock_server import MockServer, honest, refusal, reply


@pytest.fixture(scope="module")
def running():
    with MockServer() as server, serving(*served_by(server), "--max-retries", 0) as process:
        yield server, process


@pytest.fixture
def upstream(running):
    running[0].chat, running[0].bodies = honest, []
    return running[0]


@pytest.fixture
def client(running, upstream):
    return client_of(running[1])


def test_a_reply_has_the_vote_the_true_usage_and_the_earlier_answers_behind_it(client):
    first, second = (
        ask(client, "What is 10 + 3?"),
        ask(client, [{"type": "text", "text": "7 + 1?"}]),
    )
    assert second.choices[0].message.content.endswith("The answer is 8.")
    assert (second.rose["answer"], second.rose["confidence"]) == ("8", 1)
    assert (second.model, second.rose["votes"]) == ("mock", {"8": 5})
    assert (second.usage.completion_tokens, second.usage.total_tokens) == (50, 150)
    assert first.rose["experience_id"] in second.rose["demonstrations"]
    assert [model.id for model in client.models.list()] == [client.models.retrieve("mock").id]


def test_callers_are_kept_apart_and_one_with_no_name_leaves_nothing(server, tmp_path):
    with serving(*served_by(server), "--pool", tmp_path / "p") as process:
        client = client_of(process)
        assert "kept apart" in process.said
        ask(client, "My card 4111 is late", user="jo")
        ask(client, "My card 4222 is late", user=openai.omit)
        ask(client, "My card 4333 is late", user="jo", safety_identifier="sam")
        for user, seen in [
            ("jo", {"4111"}),
            ("sam", {"4333"}),
            ("al", set()),
            (openai.omit, set()),
        ]:
            ask(client, user=user)
            assert set(re.findall(r"card (\d+)", str(server.bodies[-1]))) == seen
        with pytest.raises(openai.BadRequestError, match="user"):
            ask(client, user="x" * 600)
    assert not any(b"4222" in file.read_bytes() for file in tmp_path.iterdir())
    assert "Erased 2" in rose("pool", "erase", "--user", "jo", "--pool", tmp_path / "p").stderr
    assert not any(b"card 4111" in file.read_bytes() for file in tmp_path.iterdir())


def test_a_team_may_share_and_that_opens_nothing_to_a_later_server(server, tmp_path):
    for flags, count in [(["--share"], 2), ([], 0)]:
        with serving(*served_by(server), "--pool", tmp_path / "p", *flags) as process:
            assert ("All callers share" in process.said) == bool(flags)
            ask(client_of(process), "1?", user="jo")
            ask(client_of(process), "2?", user=openai.omit)
            assert len(ask(client_of(process), user="al").rose["demonstrations"]) == count


def test_a_stream_adds_up_to_the_same_reply(client):
    *chunks, last = ask(client, stream=True, seed=3, stream_options={"include_usage": True})
    text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    assert text == ask(client, seed=3).choices[0].message.content
    assert (chunks[-1].choices[0].finish_reason, chunks[-1].rose["answer"]) == ("stop", "5")
    assert (last.choices, last.usage.total_tokens) == ([], 150)


def test_fields_are_honoured_or_named(client, upstream):
    system = {"role": "system", "content": "Be brief."}
    answer = ask(client, before=[system], max_tokens=40, stop=["We add"], temperature=0, n=1)
    (sent,) = upstream.bodies
    assert (sent["messages"][0], sent["max_tokens"], sent["temperature"]) == (system, 40, 1)
    assert answer.choices[0].message.content == "Path 0. "
    assert answer.rose["ignored"] == ["temperature"]
    assert ask(client, extra_body={"rose": {"choices": ["4", "5"]}}).rose["answer_type"] == "choice"


@pytest.mark.filterwarnings("ignore")
def test_paths_that_are_all_cut_off_finish_with_length(client, upstream):
    upstream.chat = lambda body: reply(*[{"content": "So we"}] * body["n"], finish_reason="length")
    answer = ask(client)
    assert (answer.choices[0].finish_reason, answer.rose["answer"]) == ("length", None)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"response_format": {"type": "yaml"}}, "response_format"),
        ({"n": 2}, "honour n"),
        ({"before": [{"role": "narrator", "content": "Hi"}], "stream": True}, "role"),
        ({"extra_body": {"rose": {"answer_type": "label"}}}, "answer_type must be"),
        ({"question": " "}, "empty"),
        ({"question": "x" * 20_001}, "too long"),
        ({"max_tokens": 0}, "max_tokens"),
    ],
)
def test_what_cannot_be_honoured_is_refused(client, upstream, fields, cause):
    with pytest.raises(openai.BadRequestError, match=cause) as raised:
        ask(client, **fields)
    assert (raised.value.type, upstream.bodies) == ("invalid_request_error", [])


@pytest.mark.parametrize(
    ("path", "data", "headers", "status"),
    [
        ("/chat/completions", b"{", {}, 400),
        ("/chat/completions", b"[" * 100_000, {}, 400),
        ("/chat/completions", b'{"messages": [{"role": "user", "content": "\\ud800"}]}', {}, 400),
        ("/chat/completions", b" " * (2**20 + 1), {"Connection": "keep-alive"}, 413),
        ("/chat/completions", [b" " * 2**19] * 2 + [b" "], {}, 413),
        ("/chat/completions", b"{}", {"Origin": "https://page.example"}, 403),
        ("/models", None, {"Host": "page.example"}, 403),
        ("/chat/completions", None, {}, 405),
        ("/embeddings", b"{}", {}, 404),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_have_openais_shape(running, path, data, headers, status):
    found, body = raw(running[1].url + path, data, **headers)
    assert (found, body["error"].keys()) == (status, {"message", "type", "param", "code"})


@pytest.mark.parametrize(
    ("fault", "status", "code"),
    [
        (refusal(401, "the cause"), 401, "upstream_key_refused"),
        (refusal(429, "the cause"), 429, "rate_limit_exceeded"),
        (refusal(400, "the cause", code="content_filter"), 400, "content_filter"),
        (refusal(400, "the cause", code="context_length_exceeded"), 400, "context_length_exceeded"),
        (refusal(500, "the cause"), 502, "model_failed"),
    ],
)
def test_an_upstreams_refusal_keeps_its_meaning(client, upstream, fault, status, code):
    upstream.chat = lambda _: fault
    with pytest.raises(openai.APIStatusError, match="the cause") as raised:
        ask(client)
    assert (raised.value.status_code, raised.value.code) == (status, code)
    with pytest.raises(openai.APIError, match="the cause") as raised:
        list(ask(client, stream=True))
    assert raised.value.code == code


def test_a_key_guards_all_but_the_health_route_and_is_never_repeated(server):
    with serving(*served_by(server), env=os.environ | {"ROSE_API_KEY": KEY}) as process:
        for call in (ask, lambda client: client.models.list()):
            with pytest.raises(openai.AuthenticationError) as raised:
                call(client_of(process, f"{KEY}2"))
            assert KEY not in str(raised.value)
        assert ask(client_of(process)).rose["answer"] == "5"
        assert raw(process.url.replace("/v1", "/health")) == (200, {"status": "ok"})
        process.terminate()
        assert KEY not in process.stderr.read() + str(server.keys)


def test_another_address_needs_a_key(server):
    assert "needs an API key" in error_of(rose("serve", "--host", "0.0.0.0", *served_by(server)))


def test_a_port_in_use_is_named(server):
    assert "in use" in error_of(rose("serve", "--port", server.server_port, *served_by(server)))


def test_a_full_queue_is_a_429_and_sigterm_finishes_what_was_accepted(server, tmp_path):
    gate, flags = hold(server), ["--jobs", 1, "--max-queue", 1, "--pool", tmp_path / "p"]
    with serving(*served_by(server), *flags) as process, ThreadPoolExecutor() as threads:
        calls = [threads.submit(ask, client_of(process), f"{n} + 1?") for n in range(3)]
        wait_for(lambda: any(call.done() for call in calls))
        (refused,) = [call for call in calls if call.done()]
        assert isinstance(refused.exception(), openai.RateLimitError)
        process.send_signal(signal.SIGTERM)
        wait_for(lambda: not is_listening(process))
        gate.set()
        answers = {call.result().rose["answer"] for call in calls if call is not refused}
        assert process.wait(60) == 0
        assert all(json.loads(line)["status"] in (200, 429) for line in process.stderr)
    with Pool(tmp_path / "p") as pool:
        assert {experience.answer for experience in pool} == answers
    assert len(answers) == 2


def is_listening(process):
    try:
        return bool(raw(f"{process.url}/models"))
    except OSError:
        return False


def test_a_client_that_hangs_up_frees_its_place_and_stores_nothing(server):
    gate = hold(server)
    with serving(*served_by(server), "--jobs", 1) as process:
        with pytest.raises(openai.APITimeoutError):
            ask(client_of(process), "1 + 1?", timeout=2)
        server.chat = honest
        assert ask(client_of(process), timeout=30).rose["demonstrations"] == []
        gate.set()


def test_64_clients_lose_no_experience(server, tmp_path):
    with serving(*served_by(server), "--pool", tmp_path / "p") as process:
        client = client_of(process)
        with ThreadPoolExecutor(64) as threads:
            answers = list(threads.map(lambda n: ask(client, f"{n} + 1?"), range(256)))
    assert [answer.rose["answer"] for answer in answers] == [str(n + 1) for n in range(256)]
    with Pool(tmp_path / "p") as pool:
        assert len(pool) == 256

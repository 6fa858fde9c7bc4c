"""Short replies, thinking and prompt caches, as providers are reported to treat them."""

import pytest

from rose import OpenAIModel, RoseError, Sampling
from rose._errors import QuestionError
from rose._models.base import Usage
from rose._prices import Prices
from support.mock_server import honest, refusal, reply
from support.scripted import embed, paper

NO_ROOM = refusal(400, "Could not finish the message because max_tokens was reached.")
INSTRUCTIONS = "Add the numbers."


def served(server, name="mock", **settings):
    model = OpenAIModel(name, server.url, max_retries=0)
    return paper(model, embedder=embed, **{"paths": 2} | settings)


def with_usage(answer, **usage):
    status, content = answer
    return status, content | {"usage": {"completion_tokens": 10} | usage}


def limit_of(body):
    return body.get("max_tokens") or body["max_completion_tokens"]


@pytest.mark.parametrize("read", [510, 1020, 2050])
@pytest.mark.parametrize("fault", [NO_ROOM, refusal(503, "Busy"), refusal(403, "No"), (200, b"?")])
def test_a_test_for_a_cut_prompt_that_fails_costs_no_answer(server, read, fault):
    server.chat = lambda body: (
        fault if limit_of(body) < 100 else with_usage(honest(body), prompt_tokens=read)
    )
    assert served(server).ask("2 + 3?").votes == {"5": 2}


def test_a_cut_prompt_is_noticed_where_a_reply_needs_some_tokens(server):
    server.chat = lambda body: (
        NO_ROOM if limit_of(body) < 16 else with_usage(honest(body), prompt_tokens=512)
    )
    with pytest.raises(RoseError, match="only 512 tokens"):
        served(server).ask("2 + 3?")


def test_openai_is_not_tested_for_a_cut_prompt(server):
    server.chat = lambda body: with_usage(honest(body), prompt_tokens=512)
    model = OpenAIModel("mock", server.url)
    model.client.is_openai = True
    assert paper(model, embedder=embed, paths=2).ask("2 + 3?").answer == "5"
    assert len(server.bodies) == 1


def test_one_bad_question_is_no_dead_server_where_a_reply_needs_many_tokens(server):
    def chat(body):
        if "666" in body["messages"][0]["content"]:
            return refusal(500, "Internal error")
        return NO_ROOM if limit_of(body) < 100 else honest(body)

    server.chat = chat
    with pytest.raises(QuestionError, match="Internal error"):
        served(server).ask("666?")


def thought(body, field="reasoning"):
    message = {"content": "<think>Hm"} if field == "content" else {"content": "", field: "Hm"}
    return reply(*[message] * body.get("n", 1), finish_reason="length")


def like_ollama(body):
    return honest(body) if body.get("reasoning_effort") == "none" else thought(body)


def like_deepseek(body):
    if body.get("reasoning_effort") == "none":
        return refusal(400, "reasoning_effort: unknown variant `none`")
    is_off = body.get("thinking") == {"type": "disabled"}
    return honest(body) if is_off else thought(body, "reasoning_content")


def with_tags(body):
    return honest(body) if "reasoning_effort" in body else thought(body, "content")


@pytest.mark.parametrize("chat", [like_ollama, like_deepseek, with_tags])
def test_thinking_is_turned_off_in_the_servers_own_way(server, chat):
    server.chat, reasoner = chat, served(server, sampling=Sampling(thinking=False))
    first = reasoner.ask("2 + 3?")
    server.bodies.clear()
    second = reasoner.ask("2 + 4?")
    assert (first.votes, second.votes) == ({"5": 2}, {"6": 2})
    assert first.usage.completion_tokens > second.usage.completion_tokens
    (body,) = server.bodies
    assert "stop" in body


def test_a_server_that_always_thinks_cannot_honour_thinking_off(server):
    server.chat = thought
    with pytest.raises(RoseError, match="cannot honour thinking=False"):
        served(server, sampling=Sampling(thinking=False)).ask("2 + 3?")
    assert len(server.bodies) == 3


@pytest.mark.parametrize(
    "message",
    [{"content": "<think>\n\n</think>\nIt is 5."}, {"content": "It is 5.", "reasoning": "\n\n"}],
)
def test_an_empty_thought_is_no_thinking(server, message):
    server.chat = lambda body: reply(message)
    assert served(server, paths=1, sampling=Sampling(thinking=False)).ask("2 + 3?").answer == "5"
    assert len(server.bodies) == 1


def test_one_question_that_makes_a_model_think_anyway_stops_no_run(server):
    reasoner = served(server, paths=1, sampling=Sampling(thinking=False))
    reasoner.ask("1 + 1?")
    server.chat = lambda body: reply({"content": "<think>Hm.</think>The answer is 5."})
    assert reasoner.ask("2 + 3?").answer == "5"


@pytest.mark.parametrize(
    ("usage", "read", "written"),
    [
        ({"prompt_tokens": 3040, "prompt_tokens_details": {"cached_tokens": 3000}}, 3000, 0),
        ({"prompt_tokens": 3040, "prompt_tokens_details": {"cache_write_tokens": 3000}}, 0, 3000),
        ({"prompt_tokens": 3040, "cached_tokens": 3000, "prompt_tokens_details": None}, 3000, 0),
        ({"prompt_tokens": 3040, "prompt_cache_hit_tokens": 3000}, 3000, 0),
        ({"prompt_tokens": 3040, "cached_tokens": 3000, "cache_write_tokens": 3040}, 3000, 40),
        ({"prompt_tokens": 3040, "cached_tokens": "many", "cache_write_tokens": -1}, 0, 0),
        ({"prompt_tokens": 40, "cache_read_input_tokens": 3000}, 3000, 0),
        ({"prompt_tokens": 40, "cache_creation_input_tokens": 3000}, 0, 3000),
        (
            {
                "prompt_tokens": 30,
                "cache_read_input_tokens": 3000,
                "cache_creation_input_tokens": 10,
            },
            3000,
            10,
        ),
    ],
)
def test_every_shape_of_a_caches_counts(server, usage, read, written):
    server.chat = lambda body: with_usage(honest(body), **usage)
    expected = Usage(3040, 10, cached_tokens=read, cache_write_tokens=written)
    assert served(server).ask("2 + 3?").usage == expected


@pytest.mark.parametrize(("prices", "cost"), [([4, 10], 37), ([4, 10, 1], 31), ([4, 10, 1, 8], 40)])
def test_a_cache_write_has_its_price(prices, cost):
    usage = Usage(6, 1, cached_tokens=2, cache_write_tokens=3)
    assert Prices.of(prices).cost(usage) == pytest.approx(cost / 10**6)


def charging_for_writes(body):
    return with_usage(honest(body), prompt_tokens=3000, cache_write_tokens=2000)


def test_a_server_that_charges_for_cache_writes_is_told_to_cache_only_the_instructions(server):
    server.chat = charging_for_writes
    list(served(server, instructions=INSTRUCTIONS).stream(["1?", "2?"]))
    first, second = server.bodies
    assert first["messages"][0]["content"] == INSTRUCTIONS
    marked = {"type": "text", "text": INSTRUCTIONS, "prompt_cache_breakpoint": {"mode": "explicit"}}
    assert second["messages"][0] == {"role": "system", "content": [marked]}
    assert second.keys() - first.keys() == {"prompt_cache_options"}
    assert second["prompt_cache_options"] == {"mode": "explicit"}


def test_without_instructions_nothing_is_written_to_such_a_cache(server):
    server.chat = charging_for_writes
    list(served(server).stream(["1?", "2?"]))
    assert server.bodies[-1]["prompt_cache_options"] == {"mode": "explicit"}
    assert "prompt_cache_breakpoint" not in str(server.bodies)


def test_claude_caches_only_at_a_breakpoint_so_it_gets_one_from_the_start(server):
    result = served(server, "anthropic/claude-sonnet", instructions=INSTRUCTIONS).ask("1?")
    marked = {"type": "text", "text": INSTRUCTIONS, "cache_control": {"type": "ephemeral"}}
    (body,) = server.bodies
    assert (body["messages"][0]["content"], "cache_control" in body) == ([marked], False)
    assert result.prompt.startswith(f"[system]\n{INSTRUCTIONS}\n")


def test_the_users_own_cache_fields_are_sent_as_they_are(server):
    extra = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
    served(server, "claude", instructions=INSTRUCTIONS, sampling=Sampling(extra=extra)).ask("1?")
    (body,) = server.bodies
    assert (body["messages"][0]["content"], body["cache_control"]) == (
        INSTRUCTIONS,
        extra["cache_control"],
    )


@pytest.mark.parametrize("name", ["mock", "claude"])
@pytest.mark.parametrize(
    "fault",
    [
        refusal(400, "Unknown field: prompt_cache_breakpoint or cache_control"),
        refusal(400, "content must be a string", param="messages[0].content"),
    ],
)
def test_a_breakpoint_that_is_refused_is_left_out(server, name, fault):
    server.chat = lambda body: (
        charging_for_writes(body) if isinstance(body["messages"][0]["content"], str) else fault
    )
    results = served(server, name, instructions=INSTRUCTIONS).stream(["1?", "2?", "3?"])
    assert [result.answer for result in results] == ["1", "2", "3"]
    assert len(server.bodies) == 4


def test_another_server_gets_no_breakpoint(server):
    server.chat = lambda body: with_usage(honest(body), prompt_tokens=90, cache_write_tokens=0)
    list(served(server, instructions=INSTRUCTIONS).stream(["1?", "2?"]))
    assert "cache" not in str(server.bodies)

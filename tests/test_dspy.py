import asyncio
import contextlib

import dspy
import pytest

from rose import RoseError
from rose.integrations.dspy import RoseModule
from support.mock_server import honest, refusal
from support.scripted import add_up, embed


@pytest.fixture
def module(server):
    lm = dspy.LM(
        "openai/mock", model_type="chat", api_base=server.url, api_key="none", num_retries=0
    )
    with (
        dspy.context(lm=lm),
        contextlib.closing(RoseModule(embedder=embed, paths=5, method="rose")) as opened,
    ):
        yield opened


def test_it_samples_from_dspys_model_past_its_cache(module, server):
    module(question="1 + 1?")
    with dspy.track_usage() as tracker:
        second = module(question="2 + 3?")
    assert (second.answer, second.confidence, len(server.bodies)) == ("5", 1, 10)
    assert "Q: 1 + 1?" in str(server.bodies[-1]["messages"])
    assert second.result.usage.total_tokens == 550
    assert tracker.get_total_tokens()["openai/mock"]["completion_tokens"] == 50
    assert {experience.model for experience in module.pool} == {"openai/mock"}


def test_a_copy_shares_the_pool_under_dspys_evaluation(module):
    sums = [dspy.Example(question=f"{n} + 1?", answer=str(n + 1)) for n in range(6)]
    evaluate = dspy.Evaluate(
        devset=[example.with_inputs("question") for example in sums],
        metric=lambda example, prediction: example.answer == prediction.answer,
        num_threads=3,
    )
    assert evaluate(module.deepcopy()).score == 100
    assert len(module.pool) == 6


def test_an_overflow_drops_demonstrations(module, server):
    module(question="1 + 1?")
    too_long = refusal(400, "maximum context length is 9", code="context_length_exceeded")
    server.chat = lambda body: too_long if "1 + 1?" in str(body) else honest(body)
    assert module(question="2 + 3?").result.dropped == 1


def test_without_a_model_it_says_how_to_give_one():
    with pytest.raises(RoseError, match=r"dspy\.configure"):
        RoseModule(embedder=embed)(question="1 + 1?")
    assert RoseModule(model=add_up, embedder=embed)(question="1 + 1?").answer == "2"


def test_it_can_be_awaited_and_given_an_lm_with_a_length_of_its_own(module, server):
    own = {"model_type": "chat", "api_base": server.url, "api_key": "none", "max_tokens": 2000}
    module.set_lm(dspy.LM("openai/other", **own))
    assert asyncio.run(module.acall(question="2 + 3?")).answer == "5"
    sent = server.bodies[-1]
    assert (sent["model"], sent.get("max_tokens", sent.get("max_completion_tokens"))) == (
        "other",
        2000,
    )


def test_the_lms_own_arguments_are_sent_unless_rose_has_its_own(module, server):
    own = {"reasoning_effort": "low", "top_p": 0.5, "presence_penalty": 1, "temperature": 0}
    module.set_lm(dspy.LM("openai/other", "chat", api_base=server.url, api_key="none", n=3, **own))
    assert module(question="2 + 3?").answer == "5"
    sent = [{name: body[name] for name in own} for body in server.bodies]
    assert sent == [own | {"temperature": 1}] * 5


def with_usage(body, **usage):
    return 200, honest(body)[1] | {"usage": {"completion_tokens": 10} | usage}


def test_the_tokens_of_a_providers_cache_are_counted(module, server):
    details = {"cached_tokens": 2900, "cache_write_tokens": 60}
    server.chat = lambda body: with_usage(body, prompt_tokens=3000, prompt_tokens_details=details)
    usage = module(question="2 + 3?").result.usage
    assert (usage.cached_tokens, usage.cache_write_tokens) == (5 * 2900, 5 * 60)


def test_a_seed_that_is_refused_is_left_out(module, server):
    fault = 400, [refusal(400, 'Invalid JSON payload received. Unknown name "seed"')[1]]
    server.chat = lambda body: fault if "seed" in body else honest(body)
    assert module(question="2 + 3?").answer == "5"
    server.bodies.clear()
    assert module(question="2 + 4?").answer == "6"
    assert len(server.bodies) == 5


def test_a_refusal_of_something_else_leaves_the_seeds(module, server):
    server.chat = lambda body: refusal(400, "No") if "Is it" in str(body) else honest(body)
    with pytest.raises(dspy.LMInvalidRequestError):
        module(question="Is it bad?")
    assert len(set(module(question="2 + 3?").result.paths)) == 5


def test_a_test_for_a_cut_prompt_that_fails_costs_no_answer(module, server):
    def chat(body):
        if body.get("max_tokens", body.get("max_completion_tokens")) < 100:
            return refusal(400, "Could not finish the message because max_tokens was reached.")
        return with_usage(body, prompt_tokens=1020)

    server.chat = chat
    assert module(question="2 + 3?").answer == "5"


@pytest.mark.parametrize("in_a_file", [False, True])
def test_a_saved_program_comes_back_with_its_pool(tmp_path, in_a_file):
    pool = tmp_path / "p" if in_a_file else None
    with contextlib.closing(
        RoseModule(model=add_up, embedder=embed, pool=pool, method="rose")
    ) as first:
        first(question="1 + 1?")
        first.save(tmp_path / "program", save_program=True)
    with contextlib.closing(dspy.load(tmp_path / "program", allow_pickle=True)) as second:
        assert second(question="2 + 3?").result.demonstrations[0].question == "1 + 1?"

import math

import pytest

from rose import RoseError
from rose._errors import PromptTooLongError
from support.scripted import ScriptedModel, add_up, cut, embed, paper, saying


def ask_once(model, paths, question="How many?", **arguments):
    with paper(model, embedder=embed, paths=paths) as reasoner:
        return reasoner.ask(question, **arguments), list(reasoner.pool)


def test_the_vote():
    paths = [
        "a\nThe answer is 1,200.",
        "a\n\nb\nc\nThe answer is $1200.00",
        "The answer is 7.",
        "Hm",
    ]
    result, (stored,) = ask_once(saying(*paths), 4)
    assert (result.answer, result.votes) == ("1200", {"1200": 2, "7": 1})
    assert (result.confidence, result.unreadable, result.complexity) == (0.5, 1, 3)
    assert result.uncertainty == pytest.approx(1.5 * math.log(2))
    assert result.rationale == stored.rationale == paths[1]
    assert result.paths == tuple(paths)


def test_a_tie_goes_to_the_first_answer():
    assert ask_once(saying("The answer is 9.", "The answer is 2."), 4)[0].answer == "9"


def test_nothing_is_stored_without_an_answer():
    result, stored = ask_once(saying("I don't know."), 3)
    assert (result.answer, result.confidence, result.unreadable, stored) == (None, 0, 3, [])


def test_a_cut_off_path_votes_only_if_it_stated_its_answer_and_is_never_the_rationale():
    looping = cut("a\nb\nc\nThe answer is 4. The answer is 4. The")
    model = ScriptedModel(looping, cut("So we have 4 and"), cut("The answer is 4"), "Answer: 4")
    result, _ = ask_once(model, 4)
    assert (result.votes, result.rationale, result.complexity) == ({"4": 2}, "Answer: 4", 1)


def test_an_answer_from_cut_off_paths_alone_is_not_stored():
    result, stored = ask_once(ScriptedModel(cut("The answer is 4. And")), 1)
    assert (result.answer, stored) == ("4", [])


def test_an_unreadable_path_is_followed_up_but_a_refusal_is_not():
    model = ScriptedModel("Add them up.", "I'm sorry, I cannot answer that.", " 12.")
    result, _ = ask_once(model, 2, answer_type="number")
    assert (result.votes, result.unreadable, result.usage.prompt_tokens) == ({"12": 1}, 1, 20)
    assert [r.follow_up and r.follow_up.path for r in model.requests] == [None, "Add them up."]


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("Let's think step by step. 1 + 2 = 3.\nThe answer is 3.", "1 + 2 = 3."),
        ("1 + 2 = 3, so the answer is **3**.", "1 + 2 = 3."),
        ("<think>secret 9</think>There are 3.", "There are 3."),
        ("There are 3.\nQ: And 9?\nA: The answer is 9.", "There are 3."),
    ],
)
def test_the_prompt(path, shown):
    with paper(saying(path), embedder=embed, paths=1) as reasoner:
        assert reasoner.ask("One?").prompt == "Q: One?\nA: Let's think step by step."
        assert reasoner.ask("Two {x}?").prompt == (
            f"Q: One?\nA: Let's think step by step. {shown} The answer is 3.\n\n"
            "Q: Two {x}?\nA: Let's think step by step."
        )


def test_demonstrations_stand_least_similar_first():
    def by_angle(texts):
        return [[math.cos(int(text) / 10), math.sin(int(text) / 10)] for text in texts]

    with paper(add_up, embedder=by_angle, paths=1) as reasoner:
        *_, last = reasoner.stream(["5", "1", "9", "10"])
    assert [shown.question for shown in last.demonstrations] == ["1", "5", "9"]


def test_only_other_questions_of_the_same_type_are_shown():
    model = saying("The answer is 1.", "The answer is yes.", "The answer is (B).")
    with paper(model, embedder=embed, paths=1) as reasoner:
        reasoner.ask("a number")
        reasoner.ask("a verdict")
        chosen = reasoner.ask("a pick", choices=["x", "y"])
        assert chosen.prompt.startswith("Q: a pick Answer Choices: (A) x (B) y\n")
        assert chosen.answer == "B"

        def shown(question, **arguments):
            return {d.question for d in reasoner.ask(question, **arguments).demonstrations}

        assert shown("a  number") == {"a verdict"}
        assert shown("another", answer_type="yesno") == {"a verdict"}
        assert shown("a pick", choices=["y", "x"]) == {"a pick"}


def test_demonstrations_are_dropped_least_similar_first_until_the_prompt_fits():
    class Narrow(ScriptedModel):
        def sample(self, request):
            if len(request.prompt.examples) > 2 or "long" in request.prompt.question:
                self.requests.append(request)
                raise PromptTooLongError("too long")
            return super().sample(request)

    model = Narrow(*["The answer is 1."] * 5)
    with paper(model, embedder=embed, paths=1) as reasoner:
        *_, last = reasoner.stream(list("abcde"))
        assert (last.dropped, len(last.demonstrations)) == (2, 2)
        assert model.requests[-1].prompt.examples == model.requests[-3].prompt.examples[2:]
        with pytest.raises(RoseError, match="too long"):
            reasoner.ask("long")


def test_a_custom_extractor():
    def last_word(text, answer_type, choices):
        return text.split()[-1]

    with paper(saying("1 then CODE-7"), embedder=embed, extractor=last_word) as reasoner:
        assert reasoner.ask("Which?").votes == {"CODE-7": 20}


@pytest.mark.parametrize(
    "setting",
    [{"k": 0}, {"paths": 0}, {"paths": 1.5}, {"lam": 0.5}, {"temperature": -1}, {"seed": "a"}],
)
def test_bad_settings_leave_no_pool_behind(tmp_path, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        paper(add_up, embedder=embed, pool=tmp_path / "p.rose", **setting)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"question": " "}, "empty"),
        ({"question": 7}, "text"),
        ({"question": "x" * 20_001}, "20,000"),
        ({"question": "\ud800"}, "Unicode"),
        ({"choices": "abc"}, "list"),
        ({"choices": ["x"] * 703}, "702"),
        ({"answer_type": "date"}, "answer_type"),
    ],
)
def test_a_bad_question_costs_nothing(arguments, cause):
    model = ScriptedModel()
    with pytest.raises(ValueError, match=cause):
        ask_once(model, 1, **arguments)
    assert not model.requests


@pytest.mark.parametrize("vectors", [[[0, 0]], [[math.nan]], [1, 2], [], "ab"])
def test_a_broken_embedder_is_named(vectors):
    with paper(add_up, embedder=lambda _: vectors) as r, pytest.raises(RoseError, match="embedder"):
        r.ask("1 + 1?")


def test_a_closed_rose_says_so():
    reasoner = paper(add_up, embedder=embed)
    reasoner.close()
    with pytest.raises(RoseError, match="closed"):
        reasoner.ask("1 + 1?")

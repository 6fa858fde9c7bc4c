"""A task with the user's own labels."""

import pytest

from rose import OpenAIModel, Pool, Rose
from rose._answers.label import Labels
from rose._errors import PromptTooLongError
from support.mock_server import refusal, reply
from support.scripted import ScriptedModel, add_up, embed, saying
from support.topics import LABELS, by_topic, knowing, labelled

ODD = ["card", "card fee", "Card Fee 2", "C++", "C", "退款", "n/a?", "1", "10", "answer: none"]


@pytest.mark.parametrize(
    ("text", "label"),
    [
        *((label, label) for label in ODD),
        ("Card fee.", "card fee"),
        ('**"card_fee"**', "card fee"),
        ("退款。", "退款"),
        ('{"label": "C++"}', "C++"),
        ("It is about money.\nThe answer is card fee 2.", "Card Fee 2"),
        ("Label: card, because it is lost", "card"),
        ("card\n\nIt mentions one.", "card"),
        ("card limit", None),
        ("not card", None),
        ("card or C", None),
        ("card\nThe answer is refund.", None),
        ("100", None),
        ("", None),
    ],
)
def test_a_reply_is_one_label_as_the_user_spelt_it_or_none(text, label):
    assert Labels(ODD).read(text) == label


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"labels": "ab"}, "list of names"),
        ({"labels": []}, "1 to 1,000"),
        ({"labels": map(str, range(1001))}, "1 to 1,000"),
        ({"labels": ["a", " a"]}, "twice"),
        ({"labels": ["a\nb"]}, "one line"),
        ({"labels": {"a": 3}}, "description"),
        ({"skip_at": 0.9}, "needs labels"),
        ({"labels": ["a"], "schema": {}}, "not both"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        Rose(add_up, embedder=embed, **settings)


def test_the_prompt_has_the_instructions_the_labels_and_no_chain_of_thought():
    labels = {"refund": "money back", "lost card": ""}
    model = saying("Refund.")
    router = Rose(model, embedder=embed, labels=labels, instructions="Route.", none_label="other")
    result = router.ask("Twice!")
    assert (result.answer, result.unreadable, result.rationale) == ("refund", 0, None)
    assert result.prompt.startswith("Route.\n\n")
    assert result.prompt.endswith("other.\nrefund: money back\nlost card\nother\n\nQ: Twice!\nA: ")


def test_with_explain_it_reasons_and_only_a_follow_up_is_constrained():
    model = ScriptedModel("Money is owed. The answer is refund.", "Hard to say.", "top up")
    settings = {"labels": LABELS, "explain": True, "paths": 2, "method": "nearest"}
    result = Rose(model, embedder=embed, **settings).ask("Twice!")
    assert (result.votes, result.rationale[:5]) == ({"refund": 1, "top up": 1}, "Money")
    assert [request.one_of for request in model.requests] == [None, tuple(LABELS)]


def test_a_large_set_is_shortlisted_by_its_neighbours_and_keeps_a_way_out():
    labels = [f"an unrelated label {n}" for n in range(990)] + [*LABELS, "none of these"]
    router = Rose(knowing, embedder=by_topic, labels=labels)
    router.pool.seed(labelled(6))
    result = router.ask("about top up 99")
    listed = set(result.prompt.splitlines()) & set(labels)
    assert {"top up", "none of these"} <= listed
    assert (result.answer, len(listed) < 40) == ("top up", True)


def test_the_list_shrinks_until_the_prompt_fits():
    def model(prompt):
        if prompt.count("\nlabel") > 10:
            raise PromptTooLongError("too long")
        return prompt.splitlines()[1]

    assert Rose(model, embedder=embed, labels=[f"label {n}" for n in range(99)]).ask("?").answer


@pytest.mark.filterwarnings("ignore:this is a new task")
def test_rows_stay_with_their_task_when_its_labels_grow(location):
    def opened(**task):
        return Rose(saying("happy", "top up"), embedder=by_topic, pool=location, **task)

    with opened(labels=LABELS[:2], instructions="Route.") as router:
        router.pool.seed(labelled(2))
    with opened(labels=["happy", "sad"]) as moods, opened() as plain:
        for other in (moods, plain):
            assert other.ask("about refund 0").source == "model"
            assert not any(d.verified for d in other.ask("about refund 3").demonstrations)
        moods.feedback("about refund 0", "sad")
    with opened(labels=LABELS, instructions=" Route. ") as router:
        assert router.ask("about refund 0").answer == "refund"
        assert router.ask("about refund 6").demonstrations[-1].question == "about refund 0"
    with opened(labels=LABELS, task="another") as named:
        assert named.ask("about refund 6").demonstrations == ()


def test_each_use_of_a_rose_seeds_its_own_task():
    plain = Rose(pytest.fail, embedder=by_topic)
    (router := plain.using(labels=LABELS)).pool.seed(labelled(1))
    assert (router.ask("about refund 0").answer, len(plain.pool)) == ("refund", 1)


def test_a_plain_pool_takes_labelled_rows_and_hands_them_on(tmp_path):
    with Pool(tmp_path / "a", embedder=by_topic) as pool:
        for row in labelled(3):
            pool.seed([row | {"answer": row["answer"].title()}])
        pool.export_jsonl(tmp_path / "rows")
    with Rose(pytest.fail, embedder=by_topic, labels=[*LABELS, "more"]) as router:
        router.pool.import_jsonl(tmp_path / "rows")
        assert [router.ask(row["question"]).answer for row in labelled(3)] == LABELS
        with pytest.raises(ValueError, match=r"example 1.*did you mean 'refund'"):
            router.pool.seed([{"question": "?", "answer": "refnud"}])


@pytest.mark.filterwarnings("ignore:the server refuses")
@pytest.mark.parametrize("takes_it", [True, False])
def test_a_server_gets_the_set_as_a_schema_if_it_takes_one(server, takes_it):
    long = "one label of so many words that equal replies look like copies"

    def chat(body):
        if "response_format" in body and not takes_it:
            return refusal(400, "This response_format type is unavailable now")
        content = f'{{"label": "{long}"}}' if takes_it else long
        return reply(*[{"content": content}] * body.get("n", 1))

    server.chat = chat
    model = OpenAIModel("m", server.url)
    assert Rose(model, embedder=embed, labels=["a", long], paths=20).ask("?").votes == {long: 3}
    schema = server.bodies[0]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["label"]["enum"] == ["a", long]


def test_the_default_method_shows_only_labels_that_were_verified():
    with Rose(
        saying("card"), embedder=lambda texts: [[1.0, 0.0]] * len(texts), labels=ODD
    ) as router:
        first = router.ask("My card broke")
        assert not router.ask("My card bent").demonstrations
        router.feedback(first, correct=True)
        assert [e.question for e in router.ask("My card split").demonstrations] == ["My card broke"]

"""Answers that fit a schema, and answers that follow earlier turns."""

import json

import pydantic
import pytest

from rose import Rose
from support.scripted import add_up, all_rows, embed, paper, saying


class Ticket(pydantic.BaseModel):
    team: str = pydantic.Field(pattern="^[a-z]+$")
    hours: int
    note: str = ""


def paths(*objects):
    return saying(*(text if isinstance(text, str) else json.dumps(text) for text in objects))


def test_the_vote_is_on_the_parsed_object_and_each_field_has_a_confidence():
    model = paths(
        '```json\n{"hours": 2.0, "team": "cards"}\n```',
        {"team": "cards", "hours": 2},
        {"team": "cards", "hours": 3},
        {"team": "CARDS", "hours": 2},
        '{"team": {"team": "cards", "hours": 2}, "hou',
    )
    result = paper(model, embedder=embed, schema=Ticket, paths=5).ask("Lost")
    assert (result.parsed, result.unreadable) == (Ticket(team="cards", hours=2), 2)
    assert (result.confidence, result.field_confidence) == (0.4, {"hours": 0.4, "team": 0.6})


def test_a_vote_on_named_fields_lets_the_others_differ():
    model = paths(*({"team": "cards", "hours": 2, "note": note} for note in "abc"))
    schema = Ticket.model_json_schema()
    reasoner = paper(model, embedder=embed, schema=schema, vote_on=["team"], paths=3)
    result = reasoner.ask("Lost")
    assert (result.parsed["note"], result.confidence, result.field_confidence) == (
        "a",
        1,
        {"team": 1},
    )
    assert 'Q: Lost\nA: {"team": "cards", "hours": 2, "note": "a"}' in reasoner.ask("?").prompt
    with pytest.raises(ValueError, match="does not fit"):
        reasoner.feedback(result, {"team": "LOANS"})
    reasoner.feedback(result, Ticket(team="loans", hours=1))
    assert reasoner.ask("Lost").parsed["team"] == "loans"
    assert reasoner.using(schema={"type": "object"}, vote_on=None).ask("Lost").demonstrations == ()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"schema": {"type": "string"}}, "of an object"),
        ({"schema": {"properties": 3}}, "not valid"),
        ({"schema": {"properties": {"a": {"$ref": "file:///x"}}}}, "no part of the schema"),
        ({"schema": {"$ref": "#/$defs/missing"}}, "no part of the schema"),
        ({"schema": {"properties": {"a": {"pattern": "(?=a)"}}}}, "looks around"),
        ({"schema": {"properties": {"a": {"pattern": "(a{999}){999}"}}}}, "cannot be used.*size"),
        ({"schema": {"$schema": "http://json-schema.org/draft-03/schema#"}}, "draft 4"),
        ({"schema": Ticket, "vote_on": "tema"}, "tema"),
    ],
)
def test_a_bad_schema_is_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        Rose(add_up, embedder=embed, **settings)


def test_earlier_turns_are_context_and_their_answer_is_neither_recalled_nor_stored():
    reasoner = Rose(add_up, embedder=embed)
    reasoner.feedback("And 2?", 7)
    history = [{"role": "user", "content": "1?"}, {"role": "assistant", "content": "One."}]
    result = reasoner.ask("And 2?", history=history)
    assert result.prompt.startswith("Q: 1?\n\nA: One.\n\nQ: And 2?")
    reasoner.ask("And 3?", history=history)
    assert (result.answer, len(all_rows(reasoner.pool))) == ("2", 1)
    with pytest.raises(ValueError, match="earlier turns"):
        reasoner.feedback(result, 3)

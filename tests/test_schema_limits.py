"""No schema keeps rose busy, and ordinary ones fit within the limits."""

import json

import pytest

from rose._answers.schemas import SlowSchemaError, checked_schema, validator_of
from rose._answers.shapes import shapes_of


def chained(link, length=30):
    """Makes a schema whose every definition uses the next as `link` does."""
    parts = {f"d{n}": link({"$ref": f"#/$defs/d{n + 1}"}) for n in range(length)}
    return {"$defs": parts | {f"d{length}": {}}, "$ref": "#/$defs/d0"}


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        (chained(lambda next_one: {"allOf": [next_one, next_one]}), "expand to over"),
        (chained(lambda next_one: {"oneOf": [next_one] * 9}, 8), "expand to over"),
        (chained(lambda next_one: {"if": next_one, "then": next_one}), "expand to over"),
        (chained(lambda next_one: next_one | {"not": next_one}), "expand to over"),
        (chained(lambda next_one: {"properties": {"a": next_one, "b": next_one}}), "expand to"),
        ({"allOf": [{}] * 2000}, "over 2,000 parts"),
        ({"$ref": "#"}, "defined by itself"),
        ({"anyOf": [{"$ref": "#"}, {"$ref": "#"}]}, "defined by itself"),
    ],
)
def test_a_schema_that_is_too_large_is_refused(schema, cause):
    with pytest.raises(ValueError, match=cause):
        checked_schema("schema", schema)


def test_a_long_chain_of_references_is_loosened():
    (option,) = shapes_of(json.dumps(chained(lambda next_one: next_one, 400))).root
    assert option.keys() == {"$defs"}


def test_work_that_doubles_without_a_reference_is_stopped():
    schema = {"properties": {"b": {}}}
    for _ in range(30):
        schema = {"unevaluatedProperties": False, "allOf": [schema]}
    with pytest.raises(SlowSchemaError):
        validator_of(json.dumps({"properties": {"a": schema}})).is_valid({"a": {"b": 1}})


def test_a_tree_and_a_long_list_of_distinct_items_are_checked():
    children = {"type": "array", "items": {"$ref": "#"}, "uniqueItems": True}
    tree = validator_of(json.dumps({"properties": {"n": {"type": "integer"}, "c": children}}))
    leaves = [{"n": n} for n in range(1500)]
    assert tree.is_valid({"c": [{"c": leaves}]})
    assert not tree.is_valid({"c": [*leaves, {"n": 7}]})
    assert not tree.is_valid({"c": [{"c": [{"n": "one"}]}]})

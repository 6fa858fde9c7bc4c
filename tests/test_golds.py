"""A model that is always right scores 100%, however its file writes the golds."""

import pytest

import rose
from rose import RoseError


def accuracy(rows, replies, **options):
    rows = [{"question": f"Number {number}?"} | row for number, row in enumerate(rows)]

    def model(prompt):
        return f"The answer is {replies[int(prompt.split('Number ')[1][0])]}."

    return rose.evaluate(rows, model=model, methods=["zero-shot"], **options)[0]["accuracy"]


@pytest.mark.parametrize(
    ("row", "right", "wrong"),
    [
        ({"answer": "With 3 rows of 4 we have $\\boxed{12}$ in 1 box."}, "12", "3"),
        ({"solution": "So $x = \\boxed{\\frac{\\sqrt{2}}{2}}$."}, "$1/\\sqrt2$", "2"),
        ({"solution": "3 + 4 = 7\n#### 1,007"}, "1007", "7"),
        ({"answer": "3 + 4\n#### 7\nSo 3 cats and 4 dogs make it."}, "7", "3"),
        ({"answer": "3 + 4\n#### 7. That is 2 more than before."}, "7", "2"),
        ({"answer": "3 + 4\n#### She has 7 eggs after 2 days."}, "7", "2"),
        ({"answer": "3 + 4\n#### The answer is 7."}, "7", "3"),
        ({"answer": "3 + 4\n#### 7\nThe answer is: 7"}, "7", "3"),
        ({"answer": "#### Step 2\nWe add 3 and get $\\boxed{7}$."}, "7", "2"),
        ({"answer": "It is on the Seine.\n#### Paris\nLyon is not."}, "Paris", "Lyon"),
        ({"answer": "3 - 4\n#### -1"}, "-1", "1"),
        ({"answer": "It has 4 sides. The answer is a square."}, "square", "4"),
        ({"answer": "$\\frac{3}{4}$"}, "0.75", "3"),
        ({"answer": "\\text{East}"}, "east", "west"),
        ({"answer": "90^\\circ"}, "90 degrees", "9"),
        ({"answer": "(3, -1)"}, "$\\left(3,-1\\right)$", "3"),
        ({"answer": 0.6666666666666666}, "$\\frac{2}{3}$", "0.7"),
        ({"answer": "3,00"}, "3", "300"),
        ({"label": 1}, "yes", "no"),
        ({"label": "0"}, "0", "yes"),
        ({"answer": ["Bombay", "Mumbai"]}, "Mumbai", "Delhi"),
        ({"answer": "['Bombay', 'Mumbai']"}, "Mumbai", "Delhi"),
        ({"answer": {"value": "The Nile", "aliases": ["River Nile"]}}, "Nile", "Congo"),
        ({"answers": {"text": ["Al"], "answer_start": [3]}}, "Al", "3"),
        ({"answer": "femur", "aliases": ["thigh bone"]}, "the thigh bone", "tibia"),
        ({"answer": "C++", "choices": ["C++", "Go", "Rust"]}, "(A)", "(C)"),
        ({"answer": 0, "choices": ["1", "2"]}, "(A)", "(B)"),
        ({"answer": "2", "choices": ["x", "y"]}, "y", "x"),
        ({"answerKey": "1", "choices": {"text": ["2", "1"], "label": ["1", "2"]}}, "(A)", "(B)"),
        ({"target": ") >"}, ") >", "> )"),
    ],
)
def test_a_gold_is_read_rightly(row, right, wrong, recwarn):
    assert accuracy([row, row], [right, wrong]) == 0.5 * accuracy([row], [right]) == 0.5
    assert not recwarn.list


def test_one_convention_is_decided_for_the_file_and_printed(capsys):
    rows = [{"choices": ["1", "2", "3"], "answer": gold} for gold in (0, 1)]
    assert accuracy(rows, ["(A)", "(B)"]) == 1
    said = capsys.readouterr().err
    assert "counted from 0" in said
    assert "The model sees the columns question, choices." in said


@pytest.mark.parametrize(("gold_as", "letter"), [("text", "C"), ("index0", "B"), ("index1", "A")])
def test_an_ambiguous_file_is_refused_until_a_flag_settles_it(gold_as, letter):
    rows = [{"choices": ["3", "2", "1"], "answer": 1}]
    with pytest.raises(RoseError, match=f'gold_as="{gold_as}"'):
        accuracy(rows, [])
    assert accuracy(rows, [f"({letter})"], gold_as=gold_as) == 1


@pytest.mark.parametrize(
    ("row", "options", "cause"),
    [
        ({"answer": "#N/A"}, {}, "row 1.*#N/A"),
        ({"answer": "3 + 4 = 7\n####"}, {}, "nothing follows"),
        ({"answer": "#DIV/0!"}, {}, "spreadsheet"),
        ({"solution": "We add them up and go on. " * 9}, {}, "states no answer"),
        ({"answer": 5, "choices": ["x", "y"]}, {"gold_as": "index0"}, "counted from 0"),
        ({"context": "7"}, {"gold_column": "context"}, "part of the question"),
    ],
)
def test_what_is_no_gold_is_refused_before_a_token_is_spent(row, options, cause):
    with pytest.raises(RoseError, match=cause):
        accuracy([row], [], **options)


def test_rows_that_no_reply_could_get_right_are_named_first():
    rows = [{"answer": "7"}, {"answer": "12 or 13"}]
    with pytest.warns(UserWarning, match="graded wrong at 1 of 2: row 2"):
        rose.evaluate([{"question": "1?"} | row for row in rows], model=pytest.fail, dry_run=True)


def test_golds_may_use_the_users_words_for_yes_and_no():
    rows = [{"answer": "Ja", "answer_type": "yesno"}, {"answer": "nej"}]
    assert accuracy(rows, ["ja", "no"], yes_word="ja", no_word="nej") == 1

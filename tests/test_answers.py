"""The cases are model-written and model-labelled."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rose import extract_answer
from rose._answers.extract import ANSWER_TYPES, likeliest_type

NUMBERS = [
    ("So the answer is $1,234,567.50.", "1234567.5"),
    ("The answer is -$12.", "-12"),
    ("The answer is $-12.", "-12"),
    ("The answer is €0.50 per egg.", "0.5"),
    ("The answer is .5", "0.5"),
    ("The answer is 100.", "100"),
    ("The answer is -0.0", "0"),
    ("The answer is 007", "7"),
    ("The answer is 2.5 million dollars.", "2500000"),
    ("The answer is 12345678901234567890123.", "12345678901234567890123"),
    ("The answer is 3e4.", "30000"),
    ("The answer is 3,5.", "3.5"),
    ("So it costs 12,50 € in all.", "12.5"),
    ("The answer is -1.234,56", "-1234.56"),
    ("The answer is 1.234.567.", "1234567"),
    ("The answer is 12 345,6 m.", "12345.6"),
    ("The answer is 0,125.", "0.125"),
    ("The answer is 3,14159.", "3.14159"),
    ("The answer is 2,5 million.", "2500000"),
    ("The answer is $3{,}5$.", "3.5"),
    ("It was $5, and now the answer is $3,50.", "3.5"),
    ("The answer is 1,234.", "1234"),
    ("The answer is 24,818 + 8,818 = 33,636.", "33636"),
    ("The answer is 1,23,456.", "123456"),
    ("The answer is \\boxed{1,23,456}.", "123456"),
    ("We sort 4,9,2 and get 15.", "15"),
    ("The answer is 1/3000000.", "0.000000333333"),
    ("The answer is 1/30.", "0.0333333"),
    ("The answer is 100/3.", "33.333333"),
    ("It drops, so the temperature ends at −3.5 degrees.", "-3.5"),
    ("That leaves 10-4 = 6", "6"),
    ("$\\boxed{1{,}200}$", "1200"),
    ("\\boxed{\\frac{1}{4}}", "0.25"),
    ("\\boxed{-\\dfrac{3}{4}}", "-0.75"),
    ("\\boxed{\\text{42 apples}}", "42"),
    ("\\boxed{\\$18.00}", "18"),
    ("\\boxed{x = 9}", "9"),
    ("First \\boxed{3}, but that forgot the tax.\n\\boxed{4}", "4"),
    ("The answer is 2/3.", "0.666667"),
    ("The answer is 0.6666666666666666", "0.666667"),
    ("The answer is 1 1/2 cups.", "1.5"),
    ("The answer is 2½.", "2.5"),
    ("The answer is -7/2.", "-3.5"),
    ("**Answer:** 15", "15"),
    ("**The answer is: __15__**", "15"),
    ("### Final Answer\n\n$$\n64\n$$", "64"),
    ("The answer is 25 m^2.", "25"),
    ("The answer is 9.8 m/s2.", "9.8"),
    ("The answer is 12.5 percent.", "12.5"),
    ("The answer is 14, since 14 * 6 = 84.", "14"),
    ("The answer is 14 (that is, 84 / 6).", "14"),
    ("The answer is 14. This answer is correct because 14 * 6 = 84.", "14"),
    ("The answer is 8 * 5 - 4 = 40 - 4 = 36 pens.", "36"),
    ("The answer is not 5; it is 6.", "6"),
    ("The answer is 24. Wait, I forgot 3 more. So there are 27 cans.", "27"),
    ("The answer is 5.\nQuestion: What is 2 + 2?\nAnswer: 4", "5"),
    ("There are 5 in all.\n\nQ: What is 2 + 2?\nA: The answer is 4.", "5"),
    ("<think>The answer is 1.</think>It is 2.<think>Or is the answer 3?</think>", "2"),
    ("<think>The answer is 1.</think>", None),
    ("<think>So the answer is 7", None),
    ("#### -1,250", "-1250"),
    ("#### 2. Add them\nThe total is 9.", "9"),
    ("She sold 4+5=<<4+5=9>>9\nA: 9", "9"),
    ("The answer is forty-two.", "42"),
    ("The answer is one hundred and five.", "105"),
    ("The answer is zero.", "0"),
    ("The answer is negative three.", "-3"),
    ("12 * 7 = 84. So there are 84 jars in 7 crates.", "84"),
    ("Therefore, after 3 days, she has **19** coins in her 2 purses.", "19"),
    ("I cannot determine this from the 2 facts given.", None),
    ("There is not enough information about the 3 boxes.", None),
    ("The answer is 1/0.", None),
    (" \n", None),
]
CHOICES = [
    ("A kettle boils water. The answer is B.", "B"),
    ("The answer is a kettle.", "B"),
    ("The answer is A because it is sweet.", "A"),
    ("the answer is c", "C"),
    ("The answer is: **(d)** vitamin A", "D"),
    ("The answer is Vitamin A.", "D"),
    ("The answer is ice cream.", "A"),
    ("The answer is ice.", "C"),
    ("The correct option is B) kettle, not C.", "B"),
    ("The answer isn't A, it's C.", "C"),
    ("The answer is not (A).", None),
    ("The answer is A or B.", None),
    ("The answer is (F).", None),
    ("\\boxed{\\text{(C)}}", "C"),
    ("B) kettle", "B"),
    ("Option A melts. Option C melts too. So option B is the best fit.", "B"),
    ("(A) ice cream\n(B) kettle\n(C) ice\n(D) vitamin A", None),
    ("I am sorry, I can't help with that.", None),
]
VERDICTS = [
    ("No. Eyes are known to be noticed.", "no"),
    ("Yes, there is no doubt about it.", "yes"),
    ("Nobody knows, and nothing is noted.", None),
    ("The answer is **No**, although some say yes.", "no"),
    ("The answer is not true.", "no"),
    ("The answer is yes or no.", None),
    ("\\boxed{\\text{Yes}}", "yes"),
    ("Whales breathe air, so the statement is false.", "no"),
    ("There is no way to tell.", None),
]
TEXTS = [
    ('The answer is "New  York".', "new york"),
    ("The answer is **Paris**, because it is the capital.", "paris"),
    ("The answer is St. Louis.", "st. louis"),
    ("The capital of Peru is Lima.", "lima"),
    ("A day later it is May 1. The answer is 5/1/2021.", "05/01/2021"),
    ("The answer is unknown.", None),
]


@pytest.mark.parametrize(("text", "expected"), NUMBERS)
def test_numbers(text, expected):
    assert extract_answer(text, "number") == expected


@pytest.mark.parametrize(("text", "expected"), CHOICES)
def test_choices(text, expected):
    assert extract_answer(text, "choice", ["ice cream", "kettle", "ice", "vitamin A"]) == expected


@pytest.mark.parametrize(("text", "expected"), VERDICTS)
def test_verdicts(text, expected):
    assert extract_answer(text, "yesno") == expected


@pytest.mark.parametrize(("text", "expected"), TEXTS)
def test_texts(text, expected):
    assert extract_answer(text, "text") == expected


@given(st.decimals(-(10**12), 10**12, places=2), st.sampled_from(["{:,}", "${}", "**{:.4f}** kg"]))
def test_every_spelling_of_a_number_is_one_answer(number, spelling):
    answer = extract_answer(f"The answer is {spelling.format(number)}.", "number")
    assert Decimal(answer) == number
    assert answer == extract_answer(f"It comes to {answer}", "number")


PIECES = ["The answer is ", "\\boxed{", "}", "\\frac", "<think>", "</think>", "\n", "(A)", "/", "0"]


@given(st.lists(st.sampled_from([*PIECES, "-", "٣", "½", "ſix", "e9", ","]) | st.text(max_size=3)))
def test_any_text_gives_an_answer_or_none(pieces):
    for answer_type in ANSWER_TYPES:
        answer = extract_answer("".join(pieces), answer_type, ["0", "x"])
        assert answer is None or answer.strip()


@pytest.mark.parametrize("filler", ["9", "{", " ", "\\boxed{", "1,", "<think>", "answer is "])
def test_a_megabyte_of_noise_does_not_hide_the_answer(filler):
    text = filler * (10**6 // len(filler)) + "</think>\nThe answer is 5."
    assert extract_answer(text.replace("</think>", "", filler != "<think>"), "number") == "5"


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["The answer is 4.", "The answer is 5 cats.", "The answer is Bob."], "number"),
        (["2 is even. The answer is yes."], "yesno"),
        (["The answer is Apollo 11."], "text"),
        (["The answer is 05/01/2021."], "text"),
        (["So she has 9 left."], "number"),
    ],
)
def test_the_type_is_worked_out(paths, expected):
    assert likeliest_type(paths) == expected


@pytest.mark.parametrize("arguments", [(None, "number"), ("1", "date"), ("A", "choice", "abc")])
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(ValueError, match="must be"):
        extract_answer(*arguments)


@pytest.mark.parametrize("pair", ["\\boxed{2,7}", "$2,7$", "\\(2,7\\)", "(2,7)", "[2,7]", "2,7,9"])
def test_a_list_is_no_decimal(pair):
    assert extract_answer(f"The answer is {pair}.", "number") in ("2", None)

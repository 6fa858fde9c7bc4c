"""An answer is read whole and rightly, or not at all. The cases are model-labelled."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rose import extract_answer
from rose._answers.comparing import merged
from rose._answers.extract import likeliest_type
from rose._answers.stripping import visible

OPTIONS = ["moon", "sun", "mirror", "cloud"]


def tallies(*paths):
    """How many answers these paths vote for, when no type is given."""
    answer_type = likeliest_type(list(map(visible, paths)))
    answers = merged([extract_answer(path, answer_type) for path in paths], answer_type)
    assert None not in answers
    return len(set(answers))


@pytest.mark.parametrize("sentence", ["The answer is {}.", "So it is {}.", "{}", "\\boxed{{{}}}"])
@pytest.mark.parametrize(
    "pair",
    [
        ("2 hours 30 minutes", "2 hours 45 minutes"),
        ("2 hours and 30 minutes", "2 hours and 45 minutes"),
        ("3 years, 2 months", "3 years, 8 months"),
        ("two feet three inches", "two feet nine inches"),
        ("3 cows, 4 hens", "3 cows, 9 hens"),
        ("2h30m", "3h20m"),
        ("2 ft 3 in", "3 ft 2 in"),
        ("5'11\"", "5'2\""),
        ("30°15'", "30°45'"),
        ("3 to 5 days", "3 to 8 days"),
        ("1 in 6", "1 in 36"),
        ("3 out of 8", "3 out of 5"),
        ("4 by 6", "4 by 9"),
        ("3:45", "3:15"),
        ("5 am", "5 pm"),
        ("44 BC", "44 AD"),
        ("4 July", "4 May"),
        ("7-Eleven", "7-Zip"),
        ("2-propanol", "2-butanol"),
        ("3M", "3Com"),
        ("4chan", "4G"),
        ("20th Century Fox", "20th Television"),
        ("21 Savage", "21 Pilots"),
        ("COVID-19", "Route 19"),
        ("vitamin B12", "iPhone 12"),
        ("1.2.3", "1.2.4"),
    ],
    ids=" / ".join,
)
def test_answers_that_only_share_a_number_stay_apart(pair, sentence):
    assert tallies(*map(sentence.format, pair)) == 2


@pytest.mark.parametrize(
    "spellings",
    [
        ("12", "12 eggs", "twelve", "Approximately 12", "USD 12", "12km", "12V", "12 Watts"),
        ("84 jars in 7 crates", "84", "$84 in 7 days", "84, after 2 were sold"),
        ("2 hours 30 minutes", "2 hours and 30 minutes", "2 hours, 30 minutes"),
    ],
)
def test_spellings_of_one_answer_stay_together(spellings):
    assert tallies(*(f"The answer is {spelling}." for spelling in spellings)) == 1


@pytest.mark.parametrize(
    "path",
    [
        "The answer is 2 hours 30 minutes.",
        "We add 90 and 60. The answer is 2 hours and a half.",
        "So the trip takes 2 hours and 30 minutes.",
        "The answer is $\\boxed{2\\text{ ft } 3\\text{ in}}$.",
        "The answer is 10-12.",
        "The answer is 5 boys and 7 girls.",
        "The answer is 3 + 4.",
        "This can be simplified to (x - 2) shells.",
        "\\boxed{3-\\frac{1}{4}}",
        "The answer is 0.5 or 0.6.",
        "So they meet at 3:45.",
    ],
)
def test_an_answer_that_is_not_one_number_gives_none(path):
    assert extract_answer(path, "number") is None


@pytest.mark.parametrize(
    ("path", "number"),
    [
        ("\\boxed{- \\frac{5}{2}}", "-2.5"),
        ("\\boxed{-\\,\\tfrac52}", "-2.5"),
        ("\\boxed{\\frac{- 5}{2}}", "-2.5"),
        ("\\boxed{x = - \\frac{5}{2}}", "-2.5"),
        ("\\boxed{- 2\\frac{1}{2}}", "-2.5"),
        ("\\boxed{-\\left(\\frac{5}{2}\\right)}", "-2.5"),
        ("The answer is - 5/2.", "-2.5"),
        ("The answer is −(5/2).", "-2.5"),
        ("The answer is –½.", "-0.5"),
        ("The answer is – 5/2.", "-2.5"),
        ("The answer is negative two thirds.", "-0.666667"),
        ("So the slope is $- \\frac{5}{2}$.", "-2.5"),
        ("So the slope is \\( - \\dfrac{5}{2} \\).", "-2.5"),
        ("The change is therefore − 5/2.", "-2.5"),
        ("So m = - 5/2", "-2.5"),
        ("So it is 3 - \\frac{1}{2} = \\frac{5}{2}.", "2.5"),
        ("Total cost - $45", "45"),
    ],
)
def test_a_minus_is_kept_and_a_dash_is_none(path, number):
    assert extract_answer(path, "number") == number


@pytest.mark.parametrize("answer_type", ["number", "math"])
@pytest.mark.parametrize("sentence", ["The answer is {} cups.", "So she needs {} cups.", "{}"])
@pytest.mark.parametrize(
    "spelling",
    [
        *("2 3/4", "2-3/4", "2 and 3/4", "2 & 3/4", "2 3⁄4", "2 ³⁄₄", "2¾", "2 and ¾", "2-¾"),
        *("$2\\frac{3}{4}$", "$2\\,\\tfrac34$", "2 and three quarters", "two and three-fourths"),
    ],
)
def test_a_mixed_number_is_read_whole(spelling, sentence, answer_type):
    answer = extract_answer(sentence.format(spelling), answer_type)
    assert merged(["2.75", answer], answer_type) == ["2.75", "2.75"]


@pytest.mark.parametrize(
    ("spelling", "number"),
    [
        ("2 and a half million", "2500000"),
        ("one and a half million", "1500000"),
        ("1½ million", "1500000"),
        ("3 hundred thousand", "300000"),
        ("half a million", "500000"),
        ("3 quarters", "3"),
        ("-1 and a third", "-1.333333"),
        ("3-1/4 = 11/4", "2.75"),
    ],
)
def test_a_number_with_words_is_read_whole(spelling, number):
    assert extract_answer(f"The answer is {spelling}.", "number") == number


@pytest.mark.parametrize("answer", ["Answer: 14", "So there are 14 left."])
@pytest.mark.parametrize(
    "remark",
    [
        "How sure I am of this answer: 80%",
        "Confidence in my answer: 9/10",
        "My confidence in this answer is 0.95.",
        "Confidence (0-100): 85",
        "**Confidence rating** - 4 out of 5",
        "Certainty: 99%",
        "Probability that this answer is correct: 0.9",
        "I am about 95% confident in this answer.",
        "(90% sure)",
        "I say this with 99.9% confidence.",
    ],
)
def test_a_line_about_confidence_is_no_answer(answer, remark):
    assert extract_answer(f"{answer}\n{remark}", "number") == "14"
    assert extract_answer(f"{remark}\n{answer}", "number") == "14"


@pytest.mark.parametrize(
    ("path", "number"),
    [
        ("Confidence: 90%. Answer: 14", "14"),
        ("I am 90% sure that the answer is 14.", "14"),
        ("I can say with confidence that the answer is 14.", "14"),
        ("Answer: 14\nCheck of the answer: 28 / 14 = 2", "14"),
        ("Answer: 14\nI rate this answer: 9/10", "14"),
        ("Answer: 14\nSource for this answer: page 3", "14"),
        ("The answer is 12. No: that leads to the final answer: 14", "14"),
        ("So the 95% confidence interval has a width of 14.", "14"),
        ("There are 5 in all.\nProbability: 0.2", "0.2"),
    ],
)
def test_a_remark_hides_no_answer(path, number):
    assert extract_answer(path, "number") == number


@pytest.mark.parametrize(
    "path",
    [
        "(A) is tempting, but it only reflects light. That leaves (B).",
        "A) moon only reflects light, so it is wrong. The best fit is the sun.",
        "A. The moon does not shine by itself.\nSo I pick B.",
        "Option A can be ruled out. It must be B.",
        "B is correct. D does not shine.",
        "B is correct. We can eliminate (D).",
        "The right one is (B). Option (D) is a common wrong choice.",
        "I pick (B). Many would pick (A), which is a trap.",
        "It is (B) rather than (D).",
        "It is (B), while (D) blocks light.",
        "The answer is not A but B.",
        "The answer is not A or C, but B.",
        "Answer: A is wrong, so B.",
        "Answer: (A) only reflects light, so the correct one is (B).",
        "Answer: Although (A) looks bright, (B) is right.",
        "The answer is B. The answer is not D.",
        "The answer is B. Option A is not the correct choice: it only reflects.",
        "The answer is (B), which is not a planet.",
        "(B) is the one that does not reflect.",
        "The answer is 'b'.",
        "Answer: “b”",
        'I choose "B".',
        "I would go with option ‘B’.",
        "'B'",
        "答案是「B」。",
        "'A' is wrong. 'B' is right.",
        "The answer is B: sun.",
        "B: sun",
    ],
)
def test_the_option_that_is_chosen_is_read(path):
    assert extract_answer(path, "choice", OPTIONS) == "B"


@pytest.mark.parametrize(
    "path",
    [
        "(A) only reflects light.",
        "Stars shine by themselves. Option D blocks light.",
        "One of them is a star. The mirror only reflects it.",
        "We can eliminate (D).",
        "(A) cannot be right.",
        "The answer is anything but (A).",
        "A) moon and B) sun. Both look bright.",
        "The star is (B). The runner-up is (A).",
        "One is a star. The others, such as (D), are not.",
        "moon\nsun",
        "A\nB",
    ],
)
def test_an_option_that_is_only_discussed_is_no_answer(path):
    assert extract_answer(path, "choice", OPTIONS) is None


@pytest.mark.parametrize(
    ("path", "choices", "letter"),
    [
        ("The answer is 'e'.", ["a", "e", "i", "o", "u"], "B"),
        ("The answer is the letter 'C', option (B).", ["K", "C", "S"], "B"),
        ("The word starts with 'A', so the answer is C.", ["pear", "fig", "apple"], "C"),
        ("The answer is the word that starts with 'A': apple.", ["pear", "fig", "apple"], "C"),
    ],
)
def test_a_quoted_letter_may_be_no_options_letter(path, choices, letter):
    assert extract_answer(path, "choice", choices) == letter


THINKING = [
    "<think>The answer is 999.</think>{}",
    "The answer is 999.</think>\n\n{}<|im_end|>",
    "[THINK]The answer is 999.[/THINK]{}",
    "<|channel|>analysis<|message|>The answer is 999.<|end|>"
    "<|start|>assistant<|channel|>final<|message|>{}<|return|>",
    "<|channel|>analysis<|message|>The answer is 999.<|end|>"
    "<|start|>assistant<|channel|>final <|constrain|>json<|message|>{}",
    "<|channel|>analysis<|message|>The answer is 999.<|end|>final<|message|>{}",
    "<|channel|>analysis<|message|>The answer is 999.<|end|><|start|>assistant<|message|>{}",
    "<|channel|>analysis<|message|>The answer is 999.<|end|>{}",
    "analysisThe answer is 999.assistantfinal{}",
    "{}",
]
STATEMENTS = [
    "{}",
    "**{}**",
    "The answer is {}.",
    'The answer is "{}".',
    "We had 998 at first. So the answer is **{}**, because 997 were lost.",
    "**Final answer:**\n\n{}",
    "<answer>{}</answer>",
    "So we get $\\boxed{{{}}}$.",
    '{{"reasoning": "Not 998.", "answer": "{}"}}',
    "The answer is 998. Wait, I miscounted. The answer is {}.",
]
REMARKS = ["", "\nConfidence: 80%", "\nHow sure I am of this answer: 7/10", "\n\nQ: 1 + 1?\nA: 2"]


@st.composite
def wrapped(draw, answer):
    statement = draw(st.sampled_from(STATEMENTS)).format(answer)
    return draw(st.sampled_from(THINKING)).format(statement + draw(st.sampled_from(REMARKS)))


@st.composite
def spelt_numbers(draw):
    """A spelling, and its value."""
    whole, eighths = draw(st.integers(1, 99_999)), draw(st.integers(1, 7))
    spelling, value = draw(
        st.sampled_from(
            [
                (f"{whole:,}", whole),
                (f"{whole} metres", whole),
                (f"{whole + eighths / 8}", whole + Fraction(eighths, 8)),
                (f"{whole} {eighths}/8", whole + Fraction(eighths, 8)),
                (f"{whole}/8", Fraction(whole, 8)),
            ]
        )
    )
    minus = draw(st.sampled_from(["", "-", "−"]))
    return minus + spelling, -value if minus else value


@given(st.data(), spelt_numbers())
def test_wrapping_a_number_keeps_its_value(data, number):
    spelling, value = number
    assert Fraction(extract_answer(data.draw(wrapped(spelling)), "number")) == value


@pytest.mark.parametrize(
    ("answer_type", "spelling", "reading"),
    [
        *(("choice", spelling, "B") for spelling in ("B", "(B)", "b", "B) sun", "sun")),
        ("yesno", "No", "no"),
        ("yesno", "True", "yes"),
        ("text", "New York", "new york"),
        ("text", "7-Eleven", "7-eleven"),
        ("math", "2^{10}", "2^{10}"),
        ("math", "(4, -1)", "(4,-1)"),
    ],
)
@given(st.data())
def test_wrapping_any_other_answer_keeps_its_reading(answer_type, spelling, reading, data):
    assert extract_answer(data.draw(wrapped(spelling)), answer_type, OPTIONS) == reading


SHAPES = ["{} hours {} minutes", "{} ft {} in", "{}:{}", "({}, {})", "{} to {}", "{}-Star {}"]


@given(
    st.data(),
    st.sampled_from(SHAPES),
    st.lists(
        st.tuples(st.integers(1, 4), st.integers(10, 13)), min_size=2, max_size=2, unique=True
    ),
)
def test_different_answers_never_merge(data, shape, pairs):
    assert tallies(*(data.draw(wrapped(shape.format(*pair))) for pair in pairs)) == 2

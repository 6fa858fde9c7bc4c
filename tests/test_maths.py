"""Equal expressions share a tally, and different ones never do. The cases are model-labelled."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from math_verify import parse, verify

from rose import Rose, extract_answer
from rose._answers.comparing import are_same
from support.scripted import embed, saying

# The spellings of a row are one answer, and no two rows are.
GROUPS = [
    [r"3\sqrt{2}", r"\sqrt{18}", r"3\sqrt2", "3√2", r"\frac{6}{\sqrt 2}", r"3\sqrt{2} \text{ cm}"],
    [r"3\sqrt{3}"],
    ["3", "x = 3", r"\sqrt[3]{27}", r"3^\circ", "3.0"],
    ["-2", r"\sqrt[3]{-8}"],
    ["2^{10}", "1024", "1,024", "2¹⁰", "4^5", "2^10"],
    ["10^{100}"],
    ["10^{100} + 1"],
    ["5!", "120", r"\binom{10}{3}"],
    [r"\frac{\pi}{2}", r"\pi/2", r"\dfrac12\pi", "π/2", r"\arcsin(1)"],
    ["1.570796"],
    [r"\frac{1}{3}", "1/3", r"0.\overline{3}", r"\tfrac{2}{6}"],
    ["0.333333"],
    [r"2\frac{1}{2}", "2.5", r"\frac52", r"2\frac12", "2 1/2"],
    ["0", r"\sin\pi", r"\ln 1"],
    ["(1, 2)", r"\left( 1,2 \right)", r"(\frac{2}{2}, 2)"],
    ["(2, 1)"],
    ["[1, 2)", r"x \in [1,2)"],
    ["1, 2", "2, 1", r"\{2, 1\}", "x = 1, x = 2", r"1 \text{ and } 2"],
    ["x = 1, y = 2", "y = 2, x = 1"],
    ["x = 2, y = 1"],
    [r"\pm 4", "4, -4"],
    [r"(-\infty, 0) \cup (1, \infty)", r"(1,\infty)\cup(-\infty,0)"],
    [r"(-\infty, 0] \cup (1, \infty)"],
    [r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}", r"\begin{bmatrix}1&2\\3&2^2\end{bmatrix}"],
    [r"\begin{pmatrix} 1 & 3 \\ 2 & 4 \end{pmatrix}"],
    ["(x+1)^2", "x^2 + 2x + 1", "1 + 2x + x^{2}", "y = (x+1)(1+x)"],
    ["(y+1)^2"],
    ["|x| + 1", r"\sqrt{x^2} + 1"],
    ["x + 1"],
    ["|x - 3|", "|3 - x|", r"\sqrt{(x-3)^2}"],
    ["3 - x"],
    ["|x - 4|"],
    ["|xy|", "|x||y|"],
    ["xy", r"y \cdot x"],
    ["|x - y|", "|y - x|"],
    ["||x| - |y||"],
    ["|x - 10^{30}|"],
    ["10^{30} - x"],
    ["|(x-300)(x-301)|"],
    ["(x-300)(x-301)"],
    ["|x| + |x - 1000|"],
    ["|x| + 1000 - x"],
    [r"\arcsin(\sin x)"],
    ["x"],
    [r"\frac{1}{2\sqrt{x}}", r"\frac{\sqrt{x}}{2x}", r"\frac12 x^{-1/2}"],
    [r"\sqrt{2} x", r"\frac{2x}{\sqrt2}"],
    ["2^{n+1}", r"2 \cdot 2^n"],
    ["(n+1)!", "(n+1) n!"],
    ["10^{-400}"],
    ["10^{-401}"],
    ["4 - i", "-i + 4"],
    ["4 + i"],
    [r"x \le 5", r"5 \geq x"],
    ["x < 5"],
    [r"\tan x", r"\frac{\sin x}{\cos x}"],
    [r"\log_2 7", r"\frac{\ln 7}{\ln 2}"],
    ["2:3", "2 : 3"],
    ["3:2"],
    ["4:30 PM", r"4:30 \text{ p.m.}"],
    ["4:30 AM"],
    ["101_2", "101_{2}"],
    ["101"],
    [r"\text{Even}", "even"],
]


def read(spelling):
    return extract_answer(f"So we get $\\boxed{{{spelling}}}$.", "math")


@pytest.mark.parametrize("group", GROUPS, ids=lambda group: group[0])
def test_a_row_is_one_answer_and_no_other(group):
    first = read(group[0])
    same = [s for row in GROUPS for s in row if are_same(first, read(s), "math")]
    assert same == group


def has_one_value_in_math_verify(one, other):
    # Its timeouts use a signal, which only the main thread may do.
    parsed = [parse(f"$\\boxed{{{text}}}$", parsing_timeout=None) for text in (one, other)]
    return verify(*parsed, timeout_seconds=None)


TERMS = st.sampled_from(["x", "y", "x - 3", "3 - x", "xy", "x + y", "x^3", "100 - x"])
# Some keep the value of the formula that they are applied to, and some only seem to.
REWRITINGS = st.sampled_from(
    [
        *("{0} + {1}", "{1} + {0}", "({0})({1})", "({1})({0})", "|{0}| + {1}", "|-({0})| + {1}"),
        *(
            "|({0})({1})|",
            "\\frac{{2({0}) + 2({1})}}{{2}}",
            "{0} - ({1})",
            "\\sqrt{{({0})^2}} + {1}",
        ),
    ]
)


@settings(max_examples=60)
@given(TERMS, TERMS, REWRITINGS, REWRITINGS)
def test_formulas_are_equal_where_math_verify_says_so(left, right, one_way, other_way):
    one, other = one_way.format(left, right), other_way.format(left, right)
    assert are_same(read(one), read(other), "math") == has_one_value_in_math_verify(one, other)


@pytest.mark.parametrize(
    "path",
    [
        "The answer is 3\\sqrt{2}.",
        "The answer is $3\\sqrt{2}$, because the sides are 3.",
        "**Answer:** \\(3\\sqrt{2}\\) units",
        "Each side is 3, so the diagonal is $\\sqrt{18}$.",
        "Each side is 3, so the diagonal is 3√2.",
        '{"answer": "3\\\\sqrt{2}"}',
    ],
)
def test_it_is_found_wherever_it_stands(path):
    assert are_same(extract_answer(path, "math"), "\\sqrt{18}", "math")


def test_a_plain_number_in_prose_is_maths_too():
    paths = [
        "So there are 84 jars in 7 crates.",
        "The answer is 84 jars in 7 crates.",
        "Answer: $84",
    ]
    assert [extract_answer(path, "math") for path in paths] == ["84"] * 3


def test_the_type_is_worked_out_and_the_first_spelling_is_kept():
    paths = [f"\\boxed{{{answer}}}" for answer in ("\\sqrt{8}", "2", "2\\sqrt2", "2 \\sqrt{3}")]
    with Rose(saying(*paths), embedder=embed, paths=4, method="rose") as reasoner:
        result = reasoner.ask("How long?")
    assert result.answer_type == "math"
    assert result.votes == {"\\sqrt{8}": 2, "2": 1, "2\\sqrt{3}": 1}


@pytest.mark.parametrize(
    ("answer", "number"),
    [
        ("2^{12}", "4096"),
        ("5\\sqrt{2}", "7.071068"),
        ("(4, -1)", None),
        ("7 - 2i", None),
        ("3:5", None),
        ("x^2+1", None),
    ],
)
def test_as_a_number_it_is_its_value_or_nothing_but_never_its_first_number(answer, number):
    assert (
        extract_answer(f"We start from 1. The answer is $\\boxed{{{answer}}}$.", "number") == number
    )


HOSTILE = [
    *("9^{9^{9^9}}", "(10^{9})!", "\\binom{10^{9}}{10^{8}}", "\\sin(10^{299})", "\\sqrt[0]{2}"),
    *(
        "(" * 140 + "1" + ")" * 140,
        "{" * 100 + "2^3" + "}" * 100,
        "9!" + "!" * 100,
        "\\exp(\\exp(99))",
    ),
    *("__import__('os').system('true')", "1/0^2", "\\infty - \\infty", "0^{-1}", "\\tan(\\infty)"),
]


def test_hostile_text_is_quick_in_threads_and_equals_nothing_else():
    def compare(text):
        assert extract_answer(f"\\boxed{{{text}}}", "number") != "9"
        assert not are_same(read(text) or "", "9", "math")

    with ThreadPoolExecutor(4) as threads:
        assert len(list(threads.map(compare, HOSTILE, timeout=60))) == len(HOSTILE)


PIECES = [
    *"019.,()[]{}^_!|+-/=:<x ",
    "\\frac",
    "\\sqrt",
    "\\pm",
    "\\log",
    "\\infty",
    "\\overline{3}",
    "\\{",
    "\\}",
    "i",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_any_formula_is_read_and_compared(pieces):
    extract_answer(f"\\boxed{{{''.join(pieces)}}}", "number")
    answer = read("".join(pieces))
    assert answer is None or (
        are_same(answer, answer, "math") and not are_same(answer, "77", "math")
    )

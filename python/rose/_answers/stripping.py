"""Removes a path's thinking, stray tokens and markup. This is stage one of reading."""

from __future__ import annotations

import re
import unicodedata

_THINKING = re.compile(
    r"""
      (?P<closes> </(?:seed:)?(?:think|thinking|thought)> | \[/THINK\] | ◁/think▷
        | <\|(?:end_of_thought|END_THINKING)\|> | <channel\|> | assistantfinal
        | <\|channel\|>final (?:\ ?<\|constrain\|>\w+)? )
    | (?P<ends_message> <\|end\|> (?:<\|start\|>assistant)? (?:final(?=<\|))? )
    | \A (?-i: analysis(?=[A-Z]) )  # gpt-oss, from a server that drops its special tokens
    | <(?:seed:)?(?:think|thinking|thought)> | \[THINK\] | ◁think▷
    | <\|(?:begin_of_thought|START_THINKING)\|> | <\|channel\|>(?:analysis|commentary)
    | <\|channel>thought
    """,
    re.I | re.X,
)
_END_TOKEN = re.compile(
    r"<[|｜](?:im_end|eot_id|eom_id|return|end(?:of|_of_|▁of▁)?(?:text|turn|▁sentence|sentence)?)[|｜]>"
    r"|</s>|<eos>|<end_of_turn>"
)
_OTHER_TOKEN = re.compile(r"<[|｜][^\s<>]{1,40}[|｜]>")
_NEXT_QUESTION = re.compile(r"\n[ \t*]{0,6}Q\d{0,2}\*{0,2}:")
_NEXT_HEADING = re.compile(r"\n[ \t*#]{0,6}(?:Question|Problem|User|Human) ?\d{0,2}\*{0,2}:", re.I)
_AN_ANSWER = re.compile(r"\banswer\W{0,3}(?:is\b|:)|\\boxed|^ {0,4}#### ?[-$\d]", re.I | re.M)
_BEFORE_A_VALUE = r"(?:[=({]|(?<!\S)\$|\b(?:is|equals|therefore|thus))"
_MARKUP = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"<<[^<>\n]{0,80}>>", ""),  # GSM8K's calculator notes
        (r"(\\[(\[]|\\boxed\{) {0,3}[-−] ", r"\1-"),
        (r"\\(?:text\w{0,2}|math\w{2}|mbox|boxed) ?\{([^{}]{0,200})\}", r"\1"),
        (r"(?<=\d)(?:\{,\}|,\\!|\\[,;! ]|[\u2009\u202f\u00a0])(?=\d{3})", ","),
        (r"(?<=\d)\{,\}(?=\d)", ","),
        (r"\\[()\[\],;! ]|\\left|\\right|\\displaystyle|\$\$|[\u00a0\u2009\u202f]", " "),
        (r"\\(?=[$%_&#])|`", ""),
        (r"\\(?:times|cdot)", "×"),
        (r"\\approx", "≈"),
        (r"[−﹣－‐‑]|(?<!\d)–(?=[$\d¼-¾\\])", "-"),
        # A minus may stand apart from its number only where nothing is there to subtract from.
        (rf"({_BEFORE_A_VALUE} {{0,3}})[-–] {{1,3}}(?=[$\d¼-¾\\])", r"\1-"),
        ("’", "'"),
    ]
]
_FORMULA_OR_PAIR = re.compile(
    r"\$[^\s$][^$\n]{0,80}(?<!\s)\$|\\[(\[].{0,80}?\\[)\]]|\\boxed ?\{[^{}]{0,80}\}"
    r"|[(\[{]-?\d{1,30},-?\d{1,30}[)\]}]"
)
_SMALL_FRACTION = re.compile("[⁰¹²³⁴-⁹]{1,3}⁄[₀-₉]{1,3}")
_EMPHASIS = re.compile(r"\*\*+|__+|(?<![\w)])[*_](?=[\w(])|(?<=[\w).])[*_](?![\w(])")
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_BETWEEN_SCRIPTS = re.compile(rf"(?<=[{_UNSPACED}])(?=[\dA-Za-z])|(?<=[\dA-Za-z])(?=[{_UNSPACED}])")


def visible(path: str) -> str:
    """Removes the path's thinking, what follows its end, and any next question that it invents."""
    kept: list[str] = []
    position, thinking = 0, False
    for mark in _THINKING.finditer(path):
        if mark["ends_message"] and not thinking:
            continue
        closes = bool(mark["closes"] or mark["ends_message"])
        if closes and not thinking:  # the chat template opened the block
            kept.clear()
        elif not thinking:
            kept.append(path[position : mark.start()])
        position, thinking = mark.end(), not closes
    text = "".join(kept) + ("" if thinking else path[position:])
    text = _OTHER_TOKEN.sub("", _END_TOKEN.split(text, maxsplit=1)[0]).strip()
    if run_on := _NEXT_QUESTION.search(text):
        text = text[: run_on.start()]
    # Models also use these headings to restate the question, so they count only after an answer.
    if (cue := _AN_ANSWER.search(text)) and (run_on := _NEXT_HEADING.search(text, cue.end())):
        text = text[: run_on.start()]
    return text.rstrip()


def plain(text: str) -> str:
    return re.sub(r"[ \t]+", " ", _EMPHASIS.sub("", without_markup(text)))


def without_markup(text: str) -> str:
    text = _FORMULA_OR_PAIR.sub(lambda found: as_a_list(found[0]), text)
    text = _SMALL_FRACTION.sub(lambda found: " " + unicodedata.normalize("NFKC", found[0]), text)
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    return text


def as_a_list(formula: str) -> str:
    """In LaTeX a decimal comma is written `{,}`, and a bare one divides a list."""
    return re.sub(r"(?<=\d),(?=\d{1,2}(?!\d|,\d{3})|\d{4})", ", ", formula)


def spaced(text: str) -> str:
    """Sets a number or a letter apart from a script that uses no spaces."""
    return text if text.isascii() else _BETWEEN_SCRIPTS.sub(" ", text)

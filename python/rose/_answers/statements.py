"""Finds the parts of a path that matter: what is visible, what is stated, and its sentences."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

# Fixed windows keep the time linear, whatever the patterns that run inside them.
_CLAUSE_LENGTH = 300
_MOST_CUES = 40
_ENDING_LENGTH = 4000

_THINK_TAG = re.compile(r"<(/?)think(?:ing)?>", re.I)
_NEXT_QUESTION = re.compile(r"\n[ \t*]{0,6}Q\d{0,2}\*{0,2}:")
_NEXT_HEADING = re.compile(r"\n[ \t*#]{0,6}(?:Question|Problem|User|Human) ?\d{0,2}\*{0,2}:", re.I)
_CUE = re.compile(
    r"""
      (?P<boxed> \\(?:boxed|fbox) \ ? \{ )
    | \b (?: answer | (?:correct|best|right|closest) \ (?:option|choice) ) [*_"']{0,3}
      (?: \ (?:to|for) \ (?:th(?:e|is)|your) (?: \ \w{1,12} )? \ (?:question|problem) )?
      (?: \ ? \( [^()\n]{1,30} \) )?
      (?: ,? \ (?:here|then|therefore|thus), ? | \ here )?
      (?: \s{1,3} (?: is | (?:would|should|will|must) \ be ) \b (?:n't)? | \ ? [:=：] (?!=) )
    | ^ \#{1,4} \ (?:final\ )? answer \ {0,3} $
    | <answer>
    | ^ \ {0,4} \#\#\#\# (?= \ {0,3} [-−$]{0,2} [\d.,/]{1,40} \ {0,3} \r? $ )
    | ^ (?-i:A): (?= \ {0,3} [-−$]{0,2} [\d.,/]{1,40} \Z )
    """,
    re.I | re.X | re.M,
)
_SUPPOSED = re.compile(r"\b(?:if|whether|unless|suppose|assume|assuming)(?: \w+){0,3} $", re.I)
# "This answer is correct because 14 * 6 = 84" states nothing new.
_REMARK = re.compile(
    r"(?:(?:indeed|also|clearly|not) )?(?:(?:in)?correct|right|wrong|valid|reasonable|consistent"
    r"|based|rounded|expressed|given|obtained|found|calculated|verified|confirmed)\b(?![.!]?$)",
    re.I,
)
_LEAD_IN = re.compile(
    r"(?:[\s:,\"'“‘>]|-\s|\.\.\.|(?:therefore|thus|simply)\b"
    r"|[a-z ]{1,30}:(?= ?\n)|as follows){0,60}",
    re.I,
)
_SENTENCE_END = re.compile(
    r"(?<!\bMr)(?<!\bMrs)(?<!\bMs)(?<!\bDr)(?<!\bSt)(?<!\bRs)(?<!\bapprox)(?<!\b[A-Z]\.[A-Z])"
    r"(?<!\bJan)(?<!\bFeb)(?<!\bAug)(?<!\bSep)(?<!\bSept)(?<!\bOct)(?<!\bNov)(?<!\bDec)"
    r"[.!?。][*\"”]{0,3}(?=\s|$)|\n|</answer>"
)
_MARKUP = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"<<[^<>\n]{0,80}>>", ""),  # GSM8K's calculator notes
        (r"\\(?:text\w{0,2}|math\w{2}|mbox|boxed) ?\{([^{}]{0,200})\}", r"\1"),
        (r"(?<=\d)(?:\{,\}|,\\!|\\[,;! ]|[\u2009\u202f\u00a0])(?=\d{3})", ","),
        (r"(?<=\d)\{,\}(?=\d)", ","),
        (r"\\[()\[\],;! ]|\\left|\\right|\$\$|[\u00a0\u2009\u202f]", " "),
        (r"\\(?=[$%])|`", ""),
        (r"\\(?:times|cdot)", "×"),
        (r"\\approx", "≈"),
        (r"[−﹣－]|(?<![\d])–(?=[$\d])", "-"),
        ("’", "'"),
    ]
]
_FORMULA_OR_PAIR = re.compile(
    r"\$[^\s$][^$\n]{0,80}(?<!\s)\$|\\[(\[].{0,80}?\\[)\]]|\\boxed ?\{[^{}]{0,80}\}"
    r"|[(\[{]-?\d{1,30},-?\d{1,30}[)\]}]"
)
_EMPHASIS = re.compile(r"\*\*+|__+|(?<![\w)])[*_](?=[\w(])|(?<=[\w).])[*_](?![\w(])")
_REFUSAL = re.compile(
    r"""
      \b (?: (?: I | we | one | you ) (?: 'm | 're | \ am | \ are | \ still )?
             \ (?: can\ ?not | can't | could\ not | couldn't | won't | (?:un|not\ )able\ to )
           | (?: cannot | can't | can\ not ) \ be
           | (?: (?:im|not\ |isn't\ )possible | no\ way | unable ) \ to )
      (?: \ \w{1,12}ly )? \ (?: determin | work(?:ed)?\ out | answer | calculat | solv | choos
           | say | tell | know | help | assist | provid | comput | find | pick | select | decid
           | give | do\ that )
    | \b (?: not\ (?:have\ )?enough | \w{2,4}n't\ (?:have\ )?enough | insufficient | need\ more )
      \ (?:information|data|context|details)
    | \b I\ (?: do\ not | don't ) \ know | \b I (?:'m|\ am) \ (?:sorry|not\ sure)
    """,
    re.I | re.X,
)
_CONCLUDING = re.compile(
    r"=|(?:^|[.\n] ?)(?:so|therefore|thus|hence|however|assuming)\b|\bbut (?:we|I) can (?!not)",
    re.I,
)


class Statement(NamedTuple):
    """The words after a cue such as "the answer is", and where the cue ends in the path."""

    clause: str
    position: int


def visible(path: str) -> str:
    """The path without its thinking, or a next question of its own invention."""
    kept: list[str] = []
    position, thinking = 0, False
    for tag in _THINK_TAG.finditer(path):
        closes = bool(tag[1])
        if closes and not thinking:  # the chat template opened the block
            kept.clear()
        elif not thinking:
            kept.append(path[position : tag.start()])
        position, thinking = tag.end(), not closes
    text = ("".join(kept) + ("" if thinking else path[position:])).strip()
    if run_on := _NEXT_QUESTION.search(text):
        text = text[: run_on.start()]
    # Models also use these headings to restate the question, so they count only after an answer.
    if (cue := _CUE.search(text)) and (run_on := _NEXT_HEADING.search(text, cue.end())):
        text = text[: run_on.start()]
    return text.rstrip()


def statements(text: str) -> Iterator[Statement]:
    """What the path states outright as its answer, the last statement first."""
    for cue in reversed(deque(_CUE.finditer(text), _MOST_CUES)):
        if _SUPPOSED.search(text[max(0, cue.start() - 40) : cue.start()]):
            continue
        following = text[cue.end() : cue.end() + 4 * _CLAUSE_LENGTH]
        following = plain(
            _as_a_list(_up_to_closing_brace(following)) if cue["boxed"] else following
        )
        if lead_in := _LEAD_IN.match(following):
            following = following[lead_in.end() :]
        clause = _SENTENCE_END.split(following[:_CLAUSE_LENGTH], maxsplit=1)[0].strip()
        if clause and not _REMARK.match(clause):
            yield Statement(f"not {clause}" if cue[0].endswith("n't") else clause, cue.end())


def ending(text: str) -> list[str]:
    """The last sentences, with their emphasis kept."""
    parts = _SENTENCE_END.split(_without_markup(text[-_ENDING_LENGTH:]))
    return [sentence for part in parts if (sentence := part.strip()) and re.search(r"\w", sentence)]


def opening(text: str) -> str:
    return plain(text[:_CLAUSE_LENGTH]).strip()


def plain(text: str) -> str:
    return re.sub(r"[ \t]+", " ", _EMPHASIS.sub("", _without_markup(text)))


def refuses(text: str) -> bool:
    """Whether the path declines to answer, and reaches no conclusion after that."""
    text = plain(text[-_ENDING_LENGTH:])
    refusals = list(_REFUSAL.finditer(text))
    if not refusals or _CONCLUDING.search(text, refusals[-1].end()):
        return False
    # A passing "we cannot find this directly", with more work after it, is no refusal.
    return refusals[-1][0].startswith("I") or len(ending(text[refusals[-1].start() :])) <= 2


def _without_markup(text: str) -> str:
    text = _FORMULA_OR_PAIR.sub(lambda found: _as_a_list(found[0]), text)
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    return text


def _as_a_list(formula: str) -> str:
    """In LaTeX a decimal comma is written `{,}`, and a bare one divides a list."""
    return re.sub(r"(?<=\d),(?=\d{1,2}(?!\d|,\d{3})|\d{4})", ", ", formula)


def _up_to_closing_brace(text: str) -> str:
    depth = 1
    for brace in re.finditer("[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return text[: brace.start()]
    return ""

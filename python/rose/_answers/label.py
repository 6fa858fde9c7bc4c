"""A user's own set of labels, and which of them a reply gives."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rose._answers.structured import LABEL_NAMES, stated_in_object

MAX_LABELS = 1000
_LONGEST_NAME, _LONGEST_DESCRIPTION = 200, 2000
_WRAPPING = " \t\"'`*“”‘’«»「」"
_CUE = re.compile(
    rf"\b(?:answer|{'|'.join(LABEL_NAMES)})\**(?: is\b:?| would be\b| ?[:：])\**\s*([^\n]*)", re.I
)
_REASON_FOLLOWS = re.compile(r"[.!。] |,? (?:because|since)\b|: | [-–—] | \(")
_LONGEST_READ = 4000


class Labels:
    """Each is known by its exact spelling, and by a looser one that no other label shares."""

    def __init__(self, given: Iterable[str] | Mapping[str, str]) -> None:
        self.descriptions = dict(given) if isinstance(given, Mapping) else dict.fromkeys(given, "")
        self.names = tuple(self.descriptions)
        self._spellings: dict[str, str] = {}
        for spell in (loosely, str.casefold):
            counts = Counter(map(spell, self.names))
            self._spellings |= {spell(n): n for n in self.names if counts[spell(n)] == 1}

    def named(self, text: str) -> str | None:
        """The label that `text` is, and nothing more."""
        bare = text.strip()
        unwrapped = bare.strip(_WRAPPING)
        for form in (bare, bare.removesuffix("."), unwrapped.rstrip(".!。").strip(_WRAPPING)):
            if form in self.descriptions:
                return form
            if found := self._spellings.get(form.casefold()) or self._spellings.get(loosely(form)):
                return found
        return None

    def required(self, answer: object) -> str:
        """As `named`, for what a person gave."""
        if not isinstance(answer, (str, int, float)):
            raise ValueError(f"a label must be a text, not {type(answer).__name__}")
        if (label := self.named(text := str(answer))) is not None:
            return label
        close = difflib.get_close_matches(text[:_LONGEST_NAME], self.names, 1)
        hint = f": did you mean {close[0]!r}?" if close else ""
        raise ValueError(f"{text[:60]!r} is not one of the {len(self.names):,} labels{hint}")

    def read(self, reply: str) -> str | None:
        """A label that is only mentioned is no answer: "not a refund" names one too."""
        for stated in _statements(reply):
            ends = [found.start() for found in _REASON_FOLLOWS.finditer(stated[:400])]
            for end in [len(stated), *reversed(ends)]:  # the longest first, as one may be a prefix
                if (label := self.named(stated[:end])) is not None:
                    return label
        return None

    def line(self, name: str) -> str:
        return ": ".join(filter(None, [name, self.descriptions[name]]))


def loosely(name: str) -> str:
    return " ".join(re.sub(r"[_-]", " ", unicodedata.normalize("NFKC", name)).casefold().split())


def checked_labels(name: str, value: Any) -> list[str] | dict[str, str]:
    """As JSON holds them."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, (str, bytes)) or not isinstance(value, Iterable):
        raise ValueError(f"{name} must be a list of names, or a mapping of names to descriptions")
    given = sorted(value, key=str) if isinstance(value, (set, frozenset)) else list(value)
    if not 1 <= len(given) <= MAX_LABELS:
        raise ValueError(f"there must be 1 to {MAX_LABELS:,} {name}, not {len(given):,}")
    names = list(map(checked_label, given))
    if twice := [label for label, count in Counter(names).items() if count > 1]:
        raise ValueError(f"the label {twice[0]!r} is given twice")
    if not isinstance(value, Mapping):
        return names
    return dict(zip(names, map(_description, value.values()), strict=True))


def checked_label(label: object) -> str:
    if isinstance(label, bool) or not isinstance(label, (str, int)):
        raise ValueError(f"a label must be a text, not {label!r:.60}")
    text = str(label).strip()
    if not 0 < len(text) <= _LONGEST_NAME or re.search("[\0-\x1f\ud800-\udfff]", text):
        raise ValueError(f"a label is one line of 1 to {_LONGEST_NAME} characters: {text!r:.60}")
    return text


def _description(text: object) -> str:
    if not isinstance(text, (str, type(None))) or len(text or "") > _LONGEST_DESCRIPTION:
        raise ValueError(f"a description is a text of up to {_LONGEST_DESCRIPTION:,} characters")
    (text or "").encode()  # a lone surrogate raises a ValueError
    return " ".join((text or "").split())


def _statements(reply: str) -> Iterator[str]:
    """Where a label may stand. Once the reply says what its answer is, nothing else counts."""
    lines = [line for line in reply[-_LONGEST_READ:].splitlines() if line.strip(" `")]
    if (value := stated_in_object(reply)) is not None:
        yield value
    elif cues := _CUE.findall("\n".join(lines)):
        yield from lines[: len(lines) == 1]  # a label may itself read like a cue
        yield cues[-1]
    else:
        yield from lines[-1:] + lines[:1]

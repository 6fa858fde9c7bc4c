"""Compares two formulas in LaTeX or plain notation by their values in mpmath.

Nothing is passed to `eval`, and every step refuses an operand that would make it slow, so no timer
is needed.
"""

from __future__ import annotations

import functools
import random
import re
import threading
from typing import Any, NamedTuple

_DIGITS, _AGREED_DIGITS, _LARGEST_POWER_OF_TEN = 400, 330, 300
_MOST_TOKENS = 120
_POINTS = range(1, 33)
_FUNCTIONS = "arcsin|arccos|arctan|sinh|cosh|tanh|sin|cos|tan|cot|sec|csc|exp|ln|log"
_GREEK = "alpha|beta|gamma|delta|theta|lambda|mu|sigma|omega|phi|rho|tau"
_TOKEN = re.compile(
    rf"""\s* (?: (?P<repeating> \d*\.\d*\\overline\{{\d{{1,30}}\}} ) | (?P<number> \d*\.\d+ | \d+ )
    | \\? (?P<name> {_FUNCTIONS} | sqrt | frac | binom | pi | infty | {_GREEK} )
    | (?P<sign> [-+*/^!(){{}}\[\]|_] | [A-Za-z] ) )""",
    re.X | re.A,
)
_CLOSING = {"(": ")", "{": "}", "[": "]"}
_per_thread = threading.local()


class Evaluation(NamedTuple):
    value: Any
    has_variables: bool
    under_roots: list[Any]
    """Lists the values between bars or under a root. The formula has a corner where one is zero."""


@functools.lru_cache(4096)
def evaluated(formula: str, point: int = _POINTS[0]) -> Evaluation | None:
    """Returns `None` if the formula is not understood, or has no value of a usable size there."""
    tokens, position = list[str](), 0
    while position < len(formula):
        if len(tokens) > _MOST_TOKENS or not (found := _TOKEN.match(formula, position)):
            return None
        tokens.append(found[found.lastgroup or 0])
        position = found.end()
    parser = _Parser(tokens, point)
    try:
        value = parser.sum()
    except (ArithmeticError, IndexError, RecursionError, TypeError, ValueError):
        return None
    if parser.tokens or parser.maths.isnan(value):
        return None
    return Evaluation(value, parser.has_variables, parser.under_roots)


def are_equal(one: str, other: str) -> bool:
    """Compares two formulas that `evaluated` understands.

    Smooth formulas that agree at a random point agree everywhere, but `|x - 3|` is `3 - x` on half
    the line. So both must have a corner or neither, and they must agree at points of many sizes.
    """
    if _has_corner(one) != _has_corner(other):
        return False
    for point in _POINTS:
        ours, theirs = evaluated(one, point), evaluated(other, point)
        if ours is None or theirs is None:
            continue
        if not are_close(ours.value, theirs.value):
            return False
        if not (ours.has_variables or theirs.has_variables):
            break
    return True


def _has_corner(formula: str) -> bool:
    """Says whether a variable stands between bars or under a root."""
    here, there = evaluated(formula, _POINTS[0]), evaluated(formula, _POINTS[1])
    return bool(here and there and here.under_roots != there.under_roots)


def are_close(one: Any, other: Any) -> bool:
    maths = _context()
    if maths.isinf(one) or maths.isinf(other):
        return bool(one == other)
    size = max(abs(one), abs(other), maths.mpf(10) ** (_AGREED_DIGITS - _DIGITS + 20))
    return bool(abs(one - other) <= size * maths.mpf(10) ** -_AGREED_DIGITS)


def _context() -> Any:
    """Returns this thread's own context, since mpmath changes its precision as it works."""
    if not hasattr(_per_thread, "maths"):
        import mpmath

        _per_thread.maths = mpmath.MPContext()
        _per_thread.maths.dps = _DIGITS
    return _per_thread.maths


class _Parser:
    def __init__(self, tokens: list[str], point: int) -> None:
        self.tokens, self.maths, self._point, self._in_bars = tokens[::-1], _context(), point, False
        self.has_variables = False
        self.under_roots: list[Any] = []

    def sum(self) -> Any:
        total = self._product()
        while self._peek() in ("+", "-"):
            total += self._product()
        return total

    def _product(self) -> Any:
        value = self._signed()
        while True:
            if self._take_if("/"):
                value /= self._signed()
            elif self._take_if("*"):
                value *= self._signed()
            elif self._starts_a_factor():
                value *= self._power()
            else:
                # What rounding leaves of a zero, as in sin π, is zero.
                return self._checked_size(self.maths.chop(value, self.maths.eps * 10**10))

    def _signed(self) -> Any:
        if self._take_if("-"):
            return -self._signed()
        return self._signed() if self._take_if("+") else self._power()

    def _power(self) -> Any:
        value = self._atom()
        while self._take_if("!"):
            value = self._checked_size(self.maths.factorial(self._checked_small(value)))
        return self._raised(value, self._signed()) if self._take_if("^") else value

    def _atom(self) -> Any:
        maths, token = self.maths, self.tokens.pop()
        if token in _CLOSING:
            return self._closed_by(_CLOSING[token])
        if token == "|":
            self._in_bars = True
            value, self._in_bars = self._closed_by("|"), False
            self.under_roots.append(value)
            return abs(value)
        if token[0] in "0123456789.":
            return self._number(token)
        if token == "frac":
            return self._argument() / self._argument()
        if token == "binom":
            return maths.binomial(
                self._checked_small(self._argument()), self._checked_small(self._argument())
            )
        if token == "sqrt":
            degree, value = self._atom() if self._peek() == "[" else 2, self._argument()
            is_odd_of_negative = maths.im(value) == 0 and maths.re(value) < 0 and degree % 2 == 1
            root = self._raised(-value if is_odd_of_negative else value, 1 / maths.mpf(degree))
            return -root if is_odd_of_negative else root
        if re.fullmatch(_FUNCTIONS, token):
            return self._function(token)
        constants = {"pi": maths.pi, "e": maths.e, "i": maths.j, "infty": maths.inf}
        return +constants[token] if token in constants else self._variable(token)

    def _number(self, token: str) -> Any:
        start, _, period = token.removesuffix("}").partition("\\overline{")
        value = self.maths.mpf(f"0{start}0" if start.endswith(".") else f"0{start}")
        if period:
            scale = 10 ** len(start.partition(".")[2]) * (10 ** len(period) - 1)
            return value + self.maths.mpf(period) / scale
        parts = self.tokens[-7:][::-1]
        is_mixed = (
            len(parts) == 7 and parts[0] == "frac" and (token + parts[2] + parts[5]).isdigit()
        )
        if self._peek()[:1].isdigit() or self._peek() == "_":  # two numbers, or another base
            raise ValueError(token)
        return value + self._atom() if is_mixed else value

    def _function(self, name: str) -> Any:
        base = self._argument() if name == "log" and self._take_if("_") else None
        power = self._argument() if self._take_if("^") else 1
        if power != abs(power):  # which stands for the inverse function
            raise ValueError(name)
        value = self._atom() if self._peek() in _CLOSING else self._power()
        while self._peek().isalpha() and not re.fullmatch(_FUNCTIONS, self._peek()):
            value *= self._power()
        if name == "log":  # its base is 10 for some and e for others, so it equals neither
            value = self.maths.log(value, base or self._variable("log") ** 2 + 2)
        else:
            value = getattr(self.maths, name.replace("arc", "a"))(
                value if name == "ln" else self._checked_small(value)
            )
        return value if power == 1 else self._raised(value, power)

    def _variable(self, name: str) -> Any:
        if not name.isalpha():
            raise ValueError(name)
        if self._take_if("_"):
            name += str(self._argument())
        if self._peek().isdigit():  # "2 ft 3 in" is no product
            raise ValueError(name)
        self.has_variables = True
        # Each variable has a sign and a size of its own, and later points reach further from 1.
        draw, reach = random.Random(f"{name} {self._point}"), self._point / 3
        return draw.choice([1, -1]) * self.maths.mpf(10 ** draw.uniform(-reach, reach))

    def _argument(self) -> Any:
        """Reads a command's argument. In `\\frac12` each digit is one."""
        if self._peek().isdigit():
            digits = self.tokens.pop()
            if len(digits) > 1:
                self.tokens.append(digits[1:])
            return self.maths.mpf(digits[0])
        return self._atom()

    def _closed_by(self, closing: str) -> Any:
        value = self.sum()
        if not self._take_if(closing):
            raise ValueError(closing)
        return value

    def _raised(self, base: Any, exponent: Any) -> Any:
        if not self.maths.isint(exponent):
            self.under_roots.append(base)
        return self._checked_size(self.maths.power(base, self._checked_small(exponent)))

    def _checked_small(self, value: Any) -> Any:
        if not abs(value) <= 1000:
            raise ValueError("too large")
        return value

    def _checked_size(self, value: Any) -> Any:
        """Refuses a size at which a difference of 1 would be lost in rounding."""
        size, largest = abs(value), self.maths.mpf(10) ** _LARGEST_POWER_OF_TEN
        if size and not self.maths.isinf(size) and not 1 / largest <= size <= largest:
            raise ValueError("out of range")
        return value

    def _starts_a_factor(self) -> bool:
        token = self._peek()
        return token[:1].isalnum() or token in _CLOSING or (token == "|" and not self._in_bars)

    def _peek(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def _take_if(self, token: str) -> bool:
        return self._peek() == token and bool(self.tokens.pop())

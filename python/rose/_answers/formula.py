"""Evaluates one formula in LaTeX or plain notation with mpmath, at a fixed value of each variable.

Two formulas that agree to 330 digits at two such points are taken as equal. Nothing is passed to
`eval`, and every step refuses an operand that would make it slow, so no timer is needed.
"""

from __future__ import annotations

import re
import threading
from typing import Any

_DIGITS, _AGREED_DIGITS, _LARGEST_POWER_OF_TEN = 400, 330, 300
_MOST_TOKENS = 120
POINTS = (1, -1)
_TRIGONOMETRIC = (
    "arcsin",
    "arccos",
    "arctan",
    "sinh",
    "cosh",
    "tanh",
    "sin",
    "cos",
    "tan",
    "cot",
    "sec",
    "csc",
)
_FUNCTIONS = (*_TRIGONOMETRIC, "exp", "ln", "log")
_GREEK = "alpha|beta|gamma|delta|theta|lambda|mu|sigma|omega|phi|rho|tau"
_TOKEN = re.compile(
    rf"""\s* (?: (?P<repeating> \d*\.\d*\\overline\{{\d{{1,30}}\}} ) | (?P<number> \d*\.\d+ | \d+ )
    | \\? (?P<name> {"|".join(_FUNCTIONS)} | sqrt | frac | binom | pi | infty | {_GREEK} )
    | (?P<sign> [-+*/^!(){{}}\[\]|_] | [A-Za-z] ) )""",
    re.X | re.A,
)
_CLOSING = {"(": ")", "{": "}", "[": "]"}
_own = threading.local()


class NoFormulaError(ValueError):
    """It is not understood, or too large to evaluate."""


def value_of(formula: str, point: int = POINTS[0]) -> Any:
    """An mpmath number."""
    tokens, position, formula = list[str](), 0, formula.strip()
    while position < len(formula):
        if len(tokens) > _MOST_TOKENS or not (found := _TOKEN.match(formula, position)):
            raise NoFormulaError(formula)
        tokens.append(found[found.lastgroup or 0])
        position = found.end()
    parser = _Parser(tokens, point)
    try:
        value = parser.sum()
    except (ArithmeticError, IndexError, RecursionError, TypeError, ValueError) as error:
        raise NoFormulaError(formula) from error
    if parser.tokens or parser.maths.isnan(value):
        raise NoFormulaError(formula)
    return value


def are_close(one: Any, other: Any) -> bool:
    maths = _context()
    if maths.isinf(one) or maths.isinf(other):
        return bool(one == other)
    size = max(abs(one), abs(other), maths.mpf(10) ** (_AGREED_DIGITS - _DIGITS + 20))
    return bool(abs(one - other) <= size * maths.mpf(10) ** -_AGREED_DIGITS)


def _context() -> Any:
    """One for each thread, since mpmath changes a context's precision as it works."""
    if not hasattr(_own, "maths"):
        import mpmath

        _own.maths = mpmath.MPContext()
        _own.maths.dps = _DIGITS
    return _own.maths


class _Parser:
    def __init__(self, tokens: list[str], point: int) -> None:
        self.tokens, self.maths, self._point, self._in_bars = tokens[::-1], _context(), point, False

    def sum(self) -> Any:
        total = self._product()
        while self._next() in ("+", "-"):
            total += self._product()
        return total

    def _product(self) -> Any:
        value = self._signed()
        while True:
            if self._takes("/"):
                value /= self._signed()
            elif self._takes("*"):
                value *= self._signed()
            elif self._starts_a_factor():
                value *= self._power()
            else:
                return self._bounded(value)

    def _signed(self) -> Any:
        if self._takes("-"):
            return -self._signed()
        return self._signed() if self._takes("+") else self._power()

    def _power(self) -> Any:
        value = self._atom()
        while self._takes("!"):
            value = self._bounded(self.maths.factorial(self._small(value)))
        return self._raised(value, self._signed()) if self._takes("^") else value

    def _atom(self) -> Any:
        maths, token = self.maths, self.tokens.pop()
        if token in _CLOSING:
            return self._closed_by(_CLOSING[token])
        if token == "|":
            self._in_bars = True
            value, self._in_bars = self._closed_by("|"), False
            return abs(value)
        if token[0] in "0123456789.":
            return self._number(token)
        if token == "frac":
            return self._argument() / self._argument()
        if token == "binom":
            return maths.binomial(self._small(self._argument()), self._small(self._argument()))
        if token == "sqrt":
            degree, value = self._atom() if self._next() == "[" else 2, self._argument()
            is_odd_of_negative = maths.im(value) == 0 and maths.re(value) < 0 and degree % 2 == 1
            root = self._raised(-value if is_odd_of_negative else value, 1 / maths.mpf(degree))
            return -root if is_odd_of_negative else root
        if token in _FUNCTIONS:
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
        if self._next()[:1].isdigit() or self._next() == "_":  # two numbers, or another base
            raise NoFormulaError(token)
        return value + self._atom() if is_mixed else value

    def _function(self, name: str) -> Any:
        base = self._argument() if name == "log" and self._takes("_") else None
        power = self._argument() if self._takes("^") else 1
        if power != abs(power):  # which stands for the inverse function
            raise NoFormulaError(name)
        value = self._atom() if self._next() in _CLOSING else self._power()
        while self._next().isalpha() and self._next() not in _FUNCTIONS and value is not None:
            value *= self._power()
        if name == "log":  # its base is 10 for some and e for others, so it equals neither
            value = self.maths.log(value, base or self._variable("log") ** 2 + 2)
        else:
            value = getattr(self.maths, name.replace("arc", "a"))(
                value if name == "ln" else self._small(value)
            )
        return self._raised(value, power)

    def _variable(self, name: str) -> Any:
        if not name.isalpha():
            raise NoFormulaError(name)
        if self._takes("_"):
            name += str(self._argument())
        seed = int.from_bytes(f"{name}{self._point}".encode(), "big") % 1_000_003
        return self._point * (1 + self.maths.frac(self.maths.log(seed + 2) * 1000))

    def _argument(self) -> Any:
        """In `\\frac12` each digit is one."""
        if self._next().isdigit():
            digits = self.tokens.pop()
            self.tokens += [digits[1:]] * (len(digits) > 1)
            return self.maths.mpf(digits[0])
        return self._atom()

    def _closed_by(self, closing: str) -> Any:
        value = self.sum()
        if not self._takes(closing):
            raise NoFormulaError(closing)
        return value

    def _raised(self, base: Any, exponent: Any) -> Any:
        return self._bounded(self.maths.power(base, self._small(exponent)))

    def _small(self, value: Any) -> Any:
        if not abs(value) <= 1000:
            raise NoFormulaError("too large")
        return value

    def _bounded(self, value: Any) -> Any:
        """Beyond this, a difference of 1 would be lost in rounding."""
        size = abs(value)
        is_dust = size < self.maths.mpf(10) ** -_AGREED_DIGITS and self.maths.mag(size) > -1400
        if size and not (
            is_dust
            or self.maths.isinf(size)
            or abs(self.maths.log10(size)) <= _LARGEST_POWER_OF_TEN
        ):
            raise NoFormulaError("too large")
        return value

    def _starts_a_factor(self) -> bool:
        token = self._next()
        return token[:1].isalnum() or token in _CLOSING or (token == "|" and not self._in_bars)

    def _next(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def _takes(self, token: str) -> bool:
        return self._next() == token and bool(self.tokens.pop())

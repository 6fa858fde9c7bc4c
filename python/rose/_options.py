"""Names an option as its reader gives it: as a flag in a command, and as a keyword in Python.

Messages are written with the flags.
"""

from __future__ import annotations

import contextlib
import re
import threading
from collections.abc import Iterator

_FLAG = re.compile(
    r"(?<![\w'\"-])--(?:(?P<switch>no-header|same-model|retry-failed)"
    r"|(?P<text>format|encoding|gold-as) (?P<value>\w+)"
    r"|(?P<other>(?:question|choices|id|gold)-column|sheet|data-dir|base-url))(?![\w-])"
)
_in_a_command = threading.Event()


@contextlib.contextmanager
def as_a_command() -> Iterator[None]:
    _in_a_command.set()
    try:
        yield
    finally:
        _in_a_command.clear()


def for_the_reader(message: str) -> str:
    return message if _in_a_command.is_set() else _FLAG.sub(_keyword, message)


def _keyword(flag: re.Match[str]) -> str:
    name = (flag["switch"] or flag["text"] or flag["other"]).replace("-", "_")
    if flag["switch"]:
        return f"{name}=True"
    return f'{name}="{flag["value"]}"' if flag["text"] else f"{name}="

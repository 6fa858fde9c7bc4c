"""A server's named tasks, from a TOML file."""

from __future__ import annotations

import os
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from rose._cli.opening import method_from
from rose._errors import InputError
from rose._pipeline.settings import SETTINGS, VALUE_NAMES
from rose._pool.location import is_url

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_KEYS = ("pool", "method", "answer_type", "content", *VALUE_NAMES)


def read_tasks(file: Path) -> dict[str, dict[str, Any]]:
    """Gives each task's settings. A file that one names is looked for beside this one."""
    try:
        whole = tomllib.loads(file.read_text("utf-8-sig"))
        tasks = whole.get("tasks")
        if whole.keys() != {"tasks"} or not (isinstance(tasks, dict) and tasks):
            raise ValueError("it must hold nothing but one or more [tasks.NAME] tables")
        read = {name: _task(name, fields, file.parent) for name, fields in tasks.items()}
        places = Counter((task.get("pool"), task.get("task")) for task in read.values())
        if max(places.values()) > 1:
            raise ValueError("two tasks have one pool: give each a `task` name of its own")
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None
    return read


def _task(name: str, fields: Any, folder: Path) -> dict[str, Any]:
    if not isinstance(fields, dict):
        raise ValueError(f"tasks.{name} must be a table")
    if unknown := [key for key in fields if key not in _KEYS]:
        raise ValueError(f"tasks.{name} has no setting {unknown[0]!r}")
    if fields.get("content", "answer") not in ("answer", "reasoning"):
        raise ValueError(f"tasks.{name}: content must be answer or reasoning")
    task = dict(fields)
    for key, value in fields.items():
        if key in SETTINGS and (read := SETTINGS[key].read) and isinstance(value, str):
            task[key] = read(os.fspath(folder / value))
    if "method" in task:
        task["method"] = method_from(str(task["method"]))
    if "pool" not in task:  # it shares the command's pool with the others
        task.setdefault("task", name)
    elif not is_url(pool := str(task["pool"])):
        task["pool"] = os.path.realpath(folder / os.path.expanduser(pool))
    return task

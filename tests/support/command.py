"""Runs the `rose` command as a user would."""

import contextlib
import io
import json
import os
import subprocess
import sys
import time
import warnings
from subprocess import PIPE
from unittest import mock

from rose._cli.main import main
from support import forks

ROSE = [sys.executable, "-m", "rose"]


def served_by(server, method="rose"):
    flags = ["--base-url", server.url, "--model", "mock", "--embedder", "api:mock", "--paths", "5"]
    return [*flags, "--method", method] if method else flags


def rose(*arguments, input="", cwd=None):
    """Calls the command in this process, and gives what `launched` would."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    source = io.TextIOWrapper(io.BytesIO(input.encode()), "utf-8")
    with (
        _inside(cwd or os.getcwd()),
        mock.patch.multiple(sys, stdin=source, stdout=out, stderr=err, path=list(sys.path)),
        mock.patch("signal.signal"),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("default", UserWarning)
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        out.flush()
    printed = out.buffer.getvalue().decode()
    return subprocess.CompletedProcess(arguments, status, printed, err.getvalue())


@contextlib.contextmanager
def _inside(folder):
    """Works in `folder`, and afterwards forgets the user's modules that were imported from it."""
    before, loaded = os.getcwd(), set(sys.modules)
    os.chdir(folder)
    try:
        yield
    finally:
        for name in sys.modules.keys() - loaded:
            if os.path.exists(f"{name}.py"):
                del sys.modules[name]
        os.chdir(before)


def started(*arguments, **options):
    """The command's process, under way. `options` are those of `subprocess.Popen`."""
    return forks.python("-m", "rose", *arguments, **options)


def launched(*arguments, input=None, **options):
    """Runs the command as a process, for a test of signals, limits or a closed pipe."""
    if input is not None:
        options["stdin"] = PIPE
    with started(*arguments, stdout=PIPE, stderr=PIPE, **options) as process:
        try:
            out, err = process.communicate(input, timeout=600)
        finally:
            process.kill()
    return subprocess.CompletedProcess(arguments, process.returncode, out, err)


@contextlib.contextmanager
def serving(*arguments, command="serve", **options):
    """Yields the process of `rose serve`, with its base URL as `url`."""
    with started(command, "--port", 0, *arguments, stderr=PIPE, **options) as process:
        try:
            said = []
            for line in process.stderr:
                said.append(line)
                if line.startswith("Serving on"):
                    break
            else:
                raise RuntimeError(f"rose serve did not start: {said}")
            process.url, process.said = line.split()[-1], "".join(said)
            yield process
        finally:
            process.kill()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def error_of(finished):
    """An expected failure is a non-zero exit and one line."""
    assert finished.returncode > 0
    assert "Traceback" not in finished.stderr
    (line,) = [line for line in finished.stderr.splitlines() if "error" in line]
    return line

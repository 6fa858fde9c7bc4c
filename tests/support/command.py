"""Runs the `rose` command as a user would."""

import json
import subprocess
import sys

ROSE = [sys.executable, "-m", "rose"]


def served_by(server):
    return ["--base-url", server.url, "--model", "mock", "--embedder", "api:mock", "--paths", "5"]


def rose(*arguments, **options):
    command = [*ROSE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **options)


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def error_of(finished):
    """An expected failure is a non-zero exit and one line."""
    assert finished.returncode > 0
    assert "Traceback" not in finished.stderr
    (line,) = [line for line in finished.stderr.splitlines() if "error" in line]
    return line

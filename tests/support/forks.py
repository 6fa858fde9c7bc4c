"""Python processes that start at once, as forks of one that has done the imports.

Each is a process of its own with a whole interpreter's exit, so signals, limits and statuses are
real. It is not forked from the tests' process, which has threads, patches and open files.
"""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from subprocess import DEVNULL, PIPE, STDOUT

_OPTIONS = {"stdin", "stdout", "stderr", "env", "cwd"}
_server = None


def python(*arguments, **options):
    """`subprocess.Popen` of this Python, in text mode, and a fork wherever that is the same."""
    arguments = list(map(str, arguments))
    if _server and _server.can_start(arguments, options):
        return _Fork(_server, arguments, **options)
    return subprocess.Popen([sys.executable, *arguments], encoding="utf-8", **options)


@contextlib.contextmanager
def enabled():
    """Outside this, as in a benchmark of memory, every process starts afresh."""
    global _server
    _server = _Server()
    try:
        yield
    finally:
        _server.close()
        _server = None


class _Server:
    def __init__(self):
        self._environment = dict(os.environ)
        self._requests, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, os.path.join(os.path.dirname(__file__), "fork_server.py")],
                stdin=theirs,
                stdout=DEVNULL,
            )

    def can_start(self, arguments, options):
        environment = os.environ if options.get("env") is None else options["env"]
        return (
            arguments[0] in ("-c", "-m")
            and options.keys() <= _OPTIONS
            and _read_at_start(environment) == _read_at_start(self._environment)
        )

    def connect(self, streams):
        """A line to a new fork, which has `streams` as its standard ones."""
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._requests, [b"."], [theirs.fileno(), *streams])
        return ours

    def close(self):
        self._requests.close()
        self._process.wait()


def _read_at_start(environment):
    names = {name for name in environment if name.startswith(("PYTHON", "LC_", "LANGUAGE"))}
    names.discard("PYTHONBREAKPOINT")  # Ray leaves it set, and it is read only when used
    return {name: environment.get(name) for name in names | {"LANG"}}


class _Fork:
    """What the tests use of `subprocess.Popen`."""

    def __init__(self, server, args, stdin=None, stdout=None, stderr=None, env=None, cwd=None):
        self.args, self.returncode = args, None
        with contextlib.ExitStack() as sent:
            self.stdin, source = _stream(stdin, 0, sent)
            self.stdout, out = _stream(stdout, 1, sent)
            self.stderr, err = _stream(out if stderr == STDOUT else stderr, 2, sent)
            self._line = server.connect([source, out, err])
        variables = {k: os.fspath(v) for k, v in (os.environ if env is None else env).items()}
        self._line.sendall(
            f"{json.dumps([args, variables, os.path.abspath(cwd or '.')])}\n".encode()
        )
        self.pid = self._receive()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for stream in filter(None, (self.stdout, self.stderr, self.stdin)):
            stream.close()
        self.wait()

    def wait(self, timeout=None):
        if self.returncode is None:
            self._line.settimeout(timeout)
            try:
                self.returncode = self._receive()
            except (TimeoutError, BlockingIOError):
                raise subprocess.TimeoutExpired(self.args, timeout) from None
            self._line.close()
        return self.returncode

    def poll(self):
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def communicate(self, input=None, timeout=None):
        threads = ThreadPoolExecutor()
        if self.stdin:
            threads.submit(self._feed, input or "")
        texts = [stream and threads.submit(stream.read) for stream in (self.stdout, self.stderr)]
        threads.shutdown(wait=False)
        try:
            self.wait(timeout)
        except BaseException:
            self.kill()  # a pipe cannot be closed while a thread reads it
            raise
        return tuple(text and text.result() for text in texts)

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _feed(self, text):
        with contextlib.suppress(BrokenPipeError), self.stdin:
            self.stdin.write(text)

    def _receive(self):
        if not (number := self._line.recv(4)):
            raise RuntimeError("the fork server has gone")
        return int.from_bytes(number, "big", signed=True)


def _stream(choice, number, sent):
    """Our end, if it is a pipe, and the descriptor for the fork, which `sent` closes."""
    if choice == PIPE:
        theirs, ours = os.pipe() if number == 0 else reversed(os.pipe())
        sent.callback(os.close, theirs)
        return open(ours, "w" if number == 0 else "r", encoding="utf-8"), theirs
    if choice == DEVNULL:
        choice = sent.enter_context(open(os.devnull, "r+b"))  # noqa: SIM115
    if choice is None:
        return None, number
    return None, choice if isinstance(choice, int) else choice.fileno()

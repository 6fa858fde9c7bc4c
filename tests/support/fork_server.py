"""The process behind `forks.py`. It serves the socket on its standard input until that closes."""

import contextlib
import gc
import importlib
import io
import json
import os
import runpy
import signal
import socket
import sys
import types

import openai

# One that is missing here costs time, and nothing else.
_PRELOADED = [
    "rose._cli.main",
    "rose._serving.app",
    "rose._serving.running",
    "anyio._backends._asyncio",
    "numpy.random",
    "pydantic.v1",
    "uvicorn.protocols.http.auto",
    "uvicorn.protocols.websockets.auto",
    "psycopg",
]


def serve():
    """Returns only in a fork, with the arguments that it is to run."""
    for name in _PRELOADED:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    # The first client imports its HTTP library. This one sends nothing.
    openai.AsyncOpenAI(base_url="http://127.0.0.1", api_key="none")
    gc.freeze()  # or each fork would copy every page that the collector looks at
    signal.signal(signal.SIGCHLD, reap)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the tests and the forks
    with socket.socket(fileno=os.dup(0)) as requests:
        while descriptors := socket.recv_fds(requests, 1, 4)[1]:
            if not os.fork():
                break
            for descriptor in descriptors:
                os.close(descriptor)
        else:
            os._exit(0)
    return supervise(*descriptors)


def reap(*_):
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def supervise(line, *streams):
    """Forks again, since only a parent learns how a process ended, and reports the id and that."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with socket.socket(fileno=line) as tests:
        with tests.makefile() as request:
            arguments, environment, folder = json.loads(request.readline())
        pid = os.fork()
        for number, stream in enumerate(streams):
            if not pid:
                os.dup2(stream, number)
            os.close(stream)
        if pid:
            with contextlib.suppress(OSError):
                tests.sendall(pid.to_bytes(4, "big"))
                status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
                tests.sendall(status.to_bytes(4, "big", signed=True))
            os._exit(0)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    return arguments


def reopen_streams():
    """The old objects remember whether the server's streams could seek."""
    for number, name in enumerate(["stdin", "stdout", "stderr"]):
        old, at_once = getattr(sys, name), getattr(sys, name).write_through
        binary = open(number, old.mode + "b", 0 if number and at_once else -1, closefd=False)  # noqa: SIM115
        by_line = number == 2 or binary.isatty()
        new = io.TextIOWrapper(binary, old.encoding, old.errors, "\n", by_line, at_once)
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)


def run(flag, target, *arguments):
    """As `python -m` or `python -c` would."""
    sys.argv = [flag, *arguments]
    sys.path.insert(0, os.getcwd())
    if flag == "-m":
        runpy.run_module(target, run_name="__main__", alter_sys=True)
    else:
        sys.modules["__main__"] = main = types.ModuleType("__main__")
        exec(compile(target, "<string>", "exec"), vars(main))


if __name__ == "__main__":
    del sys.path[0]  # this file's folder
    command = serve()
    reopen_streams()
    run(*command)

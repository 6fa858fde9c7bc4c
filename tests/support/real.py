"""The smallest real models, and a real llama-server to put them behind."""

import contextlib
import os
import shutil
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"

_TOOLS = Path(__file__).parents[2] / ".tools" / "llama.cpp" / "bin"
LLAMA_SERVER = shutil.which("llama-server", path=f"{_TOOLS}{os.pathsep}{os.environ['PATH']}")


@contextlib.contextmanager
def llama_server(gguf, *flags):
    """Yields its base URL."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    command = [LLAMA_SERVER, "-m", gguf, "--host", "127.0.0.1", "--port", port, *flags]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet) as process:
        try:
            deadline = time.monotonic() + 180
            while not _is_healthy(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"llama-server did not start: {command}")
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _is_healthy(port):
    try:
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
            return True
    except OSError:
        return False

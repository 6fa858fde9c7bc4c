"""An OpenAI-compatible server on loopback, whose faults a test chooses."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.scripted import add_up, embed


def refusal(status, message, **fields):
    return status, {"error": {"message": message, **fields}}


def reply(*messages, finish_reason="stop"):
    choices = [{"message": message, "finish_reason": finish_reason} for message in messages]
    usage = {"prompt_tokens": 100, "completion_tokens": 10 * len(choices)}
    return 200, {"choices": choices, "usage": usage}


def honest(body):
    text, first = add_up(body["messages"][-1]["content"]), body.get("seed", 0)
    seeds = range(first, first + body.get("n", 1))
    return reply(*({"content": f"Path {seed}. {text}"} for seed in seeds))


class MockServer(ThreadingHTTPServer):
    """`chat` maps a request's body to a status and a reply, or to `None` to hang up."""

    request_queue_size = 512

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.chat, self.embed = honest, embed
        self.bodies, self.keys, self.paths = [], [], []
        self.is_up = True

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients are killed in mid-request on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.send_error(404 if self.server.is_up else 503)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.append(self.headers["Authorization"])
        if self.path.endswith("/embeddings"):
            answer = self.server.embed(body["input"])
            if not isinstance(answer, tuple):
                answer = 200, {"data": [{"embedding": vector} for vector in answer]}
        else:
            self.server.bodies.append(body)
            self.server.paths.append(self.path)
            answer = self.server.chat(body)
        if answer is None:
            self.close_connection = True
            return
        status, content = answer
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass

import json
import select
import socket
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.model_server.anthropic import Anthropic
from tests.support.model_server.chat_completions import XAI, ChatCompletions, Ollama, OpenRouter
from tests.support.model_server.gemini import Gemini
from tests.support.model_server.replies import Fail, Say
from tests.support.model_server.responses import Responses

DIALECTS = {
    "anthropic": Anthropic,
    "openai": Responses,
    "xai": XAI,
    "gemini": Gemini,
    "openrouter": OpenRouter,
    "ollama": Ollama,
    "openai_compatible": ChatCompletions,
}
NOT_FOUND = Fail(404, b"404 page not found", {"Content-Type": "text/plain"})


@dataclass
class Recorded:
    path: str
    headers: object  # An `http.client.HTTPMessage`, so names match in any letter case.
    body: bytes
    client_port: int

    @cached_property
    def json(self):
        return json.loads(self.body)


class ModelServer:
    """Answers with the scripted replies in order, then with `default`.

    `requests` records requests for an answer, and `listings` those about models.
    """

    def __init__(self, api_key=None, models=("scripted",), provider="openai_compatible"):
        self.provider = provider
        self.dialect = DIALECTS[provider](self)
        self.api_key = api_key
        self.models = models  # Names, or a `Fail`.
        self.default = Say("OK")
        self.requests = []
        self.listings = []
        self._replies = deque()

    def __enter__(self):
        self._server = Server(self)
        self.port = self._server.server_port
        self.endpoint = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.endpoint}{self.dialect.base_path}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self._server.shutdown()
        self._server.server_close()

    def script(self, *replies):
        """Queue replies, or callables that take the recorded request and return one."""
        self._replies.extend(replies)

    def forget(self):
        """Drop the recorded requests, and the replies that were not asked for."""
        self.requests.clear()
        self._replies.clear()

    def reply_to(self, request):
        try:
            reply = self._replies.popleft()
        except IndexError:
            reply = self.default
        return reply(request) if callable(reply) else reply


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, model):
        super().__init__(("127.0.0.1", 0), Handler)
        self.model = model
        self.connections = set()

    def server_close(self):
        super().server_close()
        # A client's pool would keep these open, and reach this server instead of a later one.
        for connection in self.connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        with suppress(ConnectionError):
            super().handle()
        self.server.connections.discard(self.connection)

    def log_message(self, *args):
        """Requests are recorded instead."""

    def do_GET(self):
        self.look_up(self.read_request())

    def do_POST(self):
        model, request = self.server.model, self.read_request()
        if request.path == "/api/show":
            self.look_up(request)
            return
        model.requests.append(request)
        refusal = model.dialect.refuse(request) if model.dialect.answers(request) else NOT_FOUND
        reply = refusal or model.reply_to(request)
        if isinstance(reply, Fail):
            self.send_whole(reply)
        else:
            self.send_stream(model.dialect.stream(request, reply, reply.deltas(self)))

    def read_request(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        return Recorded(self.path, self.headers, body, self.client_address[1])

    def look_up(self, request):
        self.server.model.listings.append(request)
        found = self.server.model.dialect.look_up(request) or NOT_FOUND
        self.send_whole(found if isinstance(found, Fail) else Fail(200, found))

    def client_left(self):
        poll = select.poll()
        poll.register(self.connection, select.POLLIN)
        return bool(poll.poll(0))

    def send_whole(self, fail):
        body = fail.body
        if isinstance(body, str):
            body = self.server.model.dialect.error(fail.status, body)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_head(fail.status, {"Content-Length": len(content), **fail.headers})
        self.wfile.write(content)

    def send_head(self, status, headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def send_stream(self, events):
        dialect = self.server.model.dialect
        self.send_head(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(chunk(f"{name}data: {json.dumps(event)}\n\n"))
        self.end_stream(dialect.last_line)

    def end_stream(self, text=""):
        # In one write, or the client hangs up at the last line instead of keeping the connection.
        self.wfile.write((chunk(text) if text else b"") + chunk(""))


def chunk(text):
    return b"%x\r\n%b\r\n" % (len(text.encode()), text.encode())

"""A loopback server that speaks the chat completions protocol, with scripted replies."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    # "silent" never answers; "trickle" sends blank lines for ever; "hang_up" drops the line.
    manner: str = ""


def completion(content, *, finish_reason="stop", refusal=None):
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    message = {"role": "assistant", "content": text, "refusal": refusal}
    return Reply(
        {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1700000000,
            "model": "sample-model",
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
        }
    )


def error(status, message="", *, code=None, headers=None):
    body = {"error": {"message": message, "type": "invalid_request_error", "code": code}}
    return Reply(body, status, headers or {})


def claim(quote, field, value, **rest):
    usual = {"turn": 0, "polarity": "positive", "kind": "lasting", "sensitivity": "none"}
    return {**usual, "confidence": 0.97, "quote": quote, "field": field, "value": value, **rest}


def claims(*found):
    return completion({"claims": list(found)})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        reply = self.server.reply_to(request) if self.path == "/v1/chat/completions" else error(404)
        with suppress(ConnectionError):
            self.answer(reply)

    def answer(self, reply):
        if reply.manner == "silent":
            self.server.closing.wait()
        if reply.manner in ("silent", "hang_up"):
            return
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        while reply.manner == "trickle" and not self.server.closing.wait(0.02):
            self.wfile.write(b"\n")
        body = reply.body if isinstance(reply.body, str) else json.dumps(reply.body)
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


class LlmServer(ThreadingHTTPServer):
    """Gives its replies in order and repeats the last. A reply may be a function of the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies, self.requests, self.headers = [claims()], [], []
        self.closing = threading.Event()

    def will(self, *replies):
        self.replies = list(replies)

    def reply_to(self, request):
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        return reply(request) if callable(reply) else reply

    @property
    def received(self):
        return json.dumps(self.requests, ensure_ascii=False)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.closing.set()
        self.shutdown()
        self.server_close()


def turns_in(request):
    return json.loads(request["messages"][-1]["content"])["turns"]

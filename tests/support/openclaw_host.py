"""OpenClaw's real gateway, between loopback stand-ins for Telegram and for a model."""

import json
import os
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.stack import eventually, free_port

BOT = {"id": 42, "is_bot": True, "first_name": "Sample", "username": "sample_bot"}
REPLY = "Noted."


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request, method = json.loads(raw or "{}"), self.path.split("?")[0].rpartition("/")[2]
        if method == "completions":
            self.server.prompts.append(json.dumps(request["messages"], ensure_ascii=False))
            choice = {"index": 0, "delta": {"role": "assistant", "content": REPLY}}
            chunk = json.dumps({"id": "1", "choices": [choice | {"finish_reason": "stop"}]})
            return self.answer(f"data: {chunk}\n\ndata: [DONE]\n\n", "text/event-stream")
        result = self.server.telegram(method, request)
        return self.answer(json.dumps({"ok": True, "result": result}), "application/json")

    do_GET = do_POST

    def answer(self, body, content_type):
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


class Gateway(ThreadingHTTPServer):
    def __init__(self, program, folder, plugin, plugin_config):
        super().__init__(("127.0.0.1", 0), Handler)
        self.program, self.folder, self.updates, self.prompts, self.replies = (
            program,
            folder,
            [],
            [],
            [],
        )
        url = f"http://127.0.0.1:{self.server_port}"
        model = {"baseUrl": f"{url}/v1", "apiKey": "none", "api": "openai-completions"}
        everybody = {"dmPolicy": "open", "allowFrom": ["*"], "groupPolicy": "open"}
        self.config = {
            "gateway": {"mode": "local", "port": free_port(), "bind": "loopback"},
            # Nothing may call out.
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "models": {
                "catalogRefresh": {"enabled": False},
                "providers": {"sample": model | {"models": [{"id": "one", "name": "One"}]}},
            },
            "agents": {"defaults": {"model": "sample/one", "workspace": str(folder / "workspace")}},
            "channels": {
                "telegram": everybody
                | {"botToken": "42:x", "apiRoot": url, "groups": {"*": {"requireMention": False}}}
            },
            "plugins": {
                "allow": ["memsteward", "telegram"],
                "load": {"paths": [str(plugin)]},
                "slots": {"memory": "memsteward"},
                "entries": {
                    "memsteward": {
                        "enabled": True,
                        "hooks": {"allowConversationAccess": True},
                        "config": plugin_config,
                    }
                },
            },
        }

    def telegram(self, method, request):
        if method == "getUpdates":
            time.sleep(0.2)
            return [u for u in self.updates if u["update_id"] >= request.get("offset", 0)]
        if method == "sendMessage":
            self.replies.append(request["text"])
            chat = {"id": int(request["chat_id"]), "type": "private"}
            return {"message_id": 1000 + len(self.replies), "date": int(time.time()), "chat": chat}
        return {"getMe": BOT, "getWebhookInfo": {"url": ""}}.get(method, True)

    def say(self, sender, text, group=None, **extras):
        """Send a message and wait for the reply. Returns all that the model was shown for it."""
        chat = {"id": group or sender, "type": "supergroup" if group else "private"}
        person = {"id": sender, "is_bot": False, "first_name": f"Sample {sender}"}
        number, replies, prompts = len(self.updates) + 1, len(self.replies), len(self.prompts)
        message = {"message_id": number, "date": int(time.time()), "chat": chat, "from": person}
        self.updates.append({"update_id": number, "message": message | {"text": text} | extras})
        eventually(lambda: len(self.replies) > replies or self.process.poll() is not None, 400)
        assert self.replies[replies:] == [REPLY], (self.folder / "gateway.log").read_text()
        return "".join(self.prompts[prompts:])

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        (self.folder / "openclaw.json").write_text(json.dumps(self.config))
        env = {"PATH": os.environ["PATH"], "DO_NOT_TRACK": "1", "OPENCLAW_NO_AUTO_UPDATE": "1"}
        env |= dict.fromkeys(["HOME", "TMPDIR", "OPENCLAW_STATE_DIR"], str(self.folder))
        with (self.folder / "gateway.log").open("w") as log:
            command = [self.program, "gateway", "run"]
            self.process = subprocess.Popen(command, env=env, stdout=log, stderr=log)
        return self

    def __exit__(self, *error):
        self.process.terminate()
        self.process.wait(120)
        self.shutdown()
        self.server_close()

"""A sound call for every operation in the OpenAPI schema, and for mem0's, which have no schema."""

import json
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import quote, urlencode

from django.db import transaction
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from profiles.policy.parsing import DEFAULT_SOURCE
from tests.support.api import USER_ID
from tests.support.furnishing import CHAT_FILE
from tests.support.importing import as_file

UPLOAD = "multipart/form-data"
SAID = [{"role": "user", "content": "I live in Hull."}]
# By the input's name. A new operation needs a line here only if a made-up value will not do.
SAMPLES = {
    "user_id": USER_ID,
    "into": "account",
    "field": "preference.food",
    "messages": SAID,
    "query": "beekeeping",
    "answer": "yes",
    "action": "approve",
    "version": 1,
    "days": 14,
    "ids": ["order-1"],
    "events": ["memory.changed"],
    "url": "https://receiver.test/",
    "file": CHAT_FILE,
    "yaml": DEFAULT_SOURCE,
}
MADE_UP = {"string": "sample", "integer": 1, "number": 0.5, "boolean": True, "array": []}
# What an operation needs beyond the inputs that its schema requires.
MORE = {
    "add_memory": {"text": "Rows on Sundays"},
    "correct_memory": {"text": "Keeps wasps"},
    "change_consents": {"withdraw": ["health"]},
    "steer_import": {"action": "cancel"},
    "change_webhook": {"paused": True},
}

OTHER_IDS = {"/api/v1/reviews/{item_id}/undo": {"item_id": "decided_item_id"}}


@dataclass(frozen=True)
class Call:
    method: str
    template: str
    ids: dict
    query: dict = field(default_factory=dict)
    body: object = None
    # The inputs that it may also take.
    options: tuple = ()
    is_upload: bool = False

    def __str__(self):
        return f"{self.method} {self.template}"

    def send(self, api, headers=None):
        path = self.template.format_map({k: quote(str(v), "") for k, v in self.ids.items()})
        scheme = "Token" if path.startswith("/mem0/") else "Bearer"
        return client().generic(
            self.method,
            f"{path}?{urlencode(self.query, doseq=True, errors='surrogatepass')}",
            self.encoded(),
            MULTIPART_CONTENT if self.is_upload else "application/json",
            headers={"Authorization": f"{scheme} {api.secret}", **(headers or {})},
        )

    def encoded(self):
        if self.body is None or isinstance(self.body, bytes):
            return self.body or b""
        if not (self.is_upload and isinstance(self.body, dict)):
            return json.dumps(self.body, default=repr)
        parts = {
            name: str(value).encode(errors="surrogatepass") for name, value in self.body.items()
        }
        file = {"file": as_file(parts["file"])} if "file" in parts else {}
        return encode_multipart(BOUNDARY, parts | file)


@cache
def client():
    return Client(raise_request_exception=False)


def document():
    return client().get("/openapi.json").json()


def sound_calls(ids):
    return [*schema_calls(ids), *mem0_calls(ids)]


def schema_calls(ids):
    spec = document()

    def sample(name, schema):
        given = (SAMPLES | ids).get(name)
        return given or schema.get("enum", [MADE_UP.get(schema.get("type"), "sample")])[0]

    for template, operations in spec["paths"].items():
        for method, operation in operations.items():
            asked = [p for p in operation.get("parameters", ()) if p["in"] == "query"]
            query = {p["name"]: sample(p["name"], p["schema"]) for p in asked if p.get("required")}
            body, options = None, [p["name"] for p in asked]
            content = operation.get("requestBody", {}).get("content", {})
            for shape in (media["schema"] for media in content.values()):
                if "$ref" in shape:
                    shape = spec["components"]["schemas"][shape["$ref"].split("/")[-1]]
                body = {n: sample(n, shape["properties"][n]) for n in shape.get("required", ())}
                body |= MORE.get(operation["operationId"], {})
                options = shape["properties"]
            own = ids | {
                name: ids.get(other) for name, other in OTHER_IDS.get(template, {}).items()
            }
            yield Call(
                method.upper(), template, own, query, body, tuple(options), UPLOAD in content
            )


def mem0_calls(ids):
    user, one = {"user_id": USER_ID}, {"memory_id": ids["memory_id"]}
    listing = ("page", "page_size", "fields", "show_expired", "categories", "metadata", "run_id")
    finding = (*listing, "top_k", "limit", "threshold", "agent_id", "keywords")
    changing = ("metadata", "expiration_date")
    adding = (*changing, "infer", "async_mode", "timestamp", "agent_id", "run_id", "filters")
    search = {"query": "beekeeping", "filters": user}
    for method, path, query, body, options in [
        ("GET", "v1/ping/", {}, None, ()),
        ("POST", "v3/memories/add/", {}, user | {"messages": SAID}, adding),
        ("POST", "v1/memories/", {}, user | {"messages": SAID, "infer": False}, adding),
        *(("POST", f"v{n}/memories/search/", {}, search, finding) for n in (1, 2, 3)),
        *(("POST", f"v{n}/memories/", {}, {"filters": user}, listing) for n in (2, 3)),
        ("GET", "v1/memories/", user, None, (*listing, "filters")),
        ("DELETE", "v1/memories/", user, None, ("run_id", "filters", "metadata")),
        ("GET", "v1/memories/{memory_id}/", {}, None, ()),
        ("PUT", "v1/memories/{memory_id}/", {}, {"text": "Keeps wasps"}, changing),
        ("DELETE", "v1/memories/{memory_id}/", {}, None, ()),
        ("GET", "v1/memories/{memory_id}/history/", {}, None, ()),
        ("PUT", "v1/batch/", {}, {"memories": [one | {"text": "Keeps wasps"}]}, ()),
        ("DELETE", "v1/batch/", {}, {"memories": [one]}, ()),
        ("POST", "v1/feedback/", {}, one | {"feedback": "POSITIVE"}, ("feedback_reason",)),
        ("GET", "v1/entities/", {}, None, ("page", "page_size")),
        ("GET", f"v2/entities/user/{USER_ID}/profile/", {}, None, ()),
        ("DELETE", f"v2/entities/user/{USER_ID}/", {}, None, ()),
        ("GET", "v1/event/{event_id}/", {}, None, ()),
        ("GET", "v1/events/", {}, None, ("page", "page_size")),
    ]:
        yield Call(method, f"/mem0/{path}", ids, query, body, options)


@contextmanager
def rolled_back():
    """So that each call meets the records as they were furnished."""
    with transaction.atomic(), transaction.atomic(using="keys"):
        yield
        transaction.set_rollback(True)
        transaction.set_rollback(True, using="keys")

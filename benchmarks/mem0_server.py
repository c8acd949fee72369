"""mem0's search as a bare WSGI application: no keys, no validation, no log.

It searches pgvector with the same encoder as Memsteward, in fp32 on ONNX Runtime.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from wsgiref.types import StartResponse, WSGIEnvironment

import orjson
from django.conf import settings

os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(settings.HOME / "mem0")}

from mem0 import Memory

from profiles.encoder.runtime import Encoder


class Embedder:
    def __init__(self) -> None:
        self.encoder = Encoder(Path(os.environ["PEER_ENCODER"]))

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        return list(self.encoder.embed([text])[0].tolist())


# mem0 builds these two clients at start. A search calls neither, once the embedder is replaced.
UNUSED = {"provider": "openai", "config": {"api_key": "unused"}}
STORE = {
    "connection_string": os.environ["PEER_DATABASE"],
    "collection_name": "memories",
    "embedding_model_dims": 384,
    # Its default index filters by user only after the scan, and so loses results.
    "hnsw": False,
    "maxconn": 8,
}
memory = Memory.from_config(
    {"llm": UNUSED, "embedder": UNUSED, "vector_store": {"provider": "pgvector", "config": STORE}}
)
memory.embedding_model = Embedder()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    asked = orjson.loads(environ["wsgi.input"].read())
    found = memory.search(asked["query"], filters={"user_id": asked["user_id"]}, top_k=5)
    body = orjson.dumps({"memories": found["results"]})
    headers = [("Content-Type", "application/json"), ("Content-Length", str(len(body)))]
    start_response("200 OK", headers)
    return [body]

"""The SDK's server, run once for each request. Slow to import, so the first request loads it."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import anyio
import mcp_types as types
import orjson
from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from mcp.server.context import ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp.shared.exceptions import MCPError
from pydantic import ValidationError
from starlette.types import Message

from memsteward.integrations.mcp.protocol import failure, server_with
from memsteward.integrations.mcp.tools import TOOLS, Tool
from memsteward.integrations.models import McpToken
from profiles.api.encoding import dump_json
from profiles.api.problems import Unavailable
from profiles.errors import Gone, Refusal
from profiles.sealing import KeyDestroyed

logger = logging.getLogger(__name__)

Context = ServerRequestContext[Any]
DESCRIBED = {
    name: types.Tool(
        name=name,
        description=tool.description,
        input_schema=tool.arguments.model_json_schema(),
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.writes, destructive_hint=tool.destroys, open_world_hint=False
        ),
    )
    for name, tool in TOOLS.items()
}


@dataclass
class Visit:
    """One request. Django refuses queries inside an event loop, so tools are handed out of it."""

    token: McpToken
    jobs: asyncio.Queue[Callable[[], None] | None] = field(default_factory=asyncio.Queue)

    async def outside_loop(self, work: Callable[[], types.CallToolResult]) -> types.CallToolResult:
        result: asyncio.Future[types.CallToolResult] = asyncio.Future()
        self.jobs.put_nowait(lambda: result.set_result(work()))
        return await result


def visit_of(context: Context) -> Visit:
    assert context.request is not None
    visit: Visit = context.request.scope["visit"]
    return visit


def offered(token: McpToken) -> dict[str, Tool]:
    return {name: tool for name, tool in TOOLS.items() if not (tool.writes and token.read_only)}


async def list_tools(context: Context, params: object) -> types.ListToolsResult:
    names = offered(visit_of(context).token)
    return types.ListToolsResult(tools=[DESCRIBED[name] for name in names])


async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
    visit = visit_of(context)
    if (tool := offered(visit.token).get(params.name)) is None:
        raise MCPError(types.INVALID_PARAMS, f"The tools are: {', '.join(offered(visit.token))}.")
    return await visit.outside_loop(partial(run, tool, visit.token, params.arguments or {}))


def run(tool: Tool, token: McpToken, arguments: dict[str, Any]) -> types.CallToolResult:
    try:
        given = tool.arguments.model_validate(arguments)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors())
        return failure(" ".join(faults))
    try:
        answer = dump_json(tool.run(token, given))
    except Refusal as refusal:
        return failure(str(refusal))
    except KeyDestroyed:
        return failure(str(Gone()))
    except (OperationalError, InterfaceError):
        return failure(Unavailable.default_detail)
    except Exception:
        # Left to the SDK, the exception's own words might reach the model.
        logger.exception("An MCP tool failed")
        return failure("Memsteward failed to do that; its log says why.")
    content = types.TextContent(type="text", text=answer.decode())
    return types.CallToolResult(content=[content], structured_content=orjson.loads(answer))


SERVER = server_with(
    on_list_tools=list_tools,
    on_call_tool=call_tool,
    get_tool_input_schema=lambda name: DESCRIBED[name].input_schema if name in DESCRIBED else None,
)


def serve(request: HttpRequest, token: McpToken) -> HttpResponse:
    """All on the request's own thread, which has the database connections."""
    visit = Visit(token)
    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        exchanged = loop.create_task(exchange(request, visit))
        exchanged.add_done_callback(lambda _: visit.jobs.put_nowait(None))
        while job := loop.run_until_complete(visit.jobs.get()):
            job()
        return exchanged.result()


async def exchange(request: HttpRequest, visit: Visit) -> HttpResponse:
    """Stateless, with JSON answers: nothing outlives the request, so any process can take it."""
    headers = [(k.lower().encode(), v.encode("latin-1")) for k, v in request.headers.items()]
    scope = {"type": "http", "method": "POST", "path": request.path, "query_string": b""}
    unread, response = [request.body], HttpResponse()
    del response["Content-Type"]

    async def receive() -> Message:
        if not unread:
            await anyio.sleep_forever()
        return {"type": "http.request", "body": unread.pop()}

    async def send(message: Message) -> None:
        response.status_code = message.get("status", response.status_code)
        for name, value in message.get("headers", ()):
            response[name.decode()] = value.decode("latin-1")
        response.write(message.get("body", b""))

    security = TransportSecuritySettings(
        validate_host=False, allowed_origins=settings.CSRF_TRUSTED_ORIGINS
    )
    manager = StreamableHTTPSessionManager(
        SERVER, json_response=True, stateless=True, security_settings=security
    )
    async with manager.run():
        await manager.handle_request({**scope, "headers": headers, "visit": visit}, receive, send)
    return response

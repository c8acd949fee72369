"""The SDK's server, run once for each request. Slow to import, so the first request loads it."""

import logging
from typing import Any

import anyio
import mcp_types as types
import orjson
from asgiref.sync import async_to_sync, sync_to_async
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


def token_of(context: Context) -> McpToken:
    assert context.request is not None
    token: McpToken = context.request.scope["token"]
    return token


def offered(token: McpToken) -> dict[str, Tool]:
    return {name: tool for name, tool in TOOLS.items() if not (tool.writes and token.read_only)}


async def list_tools(context: Context, params: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[DESCRIBED[name] for name in offered(token_of(context))])


async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
    token = token_of(context)
    if (tool := offered(token).get(params.name)) is None:
        raise MCPError(types.INVALID_PARAMS, f"The tools are: {', '.join(offered(token))}.")
    # Back on the request's own thread, which has the database connections.
    return await sync_to_async(run)(tool, token, params.arguments or {})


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
    # Wrapped anew each time: a wrapper remembers the thread that it last served.
    return async_to_sync(exchange)(request, token)


async def exchange(request: HttpRequest, token: McpToken) -> HttpResponse:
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
        await manager.handle_request({**scope, "headers": headers, "token": token}, receive, send)
    return response

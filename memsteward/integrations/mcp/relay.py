"""MCP over stdio, passed on to a running server: no model is loaded and no database is opened."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import httpx2
import mcp_types as types
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from mcp_types.version import LATEST_PROTOCOL_VERSION

from memsteward.integrations.mcp.protocol import failure, server_with

T = TypeVar("T")
TIMEOUT_SECONDS = 60


class Relay:
    def __init__(self, url: str, http: httpx2.AsyncClient) -> None:
        self.url, self.http = url, http

    async def upstream(self, call: Callable[[Client], Awaitable[T]]) -> T:
        """The server keeps no session, so each call stands alone, and a restart loses nothing."""
        transport = streamable_http_client(self.url, http_client=self.http)
        try:
            async with Client(
                transport, mode=LATEST_PROTOCOL_VERSION, validate_tool_results=False, cache=None
            ) as client:
                return await call(client)
        except Exception as error:
            cause = error
        while isinstance(cause, ExceptionGroup):
            cause = cause.exceptions[0]
        if isinstance(cause, MCPError) and cause.error.code == types.INVALID_PARAMS:
            raise cause
        message = f"Memsteward at {self.url} is down or refuses the token ({cause})."
        raise MCPError(types.INTERNAL_ERROR, message)

    async def list_tools(self, context: object, params: object) -> types.ListToolsResult:
        listed = await self.upstream(lambda client: client.list_tools())
        return types.ListToolsResult(tools=listed.tools)

    async def call_tool(
        self, context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            return await self.upstream(lambda to: to.call_tool(params.name, params.arguments))
        except MCPError as error:
            return failure(error.error.message)


async def relay_stdio(url: str, token: str) -> None:
    headers = {"Authorization": f"Bearer {token}"}
    async with httpx2.AsyncClient(headers=headers, timeout=TIMEOUT_SECONDS) as http:
        relay = Relay(url, http)
        server = server_with(on_list_tools=relay.list_tools, on_call_tool=relay.call_tool)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

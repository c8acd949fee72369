"""What the server and its stdio relay have in common."""

from importlib.metadata import version
from typing import Any

import mcp_types as types
from mcp.server.lowlevel import Server

INSTRUCTIONS = (
    "Long-term memory about the one user you are talking to. Call `recall` before answering "
    "anything that their tastes, circumstances or limits could change."
)


def server_with(**handlers: Any) -> Server[Any]:
    return Server(
        "memsteward", version=version("memsteward"), instructions=INSTRUCTIONS, **handlers
    )


def failure(message: str) -> types.CallToolResult:
    content = types.TextContent(type="text", text=message)
    return types.CallToolResult(content=[content], is_error=True)

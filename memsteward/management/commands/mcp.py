import asyncio
import os
import re
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from memsteward.integrations.mcp.relay import relay_stdio

TOKEN_VARIABLE = "MEMSTEWARD_MCP_TOKEN"


class Command(BaseCommand):
    help = f"Serve MCP over stdio, for the user whose token is in {TOKEN_VARIABLE}."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--url", default=settings.BASE_URL, help="the running server's address")

    def handle(self, url: str, **options: Any) -> None:
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not re.fullmatch(r"msm_[0-9a-f]+", token):
            raise CommandError(f"Set {TOKEN_VARIABLE} to a token from `create_mcp_token`.")
        asyncio.run(relay_stdio(url.rstrip("/").removesuffix("/mcp") + "/mcp", token))

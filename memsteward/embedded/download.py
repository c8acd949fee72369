"""Installs conda packages: `python -m memsteward.embedded.download CHANNEL PREFIX SPEC...`.

A process of its own, because the installer's threads can abort an interpreter that is exiting.
On failure, the cause is on stdout.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def download(channel: str, prefix: Path, specs: list[str]) -> None:
    downloads = prefix.parent / "conda"
    records = await rattler.solve(
        [channel],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty()
    )


if __name__ == "__main__":
    try:
        asyncio.run(download(sys.argv[1], Path(sys.argv[2]), sys.argv[3:]))
    except BaseException as error:  # The library's errors share no narrower base class.
        print(error, flush=True)
        os._exit(1)
    os._exit(0)

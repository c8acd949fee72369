"""Write this release's sample data set: `uv run python -m tests.releases.make`.

Run it once for each release, and never change an earlier release's file.
"""

import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.support.stack import MANAGE, Stack

FOLDER = Path(__file__).parent


def run_inside(stack, function, folder):
    """Call a function of `contents` in the stack's home, with its servers running."""
    code = f"from tests.releases import contents; contents.{function}({str(folder)!r})"
    done = stack.run("shell", "--no-imports", "-c", code, PYTHONPATH=str(MANAGE.parent))
    assert done.returncode == 0, done.stderr


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "set"
        run_inside(Stack(Path(scratch) / "home"), "write", folder)
        print(shutil.make_archive(str(FOLDER / version("memsteward")), "zip", folder))


if __name__ == "__main__":
    # It must never fill, or copy the secrets of, a real installation.
    import tests.settings  # noqa: F401 - clears their variables

    main()

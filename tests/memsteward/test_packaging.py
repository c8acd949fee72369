import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from django.conf import settings

from tests.support.stack import MANAGE, fetch


@pytest.fixture
def installed(tmp_path):
    """A wheel, built by way of the source distribution, and unpacked outside the checkout."""
    if not shutil.which("uv"):
        pytest.skip("Building the wheel needs uv on PATH.")
    subprocess.run(["uv", "build", "--quiet", "-o", tmp_path, MANAGE.parent], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    return tmp_path / "site"


def files_in(folder):
    return {
        file.relative_to(folder)
        for file in folder.rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }


def test_the_wheel_holds_every_file_and_up_runs_from_it(installed, stack):
    for package in ("memsteward", "privacy", "profiles", "review", "transfers"):
        assert files_in(MANAGE.parent / package) <= files_in(installed / package)
    for folder in ("locale", "static", "templates"):
        assert files_in(settings.ASSETS / folder) <= files_in(installed / "memsteward" / folder)

    stack.env["PYTHONPATH"] = str(installed)
    stack.program = [sys.executable, "-P", "-m", "memsteward"]
    stylesheet = Path(stack.run("findstatic", "--verbosity=0", "memsteward.css").stdout.strip())
    assert stylesheet.is_relative_to(installed)
    stack.start()
    assert fetch("GET", f"{stack.url}/static/memsteward.css")[0] == 200
    assert "API 参考" in fetch("GET", f"{stack.url}/docs", headers={"Accept-Language": "zh-CN"})[1]

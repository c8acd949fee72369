import json
import shutil

import pytest

from tests.releases.make import FOLDER, run_inside


def narrowed(found, expected):
    """Without the keys that later releases have added."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: narrowed(found[key], expected[key]) for key in expected if key in found}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(narrowed, found, expected))
    return found


@pytest.mark.parametrize("archive", sorted(FOLDER.glob("*.zip")), ids=lambda file: file.stem)
def test_what_a_release_wrote_is_migrated_and_opens_whole(archive, stack, tmp_path):
    folder = tmp_path / "set"
    shutil.unpack_archive(archive, folder)
    shutil.copytree(folder / "ledger", stack.home / "ledger")
    shutil.copy(folder / "test-only-secrets.env", stack.home / "secrets.env")
    restored = stack.run(
        "restore", "--data", folder / "data.dump", "--keys", folder / "keys.sqlite3"
    )
    assert restored.returncode == 0, restored.stderr
    run_inside(stack, "read", folder)

    expected, found = (
        json.loads((folder / f"{n}.json").read_text()) for n in ("expected", "found")
    )
    assert [name for name, n in expected["rows"].items() if found["rows"].get(name, 0) < n] == []
    assert narrowed(found["read"], expected["read"]) == expected["read"]
    assert (found["recalled"][0], found["written"]) == ("Keeps bees on the roof", "active")

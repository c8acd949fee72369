from datetime import timedelta

from django.utils import timezone

from memsteward.tasks import expire_key_backups


def test_key_backups_expire_and_other_files_are_left_alone(settings, tmp_path):
    settings.KEY_BACKUP_DIR = tmp_path
    old, recent = (
        f"keys-{timezone.now() - timedelta(days=days):%Y%m%dT%H%M%S}.000000Z.sqlite3"
        for days in (settings.KEY_BACKUP_DAYS + 0.1, settings.KEY_BACKUP_DAYS - 0.1)
    )
    for name in (old, recent, "keys-2001.txt"):
        (tmp_path / name).touch()

    expire_key_backups()

    assert {file.name for file in tmp_path.iterdir()} == {recent, "keys-2001.txt"}

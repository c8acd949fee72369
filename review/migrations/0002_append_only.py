"""The change log and its chain take inserts only.

They can be truncated only together with the projects, as when a whole database is flushed.
"""

from django.db import migrations

TABLES = ("profiles_change", "review_link")

FUNCTION = """
    CREATE FUNCTION refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        IF TG_OP <> 'TRUNCATE' OR EXISTS (SELECT FROM profiles_project) THEN
            RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' is append-only';
        END IF;
        RETURN NULL;
    END $$
"""
TRIGGERS = [
    f"CREATE TRIGGER {name} {when} ON {table} EXECUTE FUNCTION refuse_rewrite()"
    for table in TABLES
    for name, when in (("append_only", "BEFORE UPDATE OR DELETE"), ("kept", "AFTER TRUNCATE"))
]


class Migration(migrations.Migration):
    dependencies = [("review", "0001_initial")]

    operations = [
        migrations.RunSQL((FUNCTION, *TRIGGERS), "DROP FUNCTION refuse_rewrite CASCADE"),
    ]

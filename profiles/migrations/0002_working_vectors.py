"""pgvector's working copy of the embeddings.

Unlogged, so that no vector reaches the WAL; without statistics, so that none reaches pg_stats;
stored inline, so that none reaches a TOAST table; partitioned, so that an erasure can rewrite
one small file.
"""

from django.db import migrations
from pgvector.django import VectorExtension

PARTITIONS = 64

PARENT = [
    """
    CREATE TABLE profiles_workingvector (
        subject_id uuid NOT NULL,
        memory_id uuid NOT NULL,
        encoder bigint NOT NULL,
        embedding vector NOT NULL,
        PRIMARY KEY (subject_id, memory_id)
    ) PARTITION BY HASH (subject_id)
    """,
    "ALTER TABLE profiles_workingvector ALTER embedding SET STORAGE PLAIN",
]
CHILDREN = [
    f"CREATE UNLOGGED TABLE profiles_workingvector_{remainder} "
    "PARTITION OF profiles_workingvector "
    f"FOR VALUES WITH (MODULUS {PARTITIONS}, REMAINDER {remainder})"
    for remainder in range(PARTITIONS)
]
NO_STATISTICS = ["ALTER TABLE profiles_workingvector ALTER embedding SET STATISTICS 0"]


class Migration(migrations.Migration):
    dependencies = [("profiles", "0001_initial")]

    operations = [
        VectorExtension(),
        migrations.RunSQL(
            (*PARENT, *CHILDREN, *NO_STATISTICS), "DROP TABLE profiles_workingvector"
        ),
    ]

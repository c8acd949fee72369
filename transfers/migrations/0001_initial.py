import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("profiles", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("receiving", "Uploading"),
                            ("reading", "Reading the file"),
                            ("running", "Importing"),
                            ("paused", "Paused"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="receiving",
                        max_length=10,
                    ),
                ),
                ("dry_run", models.BooleanField(default=False)),
                ("format", models.CharField(blank=True, max_length=12)),
                ("size", models.PositiveBigIntegerField(default=0)),
                ("digest", models.BinaryField(default=b"")),
                ("options", models.BinaryField(default=b"")),
                ("counts", models.JSONField(default=dict)),
                ("total", models.PositiveBigIntegerField(default=0)),
                ("settled", models.PositiveBigIntegerField(default=0)),
                ("row_problems", models.JSONField(default=list)),
                ("error", models.JSONField(default=list)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "actor_kind",
                    models.CharField(
                        choices=[
                            ("pipeline", "Pipeline"),
                            ("api", "API"),
                            ("user", "User"),
                            ("staff", "Staff"),
                            ("scheduler", "Scheduler"),
                        ],
                        max_length=10,
                    ),
                ),
                ("actor_id", models.CharField(blank=True, max_length=40)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imports",
                        to="profiles.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Parcel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("lookup", models.BinaryField(db_index=True)),
                ("at", models.DateTimeField()),
                ("size", models.PositiveIntegerField()),
                ("ciphertext", models.BinaryField()),
                ("intake_id", models.UUIDField(null=True)),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="parcels",
                        to="transfers.import",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["job", "at", "id"], name="parcel_in_order")],
            },
        ),
        migrations.CreateModel(
            name="Piece",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("ciphertext", models.BinaryField()),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pieces",
                        to="transfers.import",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("job", "number"), name="one_piece")
                ],
            },
        ),
    ]

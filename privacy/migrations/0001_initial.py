import uuid

import django.contrib.postgres.fields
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
            name="Control",
            fields=[
                ("subject_id", models.UUIDField(primary_key=True, serialize=False)),
                ("memory_id", models.UUIDField()),
                ("sealed", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="ErasureRules",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="profiles.project",
                    ),
                ),
                ("due_days", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("inactive_days", models.PositiveSmallIntegerField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="LedgerEntry",
            fields=[
                ("sequence", models.PositiveBigIntegerField(primary_key=True, serialize=False)),
                ("kind", models.CharField(db_index=True, max_length=10)),
                ("erasure_id", models.UUIDField(db_index=True, null=True)),
                ("token", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Logo",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="logo",
                        serialize=False,
                        to="profiles.project",
                    ),
                ),
                ("png", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Erasure",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("lookup", models.BinaryField(db_index=True)),
                (
                    "scope",
                    models.CharField(
                        choices=[
                            ("memory", "Chosen memories"),
                            ("field", "One field"),
                            ("category", "One category"),
                            ("session", "One conversation"),
                            ("subject", "Everything"),
                        ],
                        max_length=10,
                    ),
                ),
                ("target", models.CharField(blank=True, max_length=60)),
                (
                    "subject_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                (
                    "memory_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                (
                    "session_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                (
                    "turn_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                ("question_id", models.UUIDField(null=True, unique=True)),
                ("matched", models.BooleanField(default=True)),
                (
                    "channel",
                    models.CharField(
                        choices=[
                            ("api", "API"),
                            ("portal", "The user's own page"),
                            ("chat", "Asked in chat"),
                            ("console", "Console"),
                            ("consent", "Consent withdrawn"),
                            ("retention", "Retention limit"),
                        ],
                        max_length=10,
                    ),
                ),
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
                (
                    "identity",
                    models.CharField(
                        choices=[
                            ("unchecked", "Not checked yet"),
                            ("host", "Vouched for by the host app"),
                            ("account", "Signed in to their account"),
                            ("contact", "Replied from a known address or number"),
                            ("document", "Showed an identity document"),
                            ("not_needed", "Not needed: the operator's own decision"),
                        ],
                        default="host",
                        max_length=12,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("unconfirmed", "Awaiting confirmation"),
                            ("queued", "In progress"),
                            ("held", "On legal hold"),
                            ("failed", "Failed"),
                            ("complete", "Complete"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="queued",
                        max_length=12,
                    ),
                ),
                (
                    "step",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("record", "Write the intent in the ledger"),
                            ("delete", "Delete records, and redact copies of their words"),
                            ("keys", "Destroy the keys"),
                            ("caches", "Clear session state and caches"),
                            ("vectors", "Empty the vector partition"),
                            ("verify", "Search every store"),
                            ("sign", "Sign the receipt"),
                        ],
                        default="record",
                        max_length=10,
                    ),
                ),
                (
                    "retired_keys",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=32), default=list, size=None
                    ),
                ),
                ("counts", models.JSONField(default=dict)),
                ("checks", models.JSONField(default=list)),
                ("sealed_user_ids", models.BinaryField(default=b"")),
                ("receipt", models.TextField(blank=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("error", models.CharField(blank=True, max_length=60)),
                ("retry_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("requested_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("cutoff", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField()),
                ("verified_at", models.DateTimeField(null=True)),
                ("completed_at", models.DateTimeField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="erasures",
                        to="profiles.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LegalHold",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("sealed", models.BinaryField()),
                ("placed_by", models.CharField(blank=True, max_length=40)),
                ("placed_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "subject",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="legal_hold",
                        to="profiles.subject",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Recipient",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reference", models.CharField(max_length=64)),
                ("label", models.CharField(max_length=200)),
                ("acknowledged_at", models.DateTimeField(null=True)),
                (
                    "erasure",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recipients",
                        to="privacy.erasure",
                    ),
                ),
            ],
            options={
                "ordering": ["label", "id"],
            },
        ),
        migrations.CreateModel(
            name="Visit",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("digest", models.BinaryField()),
                ("opened_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "subject",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="visits",
                        to="profiles.subject",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AccessLog",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("opened", "Opened the profile"),
                            ("reviewed", "Reviewed a memory"),
                            ("revealed", "Revealed sensitive details"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("review", "To decide a review"),
                            ("support", "To answer the user's request"),
                            ("privacy", "To handle a privacy request"),
                            ("investigation", "To investigate a fault or abuse"),
                            ("legal", "To meet a legal obligation"),
                        ],
                        max_length=20,
                    ),
                ),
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
                ("actor_id", models.CharField(max_length=40)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="profiles.project",
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="accesses",
                        to="profiles.subject",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["project", "actor_id", "at"], name="access_by_actor")
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("action", "revealed"), ("purpose", ""), _negated=True),
                        name="reveal_has_a_purpose",
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="erasure",
            index=models.Index(fields=["project", "-requested_at"], name="erasure_recent"),
        ),
        migrations.AddIndex(
            model_name="erasure",
            index=models.Index(
                condition=models.Q(("status", "complete"), _negated=True),
                fields=["status", "retry_at"],
                name="erasure_unfinished",
            ),
        ),
        migrations.AddConstraint(
            model_name="erasure",
            constraint=models.CheckConstraint(
                condition=models.Q(("receipt", ""), ("status", "complete"), _negated=True),
                name="complete_has_a_receipt",
            ),
        ),
        migrations.AddConstraint(
            model_name="recipient",
            constraint=models.UniqueConstraint(
                fields=("erasure", "reference"), name="one_recipient"
            ),
        ),
    ]

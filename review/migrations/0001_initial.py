import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("profiles", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Finding",
            fields=[
                (
                    "holdout",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="finding",
                        serialize=False,
                        to="profiles.holdout",
                    ),
                ),
                ("arms", models.JSONField()),
                ("family", models.PositiveIntegerField()),
                ("days_needed", models.PositiveIntegerField(null=True)),
                ("is_final", models.BooleanField()),
                ("measured_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Freshness",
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
                ("checked_at", models.DateTimeField(null=True)),
                (
                    "stale_days",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.DateField(), default=list, size=None
                    ),
                ),
                ("origins_stale", models.BooleanField(default=False)),
                ("origins_due_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                ("number", models.PositiveBigIntegerField(primary_key=True, serialize=False)),
                ("last_id", models.BigIntegerField()),
                ("entries", models.PositiveIntegerField()),
                ("digest", models.BinaryField()),
                ("created_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("approve", "Approved"),
                            ("edit", "Edited and approved"),
                            ("reject", "Rejected"),
                            ("move", "Moved to another field"),
                            ("keep_old", "Kept the old value"),
                            ("take_new", "Took the new value"),
                            ("keep_both", "Kept both"),
                            ("merge", "Merged"),
                            ("ask", "Asked the user"),
                            ("escalate", "Escalated"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("misread", "The user did not say this"),
                            ("other_person", "About somebody else"),
                            ("not_real", "Hypothetical, quoted or a joke"),
                            ("not_lasting", "A one-off, or out of date"),
                            ("trivial", "Too vague or trivial"),
                            ("duplicate", "Known already"),
                            ("unsafe", "Abusive or manipulative"),
                            ("other", "Another reason"),
                        ],
                        max_length=20,
                    ),
                ),
                ("filters", models.CharField(blank=True, max_length=1000)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("preview", "Preview"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("undoing", "Undoing"),
                            ("undone", "Undone"),
                        ],
                        default="preview",
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="review_batches",
                        to="profiles.project",
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("sealed", models.BinaryField()),
                ("created_at", models.DateTimeField()),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)s_set",
                        to="profiles.memory",
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="profiles.subject",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Ruling",
            fields=[
                ("field", models.CharField(max_length=60)),
                ("source", models.CharField(max_length=10)),
                ("rule_id", models.CharField(blank=True, max_length=40)),
                ("extractor", models.CharField(blank=True, max_length=100)),
                ("language", models.CharField(max_length=2)),
                ("confidence", models.FloatField()),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("item_id", models.UUIDField(db_index=True)),
                ("memory_id", models.UUIDField(null=True)),
                ("edit_id", models.UUIDField(db_index=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("candidate", "Candidate"),
                            ("conflict", "Conflict"),
                            ("dispute", "Dispute"),
                            ("recheck", "Recheck"),
                            ("audit", "Audit"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("approve", "Approved"),
                            ("edit", "Edited and approved"),
                            ("reject", "Rejected"),
                            ("move", "Moved to another field"),
                            ("keep_old", "Kept the old value"),
                            ("take_new", "Took the new value"),
                            ("keep_both", "Kept both"),
                            ("merge", "Merged"),
                            ("ask", "Asked the user"),
                            ("escalate", "Escalated"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("misread", "The user did not say this"),
                            ("other_person", "About somebody else"),
                            ("not_real", "Hypothetical, quoted or a joke"),
                            ("not_lasting", "A one-off, or out of date"),
                            ("trivial", "Too vague or trivial"),
                            ("duplicate", "Known already"),
                            ("unsafe", "Abusive or manipulative"),
                            ("other", "Another reason"),
                        ],
                        max_length=20,
                    ),
                ),
                ("claim_right", models.BooleanField(null=True)),
                (
                    "audited",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("accept", "Automatic accepts"),
                            ("drop", "Automatic drops"),
                            ("decision", "Reviewers' decisions"),
                        ],
                        max_length=10,
                    ),
                ),
                ("agrees", models.BooleanField(null=True)),
                ("seconds_spent", models.FloatField(null=True)),
                ("seconds_queued", models.FloatField()),
                ("at", models.DateTimeField()),
                ("undone_at", models.DateTimeField(null=True)),
                (
                    "batch",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="rulings",
                        to="review.batch",
                    ),
                ),
                (
                    "original",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="review.ruling",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rulings",
                        to="profiles.project",
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="profiles.subject",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sample",
            fields=[
                ("field", models.CharField(max_length=60)),
                ("source", models.CharField(max_length=10)),
                ("rule_id", models.CharField(blank=True, max_length=40)),
                ("extractor", models.CharField(blank=True, max_length=100)),
                ("language", models.CharField(max_length=2)),
                ("confidence", models.FloatField()),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "audited",
                    models.CharField(
                        choices=[
                            ("accept", "Automatic accepts"),
                            ("drop", "Automatic drops"),
                            ("decision", "Reviewers' decisions"),
                        ],
                        max_length=10,
                    ),
                ),
                ("admitted", models.BooleanField()),
                ("change_id", models.BigIntegerField(null=True, unique=True)),
                ("span", models.JSONField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "memory",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="profiles.memory",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="samples",
                        to="profiles.project",
                    ),
                ),
                (
                    "ruling",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sample",
                        to="review.ruling",
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="profiles.subject",
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="profiles.turn",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SignInLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Skip",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("item_id", models.UUIDField()),
                ("until", models.DateTimeField()),
                (
                    "reviewer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="profiles.subject",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Suggestion",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("week", models.DateField()),
                ("changes", models.JSONField(default=list)),
                ("applied_version", models.PositiveIntegerField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="suggestions",
                        to="profiles.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("scene", models.CharField(blank=True, max_length=100)),
                ("language", models.CharField(blank=True, max_length=2)),
                ("metric", models.CharField(max_length=20)),
                ("key", models.CharField(blank=True, max_length=160)),
                ("users", models.PositiveIntegerField()),
                ("count", models.PositiveBigIntegerField()),
                ("amount", models.FloatField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tallies",
                        to="profiles.project",
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="profiles.subject",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Ticket",
            fields=[
                ("item_id", models.UUIDField(primary_key=True, serialize=False)),
                ("leased_at", models.DateTimeField(null=True)),
                ("leased_until", models.DateTimeField(null=True)),
                ("escalated_at", models.DateTimeField(null=True)),
                ("asked_until", models.DateTimeField(null=True)),
                (
                    "holder",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="profiles.subject",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BatchEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("item_id", models.UUIDField()),
                ("memory_id", models.UUIDField()),
                ("version", models.PositiveIntegerField()),
                (
                    "result",
                    models.CharField(
                        choices=[
                            ("waiting", "Not run yet"),
                            ("done", "Done"),
                            ("changed", "Left alone: changed or decided since the preview"),
                            ("leased", "Left alone: a colleague had it open"),
                            ("refused", "Left alone: the action does not apply"),
                            ("undone", "Undone"),
                            ("kept", "Not undone: something newer depends on it"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="review.batch",
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="profiles.subject",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["batch", "result", "id"], name="batch_entry_by_result")
                ],
            },
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
                ("email", models.EmailField(max_length=150)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("admin", "Admin"),
                            ("reviewer", "Reviewer"),
                            ("privacy_officer", "Privacy officer"),
                            ("analyst", "Analyst"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "invited_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="profiles.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("project", "email"), name="one_invitation_per_email"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("admin", "Admin"),
                            ("reviewer", "Reviewer"),
                            ("privacy_officer", "Privacy officer"),
                            ("analyst", "Analyst"),
                        ],
                        max_length=20,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="profiles.project",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("user", "project"), name="one_role_per_project"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("role__in", ["admin", "reviewer", "privacy_officer", "analyst"])
                        ),
                        name="role_is_known",
                    ),
                ],
            },
        ),
        migrations.AddIndex(
            model_name="ruling",
            index=models.Index(fields=["project", "at"], name="ruling_by_time"),
        ),
        migrations.AddIndex(
            model_name="sample",
            index=models.Index(fields=["project", "created_at"], name="sample_by_time"),
        ),
        migrations.AddConstraint(
            model_name="sample",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("memory__isnull", False), ("turn__isnull", False), _connector="OR"
                ),
                name="sample_has_a_claim",
            ),
        ),
        migrations.AddConstraint(
            model_name="skip",
            constraint=models.UniqueConstraint(fields=("item_id", "reviewer"), name="one_skip"),
        ),
        migrations.AddConstraint(
            model_name="suggestion",
            constraint=models.UniqueConstraint(fields=("project", "week"), name="one_suggestion"),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(
                fields=["project", "scene", "language", "metric", "day"], name="tally_by_filter"
            ),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(fields=["project", "day"], name="tally_by_day"),
        ),
        migrations.AddIndex(
            model_name="tally",
            index=models.Index(
                condition=models.Q(("subject__isnull", False)),
                fields=["subject"],
                name="tally_by_subject",
            ),
        ),
    ]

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
    ]

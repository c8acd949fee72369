import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=100, unique=True)),
                ("is_sample", models.BooleanField(default=False)),
                ("policy_version", models.PositiveIntegerField(default=1)),
                ("holdout_version", models.PositiveIntegerField(default=0)),
                ("evaluated_under", models.CharField(blank=True, max_length=120)),
                ("is_followed", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("sealed", models.BinaryField()),
                ("lookup", models.BinaryField(null=True)),
                ("started_at", models.DateTimeField()),
                ("last_at", models.DateTimeField()),
                ("for_others", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("project_id", models.UUIDField()),
                ("subject_id", models.UUIDField()),
                ("memory_id", models.UUIDField(db_index=True)),
                ("related_id", models.UUIDField(null=True)),
                ("edit_id", models.UUIDField(db_index=True)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("created", "Created"),
                            ("repeated", "Said again"),
                            ("refined", "Refined"),
                            ("corrected", "Corrected"),
                            ("rated", "Rated"),
                            ("approved", "Approved"),
                            ("confirmed", "Confirmed"),
                            ("released", "Released"),
                            ("rejected", "Rejected"),
                            ("superseded", "Superseded"),
                            ("dormant", "Made dormant"),
                            ("revived", "Revived"),
                            ("expired", "Expired"),
                            ("hidden", "Hidden"),
                            ("restored", "Restored"),
                            ("deleted", "Deleted"),
                            ("reverted", "Reverted"),
                        ],
                        max_length=12,
                    ),
                ),
                ("field", models.CharField(max_length=60)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("confirmed", "Confirmed by the user"),
                            ("stated", "Stated by the user"),
                            ("event", "Business event"),
                            ("agent", "Written by an assistant"),
                            ("observed", "Observed"),
                            ("inferred", "Inferred"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "old_status",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("pending", "Pending"),
                            ("active", "Active"),
                            ("superseded", "Superseded"),
                            ("dormant", "Dormant"),
                            ("expired", "Expired"),
                            ("rejected", "Rejected"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "new_status",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("pending", "Pending"),
                            ("active", "Active"),
                            ("superseded", "Superseded"),
                            ("dormant", "Dormant"),
                            ("expired", "Expired"),
                            ("rejected", "Rejected"),
                        ],
                        max_length=12,
                    ),
                ),
                ("confidence", models.FloatField()),
                ("memory_version", models.PositiveIntegerField()),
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
                ("rule_id", models.CharField(blank=True, max_length=40)),
                ("policy_version", models.PositiveIntegerField()),
                (
                    "reasons",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=40), size=None
                    ),
                ),
                ("at", models.DateTimeField()),
                ("signature", models.BinaryField(default=b"")),
            ],
            options={
                "indexes": [
                    models.Index(fields=["project_id", "id"], name="change_by_project"),
                    models.Index(fields=["project_id", "at", "id"], name="change_by_time"),
                    models.Index(fields=["subject_id", "at", "id"], name="change_by_subject"),
                    models.Index(
                        fields=[
                            "project_id",
                            "field",
                            "source",
                            "action",
                            "rule_id",
                            "actor_kind",
                            "actor_id",
                            "at",
                            "id",
                        ],
                        name="change_by_facets",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Reconciliation",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="profiles.project",
                    ),
                ),
                ("checked_at", models.DateTimeField()),
                ("gaps", models.JSONField(default=list)),
                ("unapplied_intakes", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=100)),
                ("prefix", models.CharField(max_length=12)),
                ("digest", models.BinaryField(unique=True)),
                (
                    "scopes",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[
                                ("read", "Recall, and read memories"),
                                ("write", "Send messages, events, memories and feedback"),
                                ("review", "Read and decide the review queue"),
                                ("privacy", "Erase, change consents and make portal links"),
                                ("insights", "Read insights"),
                                ("admin", "Change the policy, import and export"),
                            ],
                            max_length=20,
                        ),
                        size=None,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="api_keys",
                        to="profiles.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("sealed", models.BinaryField()),
                ("field", models.CharField(max_length=60)),
                ("exclusive", models.BooleanField(default=False)),
                (
                    "polarity",
                    models.CharField(
                        choices=[("positive", "Positive"), ("negative", "Negative")], max_length=10
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("active", "Active"),
                            ("superseded", "Superseded"),
                            ("dormant", "Dormant"),
                            ("expired", "Expired"),
                            ("rejected", "Rejected"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "hold",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("doubt", "Low confidence"),
                            ("pool", "A guess awaiting repeats"),
                            ("consent", "Awaiting the user's consent"),
                            ("confirmation", "Awaiting the user's confirmation"),
                            ("privilege", "Claims a privilege or gives an order"),
                            ("conflict", "Contradicts another memory"),
                            ("cooldown", "The value changed too recently"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "cleared",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[
                                ("doubt", "Low confidence"),
                                ("pool", "A guess awaiting repeats"),
                                ("consent", "Awaiting the user's consent"),
                                ("confirmation", "Awaiting the user's confirmation"),
                                ("privilege", "Claims a privilege or gives an order"),
                                ("conflict", "Contradicts another memory"),
                                ("cooldown", "The value changed too recently"),
                            ],
                            max_length=12,
                        ),
                        default=list,
                        size=None,
                    ),
                ),
                (
                    "lifetime",
                    models.CharField(
                        choices=[
                            ("lasting", "Lasting"),
                            ("temporary", "Temporary"),
                            ("session", "This session only"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("confirmed", "Confirmed by the user"),
                            ("stated", "Stated by the user"),
                            ("event", "Business event"),
                            ("agent", "Written by an assistant"),
                            ("observed", "Observed"),
                            ("inferred", "Inferred"),
                        ],
                        max_length=10,
                    ),
                ),
                ("confidence", models.FloatField()),
                ("adjustments", models.JSONField(default=list)),
                ("language", models.CharField(max_length=2)),
                ("scene", models.CharField(blank=True, max_length=100)),
                (
                    "visible_to",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=100), default=list, size=None
                    ),
                ),
                ("sensitivity", models.CharField(blank=True, max_length=40)),
                ("rule_id", models.CharField(blank=True, max_length=40)),
                ("extractor", models.CharField(blank=True, max_length=100)),
                ("version", models.PositiveIntegerField(default=1)),
                ("profile_version", models.PositiveBigIntegerField(default=0)),
                ("use_count", models.PositiveIntegerField(default=0)),
                ("last_used_at", models.DateTimeField(null=True)),
                ("said_at", models.DateTimeField()),
                ("replaced_at", models.DateTimeField(null=True)),
                ("confirmed_at", models.DateTimeField(null=True)),
                ("valid_until", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("hidden_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField()),
                ("updated_at", models.DateTimeField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memories",
                        to="profiles.project",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="profiles.session",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Conflict",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("reason", models.CharField(max_length=40)),
                ("resolution", models.CharField(blank=True, max_length=20)),
                ("created_at", models.DateTimeField()),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conflicts",
                        to="profiles.project",
                    ),
                ),
                (
                    "new",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conflicts_as_new",
                        to="profiles.memory",
                    ),
                ),
                (
                    "old",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conflicts_as_old",
                        to="profiles.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OutboxMessage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("subject_id", models.UUIDField(null=True)),
                ("topic", models.CharField(max_length=40)),
                ("urgent", models.BooleanField()),
                ("details", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("retry_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="profiles.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Subject",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("sealed", models.BinaryField()),
                ("lookup", models.BinaryField()),
                ("version", models.PositiveBigIntegerField(default=0)),
                (
                    "consents",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=40), default=list, size=None
                    ),
                ),
                ("learning_paused", models.BooleanField(default=False)),
                ("use_paused", models.BooleanField(default=False)),
                ("language", models.CharField(default="en", max_length=2)),
                ("turn_count", models.PositiveBigIntegerField(default=0)),
                ("due_at", models.DateTimeField(null=True)),
                ("session_state_until", models.DateTimeField(null=True)),
                ("has_unasked_questions", models.BooleanField(default=False)),
                ("erased_at", models.DateTimeField(null=True)),
                ("forgot_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "merged_into",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="guests",
                        to="profiles.subject",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subjects",
                        to="profiles.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredAnswer",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("sealed", models.BinaryField()),
                ("lookup", models.BinaryField(unique=True)),
                ("request_digest", models.BinaryField()),
                ("status_code", models.PositiveSmallIntegerField()),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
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
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stored_answers",
                        to="profiles.subject",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="session",
            name="subject",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="sessions",
                to="profiles.subject",
            ),
        ),
        migrations.CreateModel(
            name="SealedVector",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("sealed", models.BinaryField()),
                ("encoder", models.CharField(db_index=True, max_length=120)),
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
        ),
        migrations.CreateModel(
            name="Recall",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("session_lookup", models.BinaryField(default=b"")),
                ("scene", models.CharField(blank=True, max_length=100)),
                ("agent", models.CharField(blank=True, max_length=100)),
                ("language", models.CharField(max_length=2)),
                ("first_turn", models.BooleanField(default=False)),
                ("policy_version", models.PositiveIntegerField(default=1)),
                (
                    "returned_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                (
                    "returned_fields",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=60), default=list, size=None
                    ),
                ),
                (
                    "scores",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.FloatField(), default=list, size=None
                    ),
                ),
                (
                    "eligible_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                (
                    "injected_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                (
                    "eligible_fields",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=60), default=list, size=None
                    ),
                ),
                (
                    "injected_fields",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=60), default=list, size=None
                    ),
                ),
                ("field_tokens", models.JSONField(default=dict)),
                (
                    "withheld",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=60), default=list, size=None
                    ),
                ),
                ("injected_outdated", models.BooleanField(default=False)),
                ("at", models.DateTimeField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recalls",
                        to="profiles.project",
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recalls",
                        to="profiles.subject",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("conflict", "Conflict"),
                            ("confirmation", "Confirmation"),
                            ("goal", "Goal"),
                            ("consent", "Consent"),
                            ("forget", "Forget"),
                            ("erase", "Erase"),
                        ],
                        max_length=12,
                    ),
                ),
                ("category", models.CharField(blank=True, max_length=40)),
                (
                    "hidden_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
                ("turn_id", models.UUIDField(null=True)),
                ("answer", models.CharField(blank=True, max_length=20)),
                ("created_at", models.DateTimeField()),
                ("asked_at", models.DateTimeField(null=True)),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "conflict",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="profiles.conflict",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="profiles.memory",
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="profiles.subject",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Proposal",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("sealed", models.BinaryField()),
                ("reason", models.CharField(max_length=40)),
                ("field", models.CharField(blank=True, max_length=60)),
                ("created_at", models.DateTimeField()),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="proposals",
                        to="profiles.memory",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="proposals",
                        to="profiles.project",
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="proposals",
                        to="profiles.subject",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="memory",
            name="subject",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="memories",
                to="profiles.subject",
            ),
        ),
        migrations.CreateModel(
            name="Intake",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "status",
                    models.CharField(
                        choices=[("queued", "Queued"), ("done", "Done"), ("failed", "Failed")],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("scene", models.CharField(blank=True, max_length=100)),
                ("agent", models.CharField(blank=True, max_length=100)),
                ("imported", models.BooleanField(default=False)),
                ("outcomes", models.JSONField(default=list)),
                ("extractor", models.CharField(blank=True, max_length=100)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("starts", models.PositiveSmallIntegerField(default=0)),
                ("error", models.CharField(blank=True, max_length=60)),
                ("retry_at", models.DateTimeField(null=True)),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="intakes",
                        to="profiles.project",
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="intakes",
                        to="profiles.subject",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Feedback",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("memory_id", models.UUIDField(null=True)),
                ("field", models.CharField(blank=True, max_length=60)),
                (
                    "signal",
                    models.CharField(
                        choices=[
                            ("helpful", "Helpful"),
                            ("unhelpful", "Not helpful"),
                            ("copied", "Copied"),
                            ("clicked", "Clicked"),
                            ("asked_again", "Asked again"),
                            ("corrected", "Corrected"),
                            ("blocked", "Blocked"),
                            ("timed_out", "Timed out"),
                        ],
                        max_length=12,
                    ),
                ),
                ("at", models.DateTimeField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="feedback",
                        to="profiles.project",
                    ),
                ),
                (
                    "recall",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="feedback",
                        to="profiles.recall",
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="feedback",
                        to="profiles.subject",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Evidence",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("sealed", models.BinaryField()),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("confirmed", "Confirmed by the user"),
                            ("stated", "Stated by the user"),
                            ("event", "Business event"),
                            ("agent", "Written by an assistant"),
                            ("observed", "Observed"),
                            ("inferred", "Inferred"),
                        ],
                        max_length=10,
                    ),
                ),
                ("speaker", models.CharField(max_length=100)),
                ("turn_id", models.UUIDField(db_index=True, null=True)),
                ("extractor", models.CharField(blank=True, max_length=100)),
                ("said_at", models.DateTimeField()),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)s_set",
                        to="profiles.memory",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="evidence",
                        to="profiles.session",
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
                "ordering": ["said_at"],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("sealed", models.BinaryField()),
                ("lookup", models.BinaryField()),
                ("type", models.CharField(max_length=60)),
                ("sequence", models.PositiveBigIntegerField(null=True)),
                ("at", models.DateTimeField()),
                ("received_at", models.DateTimeField()),
                (
                    "intake",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="event",
                        to="profiles.intake",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="profiles.project",
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="profiles.subject",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="conflict",
            name="subject",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="conflicts",
                to="profiles.subject",
            ),
        ),
        migrations.CreateModel(
            name="ChangePayload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("sealed", models.BinaryField()),
                (
                    "change",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="payload",
                        to="profiles.change",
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
            name="Tombstone",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("subject", "Subject"), ("turn", "Turn"), ("fact", "Fact")],
                        max_length=10,
                    ),
                ),
                ("digest", models.BinaryField(db_index=True)),
                ("cutoff", models.DateTimeField()),
                ("expires_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="profiles.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Turn",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("sealed", models.BinaryField()),
                ("position", models.PositiveBigIntegerField()),
                (
                    "role",
                    models.CharField(
                        choices=[("user", "User"), ("assistant", "Assistant"), ("event", "Event")],
                        max_length=10,
                    ),
                ),
                ("fingerprint", models.BinaryField(db_index=True)),
                ("at", models.DateTimeField()),
                ("received_at", models.DateTimeField()),
                (
                    "intake",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="turns",
                        to="profiles.intake",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="turns",
                        to="profiles.session",
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="turns",
                        to="profiles.subject",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LlmEndpoint",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="llm_endpoint",
                        serialize=False,
                        to="profiles.project",
                    ),
                ),
                ("base_url", models.CharField(max_length=500)),
                ("model", models.CharField(max_length=200)),
                ("sealed_key", models.BinaryField(default=b"")),
                ("timeout", models.FloatField(default=60)),
                (
                    "quirks",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=30), default=list, size=None
                    ),
                ),
                ("requests", models.PositiveBigIntegerField(default=0)),
                ("failures", models.PositiveBigIntegerField(default=0)),
                ("prompt_tokens", models.PositiveBigIntegerField(default=0)),
                ("completion_tokens", models.PositiveBigIntegerField(default=0)),
                ("dropped_claims", models.PositiveBigIntegerField(default=0)),
                ("last_error", models.CharField(blank=True, max_length=60)),
                ("last_used_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("base_url__regex", "^https?://.")),
                        name="llm_names_its_host",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Holdout",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("field", models.CharField(max_length=60)),
                ("share", models.FloatField()),
                ("event_type", models.CharField(blank=True, max_length=60)),
                ("fewer_is_better", models.BooleanField(default=False)),
                ("margin", models.FloatField()),
                ("started_by", models.CharField(blank=True, max_length=254)),
                ("started_at", models.DateTimeField()),
                ("ends_at", models.DateTimeField()),
                ("stopped_at", models.DateTimeField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="holdouts",
                        to="profiles.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("ends_at__gt", models.F("started_at")),
                            ("margin__gt", 0),
                            ("share__gt", 0),
                            ("share__lte", 0.5),
                        ),
                        name="holdout_is_sound",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="PolicyVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("source", models.TextField()),
                ("author", models.CharField(blank=True, max_length=254)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="policy_versions",
                        to="profiles.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("project", "number"), name="one_policy")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="subject",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="subject_due"
            ),
        ),
        migrations.AddConstraint(
            model_name="subject",
            constraint=models.UniqueConstraint(
                condition=models.Q(("erased_at", None)),
                fields=("lookup",),
                name="one_subject_in_use",
            ),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=models.UniqueConstraint(fields=("subject", "lookup"), name="one_session"),
        ),
        migrations.AddConstraint(
            model_name="sealedvector",
            constraint=models.UniqueConstraint(fields=("memory",), name="one_vector"),
        ),
        migrations.AddIndex(
            model_name="recall",
            index=models.Index(fields=["project", "at"], name="recall_by_project"),
        ),
        migrations.AddIndex(
            model_name="recall",
            index=models.Index(
                fields=["subject", "session_lookup", "at"], name="recall_by_subject"
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(("closed_at", None)),
                fields=["project", "created_at"],
                name="proposal_open",
            ),
        ),
        migrations.AddConstraint(
            model_name="proposal",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at", None)),
                fields=("memory", "reason", "field"),
                name="one_open_proposal",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["subject", "status", "field"], name="memory_by_subject"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["project", "id"], name="memory_by_project"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(
                    ("expires_at__isnull", False), ("status__in", ["pending", "active", "dormant"])
                ),
                fields=["expires_at"],
                name="memory_expiring",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("hold", "cooldown")), fields=["said_at"], name="memory_cooling"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("status", "pending")),
                fields=["project", "hold", "created_at"],
                name="memory_waiting",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("status", "pending")),
                fields=["project", "hold", "field"],
                name="memory_waiting_by_field",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(
                    ("status", "pending"), models.Q(("sensitivity", ""), _negated=True)
                ),
                fields=["project", "hold", "created_at"],
                name="memory_waiting_sensitive",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(
                condition=models.Q(("exclusive", True), ("hidden_at", None), ("status", "active")),
                fields=("subject", "field", "scene"),
                name="one_active_single_value",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status", "pending"), models.Q(("hold", ""), _negated=True)),
                    models.Q(models.Q(("status", "pending"), _negated=True), ("hold", "")),
                    _connector="OR",
                ),
                name="pending_has_a_hold",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(("confidence__range", (0, 1))),
                name="confidence_is_a_probability",
            ),
        ),
        migrations.AddIndex(
            model_name="intake",
            index=models.Index(fields=["project", "-received_at"], name="intake_recent"),
        ),
        migrations.AddIndex(
            model_name="intake",
            index=models.Index(
                condition=models.Q(("status", "done"), _negated=True),
                fields=["subject", "status"],
                name="intake_unfinished",
            ),
        ),
        migrations.AddIndex(
            model_name="feedback",
            index=models.Index(fields=["project", "at"], name="feedback_by_project"),
        ),
        migrations.AddConstraint(
            model_name="feedback",
            constraint=models.UniqueConstraint(
                fields=("recall", "signal", "memory_id"), name="one_signal", nulls_distinct=False
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["project", "received_at"], name="event_by_receipt"),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(fields=("lookup", "subject"), name="one_event"),
        ),
        migrations.AddIndex(
            model_name="conflict",
            index=models.Index(
                condition=models.Q(("closed_at", None)),
                fields=["project", "created_at"],
                name="conflict_open",
            ),
        ),
        migrations.AddConstraint(
            model_name="conflict",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at", None)),
                fields=("old", "new"),
                name="one_open_conflict",
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(("sealed", b""), _negated=True),
                fields=["received_at"],
                name="turn_kept",
            ),
        ),
        migrations.AddConstraint(
            model_name="turn",
            constraint=models.UniqueConstraint(fields=("subject", "position"), name="one_turn"),
        ),
    ]

"""Every column of every model, classified. Export and erasure both run from this.

To add a model, name its personal columns, then the rest as `plain`; `privacy.columns.Entry` has
the options. Foreign keys, `id` and `sealed` need no mention. Words belong in `sealed`.
"""

from django.apps import apps
from django.db.models import Model

from privacy.columns import DECLARED, Entry, Partial, declare, owner_of

# Libraries' tables, which hold staff accounts and nothing of any subject.
STAFF_APPS = {"account", "auth", "contenttypes", "mfa", "sessions", "socialaccount"}

# Subjects and their memories

declare(
    "profiles.Subject",
    "consents learning_paused use_paused language created_at last_seen_at",
    plain="lookup version turn_count due_at session_state_until has_unasked_questions erased_at "
    "forgot_at",
    partial=Partial.LEAVE,
)
declare(
    "profiles.Memory",
    "field polarity status hold lifetime source confidence adjustments language scene visible_to "
    "sensitivity use_count last_used_at said_at confirmed_at valid_until expires_at created_at "
    "updated_at",
    plain="exclusive cleared rule_id extractor version profile_version replaced_at hidden_at",
    words="text metadata",
    dated="said_at",
)
declare("profiles.SealedVector", plain="encoder", partial=Partial.LEAVE, exported=False)
declare("profiles.Evidence", "source speaker said_at", plain="turn_id extractor", dated="said_at")
declare(
    "profiles.Change",
    "memory_id action field source old_status new_status confidence actor_kind reasons at",
    plain="project_id subject_id related_id edit_id memory_version actor_id rule_id policy_version "
    "signature",
    kept="change_headers",
)
declare("review.Link", plain="number last_id entries digest created_at")
declare("profiles.ChangePayload", words="text value metadata", dated="change__at memory__said_at")
declare("profiles.Conflict", "reason resolution created_at closed_at")
declare("profiles.Proposal", "reason field created_at closed_at")
declare(
    "profiles.Question",
    "kind category answer created_at asked_at closed_at",
    plain="hidden_ids turn_id",
)

# Raw material

declare("profiles.Session", "started_at last_at for_others", plain="lookup", partial=Partial.LEAVE)
declare(
    "profiles.Intake",
    "scene agent imported outcomes received_at",
    plain="status extractor attempts starts error retry_at finished_at",
)
declare(
    "profiles.Turn",
    "role at received_at",
    plain="position fingerprint",
    words="text metadata activity value unknown_keys",
    dated="at",
)
declare("profiles.Event", "type at received_at", plain="lookup sequence", partial=Partial.LEAVE)
declare(
    "profiles.StoredAnswer",
    plain="lookup request_digest status_code created_at",
    wrapped={"sealed": "master_binding"},
    partial=Partial.LEAVE,
    exported=False,
)
declare(
    "profiles.OutboxMessage",
    plain="subject_id topic urgent details created_at retry_at",
    exported=False,
)

# Recall and feedback

declare(
    "profiles.Recall",
    "scene agent language returned_ids returned_fields injected_ids injected_fields withheld at",
    plain="session_lookup first_turn policy_version scores eligible_ids eligible_fields "
    "field_tokens injected_outdated",
)
declare("profiles.Feedback", "memory_id field signal at")

# Review

JUDGED = "field source rule_id extractor language confidence"
declare("privacy.AccessLog", "action purpose at", plain="actor_kind actor_id", kept="staff_actions")
declare(
    "review.Ruling",
    "memory_id kind action reason at undone_at",
    plain=f"{JUDGED} item_id edit_id claim_right audited agrees seconds_spent seconds_queued",
    kept="staff_actions",
)
declare("review.Note", "created_at", dated="created_at")
declare("review.Sample", "created_at", plain=f"{JUDGED} audited admitted change_id span closed_at")
declare(
    "review.Ticket", plain="item_id leased_at leased_until escalated_at asked_until", exported=False
)
declare("review.Skip", plain="item_id until", exported=False)
declare("review.Batch", plain="action reason filters state created_at")
declare("review.BatchEntry", plain="item_id memory_id version result", exported=False)

# The my-memories page

declare("privacy.Visit", "opened_at", plain="digest expires_at", partial=Partial.LEAVE)

# Insights

declare(
    "review.Tally",
    "day scene language metric key count amount",
    plain="users",
    partial=Partial.DELETE,
)
declare("review.Freshness", plain="checked_at stale_days origins_stale origins_due_at")
declare("review.Finding", plain="arms family days_needed is_final measured_at")
declare("review.Suggestion", plain="week changes applied_version")
declare(
    "profiles.Holdout",
    plain="field share event_type fewer_is_better margin started_by started_at ends_at stopped_at",
)

# Imports and webhooks

declare(
    "transfers.Import",
    plain="status dry_run format size digest options counts total settled row_problems error "
    "attempts actor_kind actor_id created_at updated_at",
)
# These may hold users who have no subject yet; erasure reaches them through ERASURE_STORES.
declare("transfers.Piece", plain="number ciphertext")
declare("transfers.Parcel", plain="lookup at size ciphertext intake_id")
declare(
    "integrations.Webhook",
    plain="name url events sealed_secrets old_secret_until paused outages resting_until created_at",
    wrapped={"sealed_secrets": "secrets_binding"},
)
declare(
    "integrations.Delivery",
    plain="event details urgent status attempts due_at created_at",
    partial=Partial.LEAVE,
    exported=False,
)
declare(
    "integrations.McpToken",
    "agent read_only created_at expires_at",
    plain="digest",
    partial=Partial.LEAVE,
)

# Erasure

declare(
    "keystore.Key",
    plain="subject_id purpose wrapped created_at",
    owner="",
    wrapped={"wrapped": "id"},
)
declare("keystore.LedgerMark", plain="sequence")
declare("profiles.Tombstone", plain="kind digest cutoff expires_at", kept="tombstones")
declare(
    "privacy.Erasure",
    plain="lookup scope target subject_ids memory_ids session_ids turn_ids question_id matched "
    "channel actor_kind actor_id identity status step retired_keys counts checks sealed_user_ids "
    "receipt attempts error retry_at requested_at cutoff due_at verified_at completed_at",
    kept="ledger",
)
declare("privacy.LedgerEntry", plain="sequence kind erasure_id token", kept="ledger")
declare("privacy.Recipient", plain="reference label acknowledged_at")
declare("privacy.LegalHold", plain="placed_by placed_at", partial=Partial.LEAVE, exported=False)
declare("privacy.ErasureRules", plain="due_days inactive_days")
declare("privacy.Control", plain="subject_id memory_id sealed", owner="")

# Projects and staff

declare(
    "profiles.Project",
    plain="name is_sample policy_version holdout_version evaluated_under is_followed created_at",
)
declare("profiles.PolicyVersion", plain="number source author created_at")
declare("profiles.ApiKey", plain="name prefix digest scopes created_at expires_at")
declare("profiles.Reconciliation", plain="checked_at gaps unapplied_intakes")
declare(
    "profiles.LlmEndpoint",
    plain="base_url model sealed_key timeout quirks requests failures prompt_tokens "
    "completion_tokens dropped_claims last_error last_used_at created_at",
    wrapped={"sealed_key": "key_binding"},
)
declare("privacy.Logo", plain="png")
declare("review.Membership", plain="role created_at")
declare("review.SignInLink", plain="digest expires_at")
declare("review.Invitation", plain="digest expires_at email role")


def entries() -> list[Entry]:
    """A model that nobody declared is still erased with its subject."""
    ours = [model for model in apps.get_models() if model._meta.app_label not in STAFF_APPS]
    return list(map(entry_of, ours))


def entry_of(model: type[Model]) -> Entry:
    return DECLARED.get(model) or Entry(model, owner=owner_of(model))


def owned() -> list[Entry]:
    return [entry for entry in entries() if entry.owner]


def erasable() -> list[Entry]:
    return [entry for entry in owned() if not entry.kept]

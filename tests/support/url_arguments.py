"""What the walk over every URL needs to be told: real arguments, and which URLs are public."""

from memsteward.integrations.models import Webhook
from memsteward.integrations.webhooks.endpoints import new_secret, send_test
from privacy.erasure.requests import Channel, request_erasure
from profiles import holdouts
from profiles.edits import USER, editing_user
from profiles.models import Change, Intake, Memory
from profiles.projects import issue_key
from review.access.members import invite
from review.insights.suggestions import suggest_weekly
from review.models import Role
from tests.support.api import Api
from tests.support.staff import staff_client

# URL names, or the starts of them, that answer visitors who have no account or key.
PUBLIC = (
    "account_inactive",
    "account_login",
    "account_logout",
    "api-reference",
    "healthz",
    "invitation",
    "livez",
    "metrics",
    "openapi",
    "openid_connect_",
    "receipt",
    "root",
    "set_language",
    "signin_link",
    "socialaccount_login_cancelled",
)

SUPPLIERS = {}


def supplies(argument, on=""):
    """Registers a function from a project to a real value for a console URL's argument.

    `on` narrows it to URL names that start so, for an argument that two areas use differently.
    """

    def register(function):
        SUPPLIERS[argument, on] = function
        return function

    return register


# Settings


@supplies("key_id")
def api_key(project):
    return issue_key(project, name="Walker")[0].pk


@supplies("number", on="console:policy")
def policy_version(project):
    return project.policy_version


@supplies("membership_id")
def membership(project):
    return staff_client(project, Role.ANALYST).user.memberships.get().pk


@supplies("invitation_id")
def invitation(project):
    sender = staff_client(project, Role.ADMIN).user
    invite(project=project, email="new@example.com", role=Role.ANALYST, by=sender)
    return project.invitations.get().pk


# Queue, conflicts and quality


@supplies("batch_id", on="console:batch")
def review_batch(project):
    return project.review_batches.create(action="reject").pk


@supplies("subject_id", on="console:reveal")
@supplies("subject_id", on="console:erase_subject")
@supplies("subject_id", on="console:export_subject")
@supplies("subject_id", on="console:place_hold")
@supplies("subject_id", on="console:release_hold")
def subject_with_a_secret(project):
    with editing_user(project, "walker", USER) as edit:
        return edit.subject.id


# Home, people and the change log


def walkers_memory(project):
    Api(project).write("preference.food", "walnuts", user_id="walker")
    return Memory.objects.of_user(project, "walker").get()


@supplies("subject_id", on="console:person")
def person(project):
    return walkers_memory(project).subject_id


@supplies("memory_id", on="console:person")
def persons_memory(project):
    return walkers_memory(project).id


@supplies("edit_id")
def logged_edit(project):
    return Change.objects.filter(memory_id=walkers_memory(project).id).earliest("id").edit_id


@supplies("intake_id", on="console:retry")
def failed_intake(project):
    return project.intakes.create(status=Intake.Status.FAILED).id


# Erasure requests


@supplies("erasure_id")
def erasure(project):
    return request_erasure(project, "nobody", actor=USER, channel=Channel.PORTAL).pk


# Insights


@supplies("field", on="console:insights")
def insights_field(project):
    return "basic.pets"


@supplies("table", on="console:insights")
def insights_table(project):
    return "fields"


@supplies("holdout_id")
def holdout(project):
    return holdouts.start(project, "basic.pets", days=7, share=0.2, margin=0.05).pk


@supplies("suggestion_id")
def suggestion(project):
    suggest_weekly(project)
    return project.suggestions.get().pk


# Imports and webhooks


@supplies("import_id")
def finished_import(project):
    return project.imports.create(status="done").pk


def stored_webhook(project):
    """Saved directly, so that no name is looked up."""
    webhook = Webhook(project=project, name="Walker", url="https://receiver.test/", events=[])
    webhook.seal_secrets([new_secret()])
    webhook.save()
    return webhook


@supplies("webhook_id")
def webhook(project):
    return stored_webhook(project).pk


@supplies("delivery_id")
def delivery(project):
    return send_test(stored_webhook(project)).pk

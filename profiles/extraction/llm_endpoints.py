"""Set, clear and check a project's LLM endpoint."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.db import transaction
from django.utils.translation import gettext as _

from profiles.errors import Refusal
from profiles.extraction.interface import ExtractionError, Utterance
from profiles.extraction.llm import LlmExtractor
from profiles.extraction.llm_client import Failure
from profiles.models import LlmEndpoint, Project

MAX_TIMEOUT = 300
SAMPLE_TURNS = [Utterance("I live in Lisbon and I never eat olives."), Utterance("我养了一只猫。")]


@dataclass(frozen=True, slots=True)
class Check:
    ok: bool
    # A Failure, or "nothing_found"; empty when all is well.
    code: str
    message: str


def endpoint_of(project: Project) -> LlmEndpoint | None:
    return LlmEndpoint.objects.filter(project=project).first()


@transaction.atomic
def set_endpoint(
    project: Project, *, base_url: str, model: str, api_key: str | None = None, timeout: float = 60
) -> LlmEndpoint:
    """An `api_key` of None keeps the stored key, and "" means that the server needs none."""
    base_url, model = clean_base_url(base_url), model.strip()
    if not 0 < len(model) <= 200 or not model.isprintable():
        raise Refusal(_("Enter the model's name, in at most 200 characters."), field="model")
    if not 0 < timeout <= MAX_TIMEOUT:
        raise Refusal(_("The timeout must be above 0 and at most 300 seconds."), field="timeout")
    current = LlmEndpoint.objects.select_for_update().filter(project=project).first()
    if api_key is None and current and current.sealed_key:
        if current.base_url != base_url:
            # Otherwise anybody who may edit the address could have the key sent to them.
            raise Refusal(_("Enter the API key again for the new base URL."), field="api_key")
        api_key = current.api_key
    api_key = (api_key or "").strip()
    if not re.fullmatch(r"[!-~]{0,4000}", api_key):
        raise Refusal(_("An API key has only ASCII characters, and no spaces."), field="api_key")
    unchanged = current and (current.base_url, current.model) == (base_url, model)
    fresh = LlmEndpoint(project_id=project.id, base_url=base_url, model=model)
    endpoint = current if current and unchanged else fresh
    endpoint.timeout = timeout
    endpoint.seal_key(api_key)
    endpoint.save()
    return endpoint


def clear_endpoint(project: Project) -> None:
    """Go back to the local extractor, also for intakes that are waiting to be retried."""
    LlmEndpoint.objects.filter(project=project).delete()


def check_endpoint(endpoint: LlmEndpoint) -> Check:
    """Extract from two made-up turns, as a real intake would. Nobody's data is sent."""
    try:
        found = LlmExtractor(endpoint).claimed(SAMPLE_TURNS, endpoint.project.policy)
    except ExtractionError as error:
        return Check(False, error.code, str(Failure(error.code).label))
    if not any(found):
        message = _(
            "The model answered, but found none of the facts in a sample. Try a larger one."
        )
        return Check(False, "nothing_found", message)
    return Check(True, "", _("The model answered and found facts in a sample."))


def clean_base_url(given: str) -> str:
    # People paste the whole address from their provider's curl example.
    url = given.strip().rstrip("/").removesuffix("/chat/completions")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not re.fullmatch(r"[!-~]{1,500}", url):
        message = _("Enter a full http or https address, such as http://localhost:11434/v1.")
        raise Refusal(message, field="base_url")
    if "@" in parts.netloc or "?" in url or "#" in url:
        message = _(
            "Leave credentials and parameters out of the address. The key has its own field."
        )
        raise Refusal(message, field="base_url")
    return parts.geturl()

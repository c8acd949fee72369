from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import F
from django.utils import timezone

from profiles import ciphers
from profiles.models.projects import Project


class LlmEndpoint(models.Model):
    """The OpenAI-compatible model that extracts for a project, and what it has used so far."""

    project = models.OneToOneField(
        Project, models.CASCADE, primary_key=True, related_name="llm_endpoint"
    )
    base_url = models.CharField(max_length=500)
    model = models.CharField(max_length=200)
    sealed_key = models.BinaryField(default=b"")
    timeout = models.FloatField(default=60)
    # The parameters that this endpoint turned out to need; see llm_client.Quirk.
    quirks = ArrayField(models.CharField(max_length=30), default=list)
    requests = models.PositiveBigIntegerField(default=0)
    failures = models.PositiveBigIntegerField(default=0)
    prompt_tokens = models.PositiveBigIntegerField(default=0)
    completion_tokens = models.PositiveBigIntegerField(default=0)
    # Claims that the user's words did not bear out.
    dropped_claims = models.PositiveBigIntegerField(default=0)
    # The latest request's failure code, or empty if it went well.
    last_error = models.CharField(max_length=60, blank=True)
    last_used_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(base_url__regex=r"^https?://."), name="llm_names_its_host"
            )
        ]

    @property
    def key_binding(self) -> bytes:
        """The key opens for this project and this address only."""
        return b"llm" + self.project_id.bytes + self.base_url.encode()

    @property
    def api_key(self) -> str:
        if not self.sealed_key:
            return ""
        return ciphers.unwrap(bytes(self.sealed_key), self.key_binding).decode()

    def seal_key(self, api_key: str) -> None:
        self.sealed_key = ciphers.wrap(api_key.encode(), self.key_binding) if api_key else b""

    def count_request(self, prompt_tokens: int, completion_tokens: int, error: str = "") -> None:
        self._row().update(
            requests=F("requests") + 1,
            failures=F("failures") + int(bool(error)),
            prompt_tokens=F("prompt_tokens") + prompt_tokens,
            completion_tokens=F("completion_tokens") + completion_tokens,
            last_error=error,
            last_used_at=timezone.now(),
        )

    def count_dropped(self, claims: int) -> None:
        if claims:
            self._row().update(dropped_claims=F("dropped_claims") + claims)

    def remember_quirks(self, quirks: set[str]) -> None:
        if quirks != set(self.quirks):
            self.quirks = sorted(quirks)
            self._row().update(quirks=self.quirks)

    def _row(self) -> models.QuerySet["LlmEndpoint"]:
        # A request that outlives a change of model says nothing about the new one.
        return LlmEndpoint.objects.filter(pk=self.pk, base_url=self.base_url, model=self.model)

from datetime import timedelta

import pytest
import redis
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from profiles.dispatch import send
from profiles.models import Intake
from profiles.projects import ensure_project

pytestmark = pytest.mark.django_db


def scrape(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def test_without_redis_the_process_is_alive_but_not_ready(client, monkeypatch, tmp_path):
    gone = redis.Redis.from_url(f"unix://{tmp_path}/gone")
    monkeypatch.setattr("memsteward.health.redis_client", lambda: gone)

    ready = client.get("/healthz")
    assert (ready.status_code, ready.json()["checks"]["redis"]) == (503, "down")
    assert client.get("/livez").status_code == 200
    assert scrape(client)["memsteward_store_up", "redis"] == 0


def test_metrics_show_latency_by_route_and_the_age_of_waiting_work(client):
    docs = ("memsteward_request_seconds_count", "GET", "docs", "200")
    before = scrape(client).get(docs, 0)
    client.get("/docs")
    an_hour_ago = timezone.now() - timedelta(hours=1)
    Intake.objects.create(project=ensure_project("shop"), received_at=an_hour_ago)
    send("anything", queue="erasure")

    metrics = scrape(client)
    assert metrics[docs] == before + 1
    assert metrics["memsteward_queue_age_seconds", "intake"] == pytest.approx(3600, abs=60)
    assert metrics["memsteward_queue_length", "erasure"] == 1


def test_metrics_show_erasure_deadlines(api, client, time_machine):
    api.post("memories", user_id="ada", text="Keeps bees")
    api.post("erasures", user_id="ada")
    assert scrape(client)["memsteward_erasures_open", "queued"] == 1
    assert scrape(client)["memsteward_erasures_overdue",] == 0

    time_machine.move_to(timezone.now() + timedelta(days=40))
    assert scrape(client)["memsteward_erasures_overdue",] == 1
    assert scrape(client)["memsteward_erasure_next_due_seconds",] < 0


def test_at_a_public_address_metrics_need_the_token(client, settings):
    settings.BASE_URL = "https://memory.example.com"
    assert client.get("/metrics").status_code == 401
    settings.METRICS_TOKEN = "scraper"
    assert client.get("/metrics", HTTP_AUTHORIZATION="Bearer other").status_code == 401
    assert client.get("/metrics", HTTP_AUTHORIZATION="Bearer scraper").status_code == 200


def test_calls_from_programs_skip_the_middleware_of_pages(client):
    assert not hasattr(client.get("/api/v1/profile").wsgi_request, "session")
    assert hasattr(client.get("/docs").wsgi_request, "session")

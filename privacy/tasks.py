"""Celery's entry points. Each takes ids only, and can run twice."""

from uuid import UUID

from celery import shared_task

from privacy.erasure import workflow


@shared_task
def run_erasure(erasure_id: str) -> None:
    workflow.run(UUID(erasure_id))


@shared_task
def sweep_erasures() -> None:
    workflow.sweep()

from celery import shared_task

from memsteward.integrations.webhooks import events, sending


@shared_task
def send_webhooks() -> None:
    # The next round goes to the back of the queue, so that a backlog holds up no other work.
    if sending.send_round():
        events.wake_sender()


@shared_task
def drop_old_deliveries() -> None:
    sending.drop_old_deliveries()

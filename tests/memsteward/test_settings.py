import pytest
from django.db import connections

from memsteward.celery import app


@pytest.mark.django_db
def test_the_key_store_leaves_no_deleted_bytes_behind():
    with connections["keys"].cursor() as cursor:
        assert cursor.execute("PRAGMA secure_delete").fetchone() == (1,)
        assert cursor.execute("PRAGMA journal_mode").fetchone() == ("delete",)


def test_values_reach_postgres_as_parameters_and_not_as_statement_text(db):
    with connections["default"].cursor() as cursor:
        cursor.execute("SELECT current_query(), %s::text", ["private"])
        assert cursor.fetchone() == ("SELECT current_query(), $1::text", "private")


def test_erasures_are_served_ahead_of_earlier_writes():
    for queue in ("default", "default", "erasure", "erasure"):
        app.send_task("anything", queue=queue)
    served = []

    def note(body, message):
        served.append(message.delivery_info["routing_key"])
        message.ack()

    queues = list(app.amqp.queues.values())
    with app.connection_for_read() as broker, broker.Consumer(queues, callbacks=[note]):
        while len(served) < 4:
            broker.drain_events(timeout=5)
    assert served == ["erasure", "erasure", "default", "default"]

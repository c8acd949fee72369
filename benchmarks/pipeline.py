"""The write path of a default `up`: the worker's throughput, and what batching saves.

uv run python -m benchmarks.pipeline [USERS]
"""

import sys
import time

from benchmarks import harness
from benchmarks.samples import turns
from profiles.intake import queue
from profiles.intake.messages import Message, accept_messages
from profiles.models import Change, Intake, Subject
from profiles.policy.parsing import DEFAULT_SOURCE
from profiles.projects import ensure_project, publish_policy

TURNS_PER_USER = 20


def wait_for_worker() -> None:
    while Intake.objects.filter(status=Intake.Status.QUEUED).exists():
        time.sleep(0.1)


def throughput(users: int, batch: int) -> list[object]:
    """Turns are queued first and then released, so that only the worker is timed."""
    project = ensure_project(f"Batches of {batch}", is_sample=True)
    publish_policy(project, DEFAULT_SOURCE.replace("batch_wait: 30s", "batch_wait: 1h"))
    said = turns(seed=batch)
    for user in range(users):
        for _ in range(batch):
            accept_messages(
                project, f"user-{user}", [Message("user", next(said))], caller_waits=True
            )
    started = time.perf_counter()
    for subject_id in Subject.objects.filter(project=project).values_list("id", flat=True):
        queue.dispatch(subject_id)
    wait_for_worker()
    seconds = time.perf_counter() - started
    return [batch, users * batch, project.memories.count(), round(users * batch / seconds)]


def transactions(site: harness.Site, users: int, *, wait: bool) -> int:
    """Each user sends a message and recalls, turn by turn, as a host application does."""
    client, said, before = site.client(), turns(0), writing_transactions()
    for _ in range(TURNS_PER_USER):
        for user in range(users):
            who, text = {"user_id": f"{wait}-{user}", "session_id": "s"}, next(said)
            client.post("messages", messages=[{"role": "user", "content": text}], wait=wait, **who)
            client.post("recall", query=text, **who)
    wait_for_worker()
    return writing_transactions() - before


def writing_transactions() -> int:
    return Change.objects.values("edit_id").distinct().count()


def main(users: int = 200) -> None:
    with harness.installation() as site:
        throughput(users // 10, 2)  # Loads the models.
        rows = [throughput(users, 5), throughput(users // 4, 20)]
        harness.print_table(["Turns a batch", "Turns", "Memories", "Turns a second"], rows)

        chatting = max(users // 20, 1)
        sent = chatting * TURNS_PER_USER
        unbatched = transactions(site, chatting, wait=True)
        batched = transactions(site, chatting, wait=False)
        heads = [
            "Messages",
            "Transactions that changed a profile, unbatched",
            "Batched",
            "Saving on one a message",
        ]
        harness.print_table(heads, [[sent, unbatched, batched, f"{1 - batched / sent:.0%}"]])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

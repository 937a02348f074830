"""DBOS: a durable queue for each worker, cron, and the webhook's deliveries."""

from __future__ import annotations

import datetime
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions

from rpa_agent.ledger.database import Ledger

APPLICATION = "rpa-agent"
VERSION = "1"
"""Fixed, since DBOS leaves work that was queued under another version where it is."""
SCHEDULES = "schedules"
"""The queue that all long-lived workers share."""
UNFINISHED = ["ENQUEUED", "PENDING"]

_only_one = threading.Lock()
"""DBOS runs once in a process."""


class Hands(Protocol):
    """What does the work that DBOS hands out."""

    async def send(self, run: str, places: list[int]) -> None: ...

    def fire(self, when: str, schedule: dict[str, Any]) -> None: ...

    def deliver(self, event: dict[str, Any]) -> None: ...


_hands: Hands


# Each is one step. A step that was cut short runs again, and the ledger makes that harmless.
@DBOS.workflow(name="send")
async def _send(run: str, places: list[int]) -> None:
    retries: Any = {"name": "send", "retries_allowed": True, "max_attempts": 12}
    await DBOS.run_step_async(retries, _hands.send, run, places)


@DBOS.workflow(name="fire")
def _fire(when: datetime.datetime, schedule: dict[str, Any]) -> None:
    DBOS.run_step({"name": "fire"}, _hands.fire, str(when), schedule)


@DBOS.workflow(name="deliver")
def _deliver(event: dict[str, Any]) -> None:
    DBOS.run_step(
        {"name": "deliver", "retries_allowed": True, "max_attempts": 6}, _hands.deliver, event
    )


def queue_of(worker: str) -> str:
    return f"worker:{worker}"


def _events_of(worker: str) -> str:
    return f"events:{worker}"


class Engine:
    """The queues and schedules in a ledger's database."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._address = ledger.url.render_as_string(hide_password=False)
        with ledger.reading():  # for its plain words, if the database is away
            DBOS.migrate(self._address)
        self.client = DBOSClient(
            system_database_engine=ledger.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
            lazy=True,
        )

    @contextmanager
    def serving(self, worker: str, hands: Hands, *, shared: bool) -> Iterator[None]:
        """Enter this inside the event loop whose browsers the work is to use."""
        global _hands
        queues = [queue_of(worker), _events_of(worker), *([SCHEDULES] if shared else [])]
        with _only_one:
            _hands = hands
            DBOS(
                config={
                    "name": APPLICATION,
                    "application_version": VERSION,
                    "executor_id": worker,
                    "system_database_url": self._address,
                    "system_database_engine": self._ledger.engine,
                    "serializer": DBOSPortableJSONSerializer(),
                    "run_migrations": False,
                    "enable_otlp": False,
                    # It reports as an error each chunk that was taken from a paused worker.
                    "log_level": "CRITICAL",
                    "scheduler_polling_interval_sec": 5,
                    # Shutting down waits for this long.
                    "notification_listener_polling_interval_sec": 1 if shared else 0.05,
                }
            )
            try:
                DBOS.listen_queues(queues)
                DBOS.launch()
                yield
            finally:
                DBOS.destroy()

    def open_queues(self, worker: str, *, shared: bool) -> None:
        # Only another worker's dispatch needs polling. A worker wakes its own queue.
        polling = 0.1 if shared else 1.0
        register = self.client.register_queue
        register(queue_of(worker), polling_interval_sec=polling)
        register(_events_of(worker), worker_concurrency=4)
        if shared:
            register(SCHEDULES)

    def enqueue_rows(self, db: sa.Connection, worker: str, run: str, places: Sequence[int]) -> None:
        self.client.enqueue_in_transaction(
            db, self._options("send", queue_of(worker)), run, list(places)
        )

    def enqueue_event(self, db: sa.Connection, worker: str, event: dict[str, Any]) -> None:
        self.client.enqueue_in_transaction(db, self._options("deliver", _events_of(worker)), event)

    def _options(self, workflow: str, queue: str) -> EnqueueOptions:
        return {"workflow_name": workflow, "queue_name": queue, "app_version": VERSION}

    def wake(self, worker: str) -> None:
        DBOS.wake_queue(queue_of(worker))

    def undelivered(self, worker: str) -> list[str]:
        DBOS.wake_queue(_events_of(worker))
        return self._unfinished(queue_name=_events_of(worker))

    def queued_for(self, worker: str) -> list[str]:
        return self._unfinished(queue_name=queue_of(worker), name="send")

    def cancel(self, work: list[str]) -> None:
        if work:
            self.client.cancel_workflows(work)

    def pass_on(self, gone: str, heir: str) -> None:
        """Move what a dead worker owed besides rows, which the ledger gives out again."""
        if firings := self._unfinished(queue_name=SCHEDULES, executor_id=gone):
            self.client.resume_workflows(firings, queue_name=SCHEDULES)
        if events := self._unfinished(queue_name=_events_of(gone)):
            self.client.resume_workflows(events, queue_name=_events_of(heir))

    def forget(self, before: float, workers: Sequence[str]) -> None:
        """Delete finished work that is older than `before`, and these workers' queues."""
        until = datetime.datetime.fromtimestamp(before, datetime.UTC).isoformat()
        for worker in workers:
            self.cancel(self._unfinished(queue_name=[queue_of(worker), _events_of(worker)]))
        while old := self._ids(status=["SUCCESS", "ERROR", "CANCELLED"], end_time=until, limit=500):
            self.client.delete_workflows(old)
        for worker in workers:
            self.client.delete_queue(queue_of(worker))
            self.client.delete_queue(_events_of(worker))

    def _unfinished(self, **filters: Any) -> list[str]:
        return self._ids(status=UNFINISHED, **filters)

    def _ids(self, **filters: Any) -> list[str]:
        found = self.client.list_workflows(load_input=False, load_output=False, **filters)
        return [one.workflow_id for one in found]

"""Celery's workers and scheduler."""

import os
import signal
import sys
import threading
import warnings

from celery.beat import Service
from celery.exceptions import SecurityWarning

from apps.core.queues import UPKEEP, Queue
from config import environment
from config.celery import app
from config.runtime import heap

# A turn's thread only waits for a model, whereas much background work needs the processor.
CONCURRENCY = {Queue.TURNS: 200, Queue.BACKGROUND: 8}


def work(queue: Queue, *, with_beat: bool = False) -> None:
    heap.collect_rarely()
    if queue == Queue.BACKGROUND:
        # People come first. Any lower, and on a busy host it would be slow to let go of its locks.
        os.nice(5)
    # Django's system checks would import every view, for nothing.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    # Which user runs the installation is the operator's choice, and no task is pickled.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    worker = app.Worker(
        hostname=f"{queue}-{os.getpid()}@{os.uname().nodename}",
        queues=[queue.value, UPKEEP],
        pool_cls="threads",
        concurrency=CONCURRENCY[queue],
        loglevel="WARNING",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    if with_beat:
        # Celery's own --beat would fork a second copy of the application.
        threading.Thread(target=_beat_inside_worker, name="beat", daemon=True).start()
    heap.settle()
    worker.start()
    sys.exit(worker.exitcode)


def beat() -> None:
    app.Beat(schedule=_schedule_file(), loglevel="WARNING", quiet=True).run()


def _beat_inside_worker() -> None:
    try:
        Service(app, schedule_filename=_schedule_file()).start()
    finally:
        # The supervisor sees only processes, so the worker must end for beat to be restarted.
        os.kill(os.getpid(), signal.SIGTERM)


def _schedule_file() -> str:
    return str(environment.home() / "schedule")


if __name__ == "__main__":
    work(Queue(sys.argv[1]), with_beat="--beat" in sys.argv)

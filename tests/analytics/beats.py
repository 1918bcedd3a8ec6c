"""A worker with two beats, which sweep for digests five times a second and for nothing else."""

import sys
from threading import Thread

import django
from celery.beat import Service

from apps.core.queues import Queue
from config.celery import app
from config.runtime.worker import work

django.setup()
app.loader.import_default_modules()
app.finalize()
name = "apps.analytics.tasks.sweep_digests"
entry = app.conf.beat_schedule[name] | {"schedule": 0.2}
app.conf.beat_schedule = {name: entry}
for number in (1, 2):
    beat = Service(app, schedule_filename=f"{sys.argv[1]}/schedule-{number}")
    Thread(target=beat.start, daemon=True).start()
work(Queue.BACKGROUND)

"""Everything that a person waits for, in a small tenant and in a large one, worst first."""

import gc
import os
from collections.abc import Iterator

import django
from django.conf import settings

from benchmarks.timing import Figure
from tests.support.installation import Installation
from tests.support.model_server import ModelServer, Say


def measure(installation: Installation, model: ModelServer, repeats: int) -> Iterator[Figure]:
    """`ours` is the large tenant's time, and `peer` the small one's."""
    os.environ.update(installation.env, DJANGO_SETTINGS_MODULE="config.settings")
    django.setup()
    settings.ALLOWED_HOSTS.append("testserver")  # As Django's test client calls itself.
    from benchmarks.wide import calls, comparing, routes, tenants

    model.default = Say("OK")  # An earlier part may have left its own.
    both = tenants.build(installation, model)
    operations = [*routes.operations(), *calls.operations(installation)]
    gc.freeze()  # Going through all that was built would add a pause to some timings.
    # A long write leaves dead rows behind when it is undone, which would slow the others.
    operations.sort(key=lambda operation: operation.is_long)
    figures = [comparing.compare(operation, both, repeats) for operation in operations]
    yield from sorted(figures, key=lambda figure: figure.ratio / figure.target)

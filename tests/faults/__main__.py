"""Causes each fault under load from several tenants, soaks, and then tries every limit."""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import django

from tests.faults.kinds import FAULTS
from tests.faults.load import Tenant, answer
from tests.faults.soak import soak
from tests.support.installation import Installation, is_setting, wait_for
from tests.support.model_server import ModelServer

TENANTS = ["north", "south", "west"]
PATIENCE = 120  # Seconds.
PARTS = [*FAULTS, "soak", "limits"]

parser = argparse.ArgumentParser("bin/faults", description=__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--soak", type=float, default=10, metavar="MINUTES")
parser.add_argument(
    "--limits", default="", metavar="PATTERN", help="only those with it in their name"
)
options = parser.parse_args()


@contextmanager
def install_on_a_disk_of(size):
    with tempfile.TemporaryDirectory() as disk:
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "faults", disk], check=True)
        try:
            with Installation(Path(disk, "home")) as installation, ModelServer() as model:
                yield installation, model
        finally:
            subprocess.run(["umount", "--lazy", disk])


def wait_for_work(installation, tenants, since):
    """Until each job of each tenant has been begun anew, and has gone through."""
    start = time.monotonic()
    try:
        wait_for(
            lambda: all(at > start for tenant in tenants for at in tenant.worked_at.values()),
            timeout=PATIENCE,
        )
    except TimeoutError:
        sys.exit(f"{installation.output[-4000:]}\nService did not resume after {since}.")
    print(f"{since:<18}all work went through after {time.monotonic() - start:.0f} s", flush=True)


def run_under_load(installation, model):
    model.default, wrongs = answer, []
    tenants, is_over = [Tenant(installation, model, slug) for slug in TENANTS], threading.Event()
    threads = [thread for tenant in tenants for thread in tenant.work(is_over)]
    wait_for_work(installation, tenants, "start")
    for name in filter(FAULTS.get, options.only):
        FAULTS[name](installation, model)
        wait_for_work(installation, tenants, name)
    if "soak" in options.only:
        wrongs += soak(installation, model, tenants, options.soak)
        wait_for_work(installation, tenants, "soak")
    is_over.set()
    for thread in threads:
        thread.join()
    for tenant in tenants:
        wait_for(tenant.is_settled, timeout=PATIENCE)
        wrongs += tenant.find_wrongs()
    writes = sum(len(each.skills) + len(each.turns) + each.version for each in tenants)
    print(f"{writes} acknowledged writes checked.", flush=True)
    return wrongs


def run_limits(installation, model):
    """These rows make their tenants and read the database as the tests do."""
    for name in list(filter(is_setting, os.environ)):
        del os.environ[name]
    os.environ.update(installation.env, DJANGO_SETTINGS_MODULE="config.settings")
    django.setup()
    from tests.limits.trial import try_limits

    return try_limits(installation, model, options.limits)


wrongs = []
if set(options.only) - {"limits"}:
    with install_on_a_disk_of("1g") as running:
        wrongs += run_under_load(*running)
if "limits" in options.only:
    with install_on_a_disk_of("4g") as running:
        wrongs += run_limits(*running)
print(*wrongs, f"{len(wrongs)} wrong.", sep="\n")
sys.exit(bool(wrongs))

"""Steady load with no fault, under which nothing may grow, fail or restart."""

import time
from collections import Counter, defaultdict
from statistics import median

import psutil

from tests.support.installation import PYTHON_ROLES

SAMPLES = 60
# From the middle third of the soak to the last. In the first, caches fill.
ALLOWED_GROWTH = {"MB": 4, "descriptors": 4, "threads": 4}


def measure(process):
    memory = process.memory_info()
    return {
        # Less the pages of files, such as the search index, which the kernel can take back.
        "MB": (memory.rss - memory.shared) / 2**20,
        "descriptors": process.num_fds(),
        "threads": process.num_threads(),
    }


def thirds(values):
    third = len(values) // 3
    return [median(values[start : start + third]) for start in (0, third, len(values) - third)]


def find_growth(series):
    """`series` has the samples of each role and unit."""
    return [
        f"{role} grew from {middle:.0f} to {last:.0f} {unit}."
        for (role, unit), values in series.items()
        for _first, middle, last in [thirds(values)]
        if last - middle > ALLOWED_GROWTH[unit]
    ]


def soak(installation, model, tenants, minutes):
    processes = {role: psutil.Process(installation.pid(role)) for role in PYTHON_ROLES}
    series, before = defaultdict(list), sum((tenant.outcomes for tenant in tenants), Counter())
    for _sample in range(SAMPLES):
        time.sleep(minutes * 60 / SAMPLES)
        model.forget()
        for role, process in processes.items():
            if not process.is_running():
                return [f"{role} ended during the soak."]
            for unit, value in measure(process).items():
                series[role, unit].append(value)
    for (role, unit), values in series.items():
        print(f"{role:<12}{unit:<12}", *(f"{value:6.1f}" for value in thirds(values)))
    outcomes = sum((tenant.outcomes for tenant in tenants), Counter()) - before
    print(f"{outcomes.pop('done', 0)} jobs done in {minutes:g} minutes", flush=True)
    failures = [f"{count} jobs failed in the soak: {cause}" for cause, count in outcomes.items()]
    return find_growth(series) + failures

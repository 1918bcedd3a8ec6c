"""Looks for inputs on which a parser crashes, or takes more than linear time."""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter

import django

from tests.fuzz.inputs import pump, vary

NOTICEABLE = 0.1  # Seconds.
HANGING = 10
# Four times the input takes four times as long, or 16 times if time grows by the square.
STEP, WORST_GROWTH = 4, 9


class Hanging(BaseException):
    """Not an `Exception`, which a parser might turn into a refusal."""


def hang(*_signal):
    raise Hanging(f"It took more than {HANGING} seconds.")


def time_reading(parser, text):
    signal.setitimer(signal.ITIMER_VIRTUAL, HANGING)
    started = time.process_time()
    try:
        parser.read(text)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.process_time() - started


def check_growth(parser, start, piece, end):
    def seconds(length):
        return time_reading(parser, start + piece * (length // len(piece)) + end)

    short = seconds(parser.longest // STEP)
    if short * STEP**2 > NOTICEABLE:
        limit = max(short * WORST_GROWTH, NOTICEABLE)
        if all(seconds(parser.longest) > limit for _attempt in range(2)):
            raise TimeoutError("Its time grows faster than its input.")


def fuzz(name, parser, options):
    """Prints the first input for each place where it fails, and returns how many there are."""
    dice, faults = random.Random(f"{options.seed} {name}"), set()
    tried, spent = Counter(), Counter(varied=0, pumped=0)
    while spent.total() < options.seconds:
        kind, sample = min(spent, key=spent.get), dice.choice(parser.samples)
        given = vary(sample, dice) if kind == "varied" else pump(sample, dice)
        started = time.process_time()
        try:
            time_reading(parser, given) if kind == "varied" else check_growth(parser, *given)
        except (Exception, Hanging) as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            if (
                fault := f"{type(error).__name__} at {place.filename}:{place.lineno}"
            ) not in faults:
                faults.add(fault)
                print(f"{name}: {fault}: {error!s:.200}\n    {given!a:.1500}")
        tried[kind] += 1
        spent[kind] += time.process_time() - started
    counts = f"{tried['varied']:>7} inputs,{tried['pumped']:>6} long ones"
    print(f"{name:<20}{counts}, {len(faults)} faults", flush=True)
    return len(faults)


with tempfile.TemporaryDirectory() as home:
    os.environ.update(SKILLHALL_HOME=home, DJANGO_SETTINGS_MODULE="config.settings")
    django.setup()
    from tests.fuzz.parsers import PARSERS

    arguments = argparse.ArgumentParser("bin/fuzz", description=__doc__)
    arguments.add_argument("--only", nargs="+", choices=PARSERS, default=list(PARSERS))
    arguments.add_argument("--seconds", type=float, default=15, help="of CPU for each parser")
    arguments.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = arguments.parse_args()
    signal.signal(signal.SIGVTALRM, hang)
    print(f"Seed {options.seed}")
    sys.exit(bool(sum(fuzz(name, PARSERS[name], options) for name in options.only)))

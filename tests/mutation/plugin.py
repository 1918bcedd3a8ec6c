"""Takes over a pytest run, and tries on each mutant the tests that reach it.

All share one installation. A mutant is in this process only, so what a test has the server or a
worker do does not count.
"""

import random
import signal
import socket
import time
from collections import Counter, defaultdict
from functools import cache, partial
from itertools import chain, islice
from math import sqrt
from pathlib import Path
from zlib import crc32

import pytest
from _pytest.runner import runtestprotocol

from tests.mutation import scope
from tests.mutation.functions import Functions

GOAL = 0.9
COVERAGE = "mutation/coverage"


def pytest_addoption(parser):
    parser.addoption("--only", action="append", type=Path, help="A file to mutate.")
    parser.addoption("--sample", type=int, help="How many mutants to try.")
    parser.addoption("--seed", type=int, default=0, help="Picks the sample.")
    parser.addoption("--count", action="store_true", help="Only count the mutants.")
    parser.addoption("--patience", type=int, default=75, help="How many tests to try on each.")
    parser.addoption("--all-tests", action="store_true", help="Try the tests of every app.")


def pytest_ignore_collect(collection_path, config):
    is_ignored = any(collection_path.match(f"tests/{name}") for name in scope.IGNORED_TESTS)
    return config.option.count or is_ignored or None


def passes(item, *, timeout):
    """Leaves the fixtures of its module standing, for whichever test comes next."""
    item.session._setupstate.teardown_exact(item)
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("It hangs."))
    signal.setitimer(signal.ITIMER_REAL, timeout)
    try:
        reports = runtestprotocol(item, log=False, nextitem=item.parent)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    if reports[0].failed:
        # pytest would raise a fixture's failure again for each test of the module.
        item.broke_in_setup = True
        drop_module_fixtures(item)
    return not any(report.failed for report in reports)


def drop_module_fixtures(item):
    item.session._setupstate.teardown_exact(item.getparent(pytest.Module).parent)


@cache
def digest_of(path):
    return crc32(path.read_bytes())


class Trial:
    def __init__(self, session, say):
        self.session, self.options, self.say = session, session.config.option, say
        self.functions = Functions(scope.whole_files() | scope.use_case_files())
        self.kills, self.fixtures = defaultdict(Counter), set()
        # What an earlier run learned only picks tests. No verdict is kept.
        statements, kept = (
            {*self.functions.statements.values()},
            session.config.cache.get(COVERAGE, {}),
        )
        self.known = {
            item: known
            for item in session.items
            if (known := kept.get(item.nodeid))
            and known["file"] == digest_of(item.path)
            and statements.issuperset(known["reached"])
        }

    def save(self):
        kept = self.session.config.cache.get(COVERAGE, {})
        passing = {item.nodeid: known for item, known in self.known.items() if known["file"]}
        self.session.config.cache.set(COVERAGE, kept | passing)

    def _learn(self, item, statement):
        """Runs a test with no mutant, notes what it reaches, and says if the statement is there."""
        start = time.monotonic()
        with self.functions.probed() as reached:
            is_sound = passes(item, timeout=300)
        if is_sound:
            self.fixtures.update(item.fixturenames)
        else:
            self.say(f"Left out, as it fails with no mutant: {item.nodeid}")
        self.known[item] = {
            "file": is_sound and digest_of(item.path),
            "reached": sorted(reached) if is_sound else [],
            "seconds": time.monotonic() - start,
        }
        return self._is_known_to_reach(item, statement)

    def judge(self, mutant, groups):
        """A test kills a mutant by failing with it, passing without it, and failing again."""
        verdict, source = "not covered", mutant.source
        for item in islice(self._covering(mutant, groups), self.options.patience):
            verdict = "survived"
            if not self.fixtures.issuperset(item.fixturenames):
                # Those that last, such as the installation, must not be made under a mutant.
                passes(item, timeout=300)
                self.fixtures.update(item.fixturenames)
            item.broke_in_setup = False
            if self._passes(item, mutant, source):
                continue
            # Swapped in like the mutant, so that the swap itself cannot be what kills.
            is_sound = self._passes(item, mutant, mutant.module.code)
            if item.broke_in_setup:
                drop_module_fixtures(item)
            if is_sound and not self._passes(item, mutant, source):
                self.kills[mutant.path][item] += 1
                return "killed"
            self.say(f"Passed over, as it is unsteady: {item.nodeid}")
        return verdict

    def _covering(self, mutant, groups):
        """`groups` are starts of ids. In each, those that have killed in the file come first."""
        statement = self.functions.statements[mutant.path, mutant.line]
        items, kills = self.session.items, self.kills[mutant.path]
        for start in groups:
            group = [item for item in items if item.nodeid.startswith(start)]
            items = [item for item in items if not item.nodeid.startswith(start)]
            known = [item for item in group if self._is_known_to_reach(item, statement)]
            known.sort(key=lambda item: -kills[item])
            new = (item for item in group if item not in self.known)
            covering = chain(known, (item for item in new if self._learn(item, statement)))
            # A group's tests are much alike, so none may use up all the patience.
            yield from islice(covering, self.options.patience // 3 or 1)

    def _is_known_to_reach(self, item, statement):
        return item in self.known and statement in self.known[item]["reached"]

    def _passes(self, item, mutant, source):
        with self.functions.recompiled(mutant, source):
            return passes(item, timeout=min(10 + 3 * self.known[item]["seconds"], 60))


def interval(share, count, z=1.96):
    """Wilson's, at 95%."""
    middle = share + z**2 / (2 * count)
    spread = z * sqrt(share * (1 - share) / count + z**2 / (4 * count**2))
    return [(middle + sign * spread) / (1 + z**2 / count) for sign in (-1, 1)]


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    options = session.config.option
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")

    def say(line):
        reporter.write_line(line)
        reporter.flush()

    if session.testsfailed:
        pytest.exit("Some tests could not be collected.", returncode=2)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.exit("Mutants must have no network. Use bin/mutate.", returncode=2)
    mutants = [
        each for each in scope.mutants_in_scope() if each.path in (options.only or [each.path])
    ]
    say(f"{len(mutants)} mutants in {len({each.path for each in mutants})} files.")
    if options.count or not mutants:
        pytest.exit("None was tried.", returncode=0 if mutants else 2)
    if options.sample:
        picked = random.Random(options.seed).sample(mutants, min(options.sample, len(mutants)))
        mutants = sorted(picked, key=mutants.index)

    trial, alive, covered = Trial(session, say), list(mutants), set()
    further = partial(scope.further_tests, everything=options.all_tests)
    try:
        for groups_for in (lambda _mutant: scope.FIRST_TESTS, further):
            for mutant in list(alive):
                verdict = trial.judge(mutant, groups_for(mutant))
                if verdict == "killed":
                    alive.remove(mutant)
                elif verdict == "survived":
                    covered.add(mutant)
                trial.save()
            say(f"{len(alive)} are left.")
    except KeyboardInterrupt:
        say("Stopped. Those that are left count as survivors.")
    for mutant in alive:
        say(f"{'Survived' if mutant in covered else 'Not reached'}: {mutant.describe()}")
    killed = len(mutants) - len(alive)
    score = killed / len(mutants)
    say(f"Killed {killed} of {len(mutants)}: {score:.1%}.")
    if options.sample:
        say("With 95% confidence, {:.1%} to {:.1%} of all.".format(*interval(score, len(mutants))))
    session.testsfailed = int(score < GOAL)
    return True

"""Tries each limit on a running installation, and watches what that costs its Python processes."""

import re
import resource
from pathlib import Path

import psutil

from apps.agents.models import AgentType
from apps.core.row_security import tenant_scope
from apps.formats.limits import GB, MB
from apps.marketplaces.models import Release
from apps.memories.models import Memory
from apps.profiles.models import Profile
from apps.skills.models import Blob, Skill
from tests.limits import archives, chat, requests, skills, workspace  # noqa: F401 (Their rows.)
from tests.limits.lab import LIMITS, Lab, Refused
from tests.support.installation import PYTHON_ROLES

# The kernel counts what is only reserved too, such as threads' stacks and orjson's buffer.
MAX_RESERVED = 3 * GB
MAX_RESIDENT = 1200 * MB
MAX_SECONDS_TO_REFUSE = 10


class Watch:
    """Begins anew with each instance."""

    def __init__(self, installation):
        self.processes = [psutil.Process(installation.pid(role)) for role in PYTHON_ROLES]
        self._spent = 0
        self._spent = self.seconds
        for process in self.processes:
            process.rlimit(resource.RLIMIT_DATA, (MAX_RESERVED, MAX_RESERVED))
            Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # Resets its peak.

    @property
    def seconds(self):
        return sum(sum(process.cpu_times()[:2]) for process in self.processes) - self._spent

    @property
    def peak(self):
        states = (Path(f"/proc/{process.pid}/status").read_text() for process in self.processes)
        return max(int(re.search(r"VmHWM:\s*(\d+)", state)[1]) for state in states) * 1024


def stored():
    models = [AgentType, Blob, Memory, Profile, Release, Skill]
    return [model.objects.count() for model in models], sorted(Skill.objects.values_list("digest"))


def try_size(installation, lab, limit, size):
    """Returns what it cost, or fails an assertion."""
    before, watch, refusal = stored(), Watch(installation), None
    try:
        limit.attempt(lab, size)
    except Refused as error:
        refusal = str(error)
    finally:
        assert all(process.is_running() for process in watch.processes), "A process died."
    seconds, peak = watch.seconds, watch.peak
    if size == limit.under:
        assert refusal is None, f"It was refused: {refusal:.300}"
    else:
        assert refusal is not None, "It was taken."
        assert re.search(limit.says, refusal), f"The refusal names no limit: {refusal:.300}"
        assert seconds < MAX_SECONDS_TO_REFUSE, f"Refusing took {seconds:.0f} s."
        assert stored() == before, "The refusal changed what is stored."
    assert peak < MAX_RESIDENT, f"A process took {peak // MB} MB."
    return f"{seconds:5.1f} s{peak // MB:5} MB"


def try_limits(installation, model, words):
    wrongs = []
    chosen = {name: limit for name, limit in LIMITS.items() if re.search(words, name)}
    for name, limit in chosen.items():
        lab, costs = Lab(model), []
        with tenant_scope(lab.cast.tenant.id):
            lab.profile  # noqa: B018 (Made now, or a refusal would seem to have stored it.)
            for size in [limit.under, *limit.over]:
                try:
                    costs.append(try_size(installation, lab, limit, size))
                except Exception as error:
                    costs.append("wrong".rjust(15))
                    wrongs.append(f"{name} at {size:,}: {error!r:.500}")
                    print(wrongs[-1], flush=True)
                model.forget()
        print(f"{name:<34}{' |'.join(costs)}", flush=True)
    print(f"{len(chosen)} limits tried.")
    return wrongs

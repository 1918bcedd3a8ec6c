"""Writing down what a piece of code does: its locks, writes, audit entries and queued tasks."""

import json
import re
from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

from celery import Task
from django.apps import apps
from django.contrib.auth.models import Permission
from django.db import connection

from apps.core import prepared
from apps.core.models import TenantModel
from apps.core.work import queue_after_commit

_TABLES = {
    model._meta.db_table: model for model in apps.get_models() if issubclass(model, TenantModel)
}
_WRITE = re.compile(r'(?:INSERT INTO|(?<!FOR )(?<!KEY )UPDATE|DELETE FROM) "?(\w+)')
_LOCK = re.compile(r' FROM "(\w+)".* FOR (NO KEY )?UPDATE|(pg_advisory_xact_lock)')
# Their numbers depend on what else has happened.
_COUNTED = re.compile(r"_ids?$|^(change|widened|teams|members|replaces|subject)$")


def _show(key, value):
    if key.endswith("_at") and value:
        return "a time"
    if key in ("epoch", "sealed_credential", "sealed_key", "arguments") and value:
        return "…"
    text = json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
    return re.sub(r"\b\d+\b", "#", text) if _COUNTED.search(key) else text


def _pairs(values):
    return ", ".join(f"{key}={_show(key, value)}" for key, value in sorted(values.items()))


def _describe(model, before, after):
    name = model._meta.label
    for key in sorted(before.keys() | after.keys()):
        old, new = before.get(key), after.get(key)
        if old == new:
            continue
        if not new:
            yield f"deletes {name}"
        elif old:
            yield f"changes {name}: {_pairs({k: v for k, v in new.items() if v != old[k]})}"
        elif model.__name__ == "AuditEntry":
            yield f"audits {new['event']} of {new['target']}: {_pairs(new['details'])}".rstrip(": ")
        else:
            given = {k: v for k, v in new.items() if v and k not in ("id", "tenant_id")}
            if permission := given.pop("permission_id", None):
                given["may"] = Permission.objects.get(id=permission).codename
            yield f"adds {name}: {_pairs(given)}"


def _describe_queued(world, callbacks):
    for _savepoints, callback, _is_robust in callbacks:
        if callback.__module__ != queue_after_commit.__module__:
            yield "does more after the commit"
            continue
        with patch.object(Task, "apply_async", autospec=True) as send:
            callback()
        for task, (first, *ids) in (call.args for call in send.call_args_list):
            kinds = [
                "the tenant" if first == world.tenant.id else first,
                *(type(i).__name__ for i in ids),
            ]
            yield f"queues {task.name} with {', '.join(map(str, kinds))}"


@contextmanager
def recorded(world, lines):
    """Adds a line to `lines` for each effect. Only this connection's writes are looked at."""
    before, locks, queued = {}, {}, len(connection.run_on_commit)

    def rows(model):
        fields = [field.attname for field in model._meta.concrete_fields if not field.generated]
        return {row["id"]: row for row in model.objects.filter(tenant=world.tenant).values(*fields)}

    def watch(execute, sql, *arguments):
        calls = prepared._calls.get(connection.connection, {})
        meant = next((whole for whole, call in calls.items() if sql.endswith(call)), sql)
        if lock := _LOCK.search(meant):
            locks[(lock[1] or lock[3]) + " (no key)" * bool(lock[2])] = None
        if (write := _WRITE.search(meant)) and (model := _TABLES.get(write[1])):
            before[model] = before[model] if model in before else rows(model)
        return execute(sql, *arguments)

    with connection.execute_wrapper(watch):
        yield
    lines += [f"locks {', '.join(locks)}"] if locks else []
    for model in sorted(before, key=lambda model: model._meta.label):
        counts = Counter(_describe(model, before[model], rows(model)))
        # The log is read in its order. Other rows have none.
        told = counts if model.__name__ == "AuditEntry" else sorted(counts)
        lines += [line + (f" ({counts[line]} times)" if counts[line] > 1 else "") for line in told]
    lines += _describe_queued(world, connection.run_on_commit[queued:])


def describe_hidden(preview):
    """What must hold although no card shows it, and what says who decides."""
    return f"holds {_show('subject', preview.facts)}, is about {_show('subject', preview.subject)}"


def steady(world, lines):
    """As one text, without what differs from run to run."""
    text = "\n".join(lines).replace(f"{world.slug}.example", "acme").replace(world.slug, "acme")
    text = re.sub(r"(Proposal|Personal \w+) \d+", r"\1 #", text)
    return re.sub(r"\b[0-9a-f]{7,}\b|(?<=/)\d+(?=/)", "#", text)

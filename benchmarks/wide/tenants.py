"""Two worlds of the permission table, each with full pages and a year behind it."""

import random
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import F, Model, QuerySet
from django.utils import timezone

from apps.accounts import models as accounts
from apps.accounts.services.groups import get_group
from apps.agents.models import Revision as AgentRevision
from apps.analytics.models import Pin
from apps.analytics.services import MAX_PINS
from apps.approvals.models import Proposal
from apps.chat.models import Checkpoint
from apps.core.row_security import tenant_scope
from apps.memories.models import Memory
from apps.plugins.models import Plugin
from apps.profiles.models import Cap, Connection, Profile
from apps.skills import services as skills
from apps.skills import store
from apps.skills.models import Load, Revision, Skill
from benchmarks import library
from benchmarks.search import await_embeddings
from benchmarks.timing import check
from config.runtime.checks import connect as connect_as_owner
from tests.permissions import tables
from tests.permissions.copies import copy_row
from tests.permissions.world import World
from tests.support.cast import Cast
from tests.support.chat import connect
from tests.support.installation import Installation
from tests.support.model_server import ModelServer


@dataclass(frozen=True)
class Size:
    # Each number is a row in every list, which makes it an account and a plugin too.
    rows: range
    accounts: int
    skills: int
    # Each has a message and an answer.
    turns: int
    # Of usage and of the audit log.
    records: int


SMALL = Size(range(60), accounts=60, skills=100, turns=50, records=1000)
LARGE = Size(range(60, 260), accounts=1000, skills=10_000, turns=50_000, records=1_000_000)
NEIGHBORS, REVISIONS, TURNS_IN_A_CHAT = 100, 3, 10
PROFILE = "Everyday"
_NO_LIMIT = 10**15


class Tenant(World):
    def __init__(self, url: str, model: ModelServer, size: Size) -> None:
        super().__init__(model)
        self.url, self.size, self.sample = url, size, library.sample(size.skills)

    def pick(self) -> None:
        """Chooses anew what requests name as `the.some_…`."""
        values = random.choice(self.sample)
        self.some_name, self.some_words = values["name"], library.query(values)
        self.some_account = random.choice(self.crowd)
        self.some_email = self.some_account.user.email
        self.some_day = str(timezone.localdate() - timedelta(days=random.randint(1, 360)))
        with tenant_scope(self.tenant.id):
            self.some_skill = Skill.objects.only("version").get(name=self.some_name)
        self.some_version = self.some_skill.version

    def write(self) -> None:
        """Changes a skill, for good."""
        self.pick()
        with tenant_scope(self.tenant.id):
            values = {"version": self.some_version, "body": library.text(library.BODY_BYTES)}
            skills.update_skill(self.owner.actor, self.some_skill.id, **values)


def build(installation: Installation, model: ModelServer) -> list[Tenant]:
    both = [Tenant(installation.url, model, size) for size in (SMALL, LARGE)]
    neighbors = [Cast().tenant.id for _number in range(NEIGHBORS)]
    for tenant in both:
        with tenant_scope(tenant.tenant.id):
            for add_rows in tables.each("add_rows"):
                add_rows(tenant, tenant.size.rows)
            _make_usable(tenant)
            _add_people(tenant)
            _add_skills(tenant)
            _add_history(tenant, neighbors)
    for tenant in both:
        await_embeddings(installation, tenant.slug)
    _run_as_owner("VACUUM ANALYZE")
    return both


def _make_usable(tenant: Tenant) -> None:
    """The rows that fill the lists were made past the use cases, and break their limits."""
    Revision.objects.filter(version__gt=F("skill__version")).update(version=F("version") + 1000)
    AgentRevision.objects.filter(version__gt=F("agent_type__version")).update(
        version=F("version") + 1000
    )
    Proposal.objects.filter(id__in=_after(Proposal.objects.all(), 20)).update(outcome="declined")
    tenant.turn = tenant.conversation.turns.latest("id")
    Memory.objects.filter(id__in=_after(Memory.objects.all(), 60)).delete()
    Pin.objects.filter(id__in=_after(Pin.objects.all(), MAX_PINS - 1)).delete()
    _run_as_owner(f"DELETE FROM accounts_tenant WHERE slug LIKE '{tenant.slug}-%'")
    Plugin.objects.filter(name__startswith="copy-").update(is_builtin=False)
    Profile.objects.filter(id=tenant.shared_profile.id).update(name=PROFILE)
    # Limits that are counted before each request, and never reached.
    Cap.objects.update(weekly_tokens=_NO_LIMIT)
    Connection.objects.filter(owner=None).update(weekly_token_allowance=_NO_LIMIT)


def _after(rows: QuerySet, count: int) -> QuerySet:
    return rows.order_by("id").values("id")[count:]


def _add_people(tenant: Tenant) -> None:
    numbers = range(len(tenant.crowd), tenant.size.accounts)
    users = copy_row(tenant.user, [{"email": f"person-{n}@{tenant.slug}.example"} for n in numbers])
    tenant.crowd += accounts.Account.objects.bulk_create(
        accounts.Account(tenant=tenant.tenant, user=user) for user in users
    )
    roles = [get_group(tenant.tenant.id, name) for name in ("member", "everyone")]
    for group in [*roles, tenant.team.group]:
        group.user_set.add(*(account.user_id for account in tenant.crowd))


def _add_skills(tenant: Tenant) -> None:
    plugins = Plugin.objects.filter(name__startswith="copy-")
    copy_row(tenant.plugin_skill, [{"name": f"{p}:survey", "plugin_id": p.id} for p in plugins])
    upload = {"files": {"file": library.archive(tenant.size.skills)}, "data": {"scope": "shared"}}
    report = connect(tenant.url, tenant.tokens["owner", "full"]).post(
        "imports/", timeout=900, **upload
    )
    check(len(report.json()["items"]) == tenant.size.skills, "import")
    _copy(Revision.objects.filter(skill__in=_imported()), REVISIONS - 1, version="1 + n")
    _imported().update(version=REVISIONS)
    store.forget_index(tenant.tenant.id)  # The copies were made without a change of their own.


def _imported() -> QuerySet:
    return Skill.objects.filter(scope="shared").exclude(imported_digest="")


def _add_history(tenant: Tenant, neighbors: list[int]) -> None:
    size = tenant.size
    # The member is the busiest, with one row in twenty.
    other = _any(account.id for account in tenant.crowd)
    anyone = f"CASE n % 20 WHEN 0 THEN {tenant.member.id} ELSE {other} END"

    def spread(row: Model, times: int, **changes: str) -> range:
        over_a_year = f"now() - interval '365 days' * (1 - n / {times}.0)"
        return _copy(_only(row), times, created_at=over_a_year, **changes)

    chat_count = size.turns // TURNS_IN_A_CHAT
    chats = _copy(_only(tenant.conversation), chat_count, account_id=anyone)
    turns = spread(
        tenant.turn,
        size.turns,
        conversation_id=f"{chats[0]} + (n - 1) / {TURNS_IN_A_CHAT}",
        message=f"'{library.text(100)}'",
        answer=f"'{library.text(800)}'",
    )
    _copy(Checkpoint.objects.filter(turn=tenant.turn), len(turns), turn_id=f"{turns[0]} + n - 1")

    # Nine requests in ten are for chats, and all go through one connection.
    spread(
        tenant.usage,
        size.records,
        account_id=anyone,
        connection_id=str(tenant.shared_connection.id),
        is_shared="true",
        model="'model-' || n % 13",
        purpose="CASE WHEN n % 11 = 0 THEN 'title' ELSE 'chat' END",
        input_tokens="n % 9000",
        cost="n % 1000 / 50000.0",
    )
    entry = accounts.AuditEntry.objects.filter(event="skill.created").earliest("id")
    spread(entry, size.records, account_id=anyone, target="'skill-' || n", target_id="-(n % 9999)")
    for row in (tenant.usage, entry):
        _copy(_only(row), NEIGHBORS * SMALL.records // 2, tenant_id=_any(neighbors))

    in_use = _any(_imported().values_list("id", flat=True)[: size.skills // 4])
    spread(Load.objects.earliest("id"), size.records // 10, skill_id=in_use, account_id=anyone)
    spread(tenant.message, size.records // 50, account_id=anyone, is_read="true")
    spread(tenant.review, size.records // 100, account_id=anyone)
    spread(
        tenant.proposal,
        size.records // 100,
        proposer_id=anyone,
        outcome="'approved'",
        conversation_id="NULL",
        turn_id="NULL",
    )


def _any(ids) -> str:
    listed = list(ids)
    return f"(ARRAY{listed})[(n::bigint * 7919 + n / 20) % {len(listed)} + 1]"


def _only(row: Model) -> QuerySet:
    return type(row).objects.filter(id=row.id)


def _copy(rows: QuerySet, times: int, /, **changes: str) -> range:
    """Copies rows in Postgres. A change is SQL, in which `n` counts the copies from 1."""
    meta = rows.model._meta
    columns = [f.column for f in meta.concrete_fields if not (f.primary_key or f.generated)]
    quoted = [f'"{column}"' for column in columns]
    values = [changes.get(column, name) for column, name in zip(columns, quoted, strict=True)]
    [(first, last)] = _run_as_owner(
        f"WITH made AS (INSERT INTO {meta.db_table} ({', '.join(quoted)}) "
        f"SELECT {', '.join(values)} FROM {meta.db_table}, generate_series(1, {times}) n "
        f"WHERE id = ANY(ARRAY{list(rows.values_list('id', flat=True))}) RETURNING id) "
        "SELECT min(id), max(id) FROM made"
    )
    return range(first, last + 1)


def _run_as_owner(sql: str) -> list[tuple]:
    with connect_as_owner() as owner:
        owner.autocommit = True
        # Checking each row's keys would take longer than writing it.
        owner.execute("SET session_replication_role = replica")
        cursor = owner.execute(sql)
        return cursor.fetchall() if cursor.description else []

from django.contrib.auth.models import Group

from apps.accounts.access import get_settings
from apps.accounts.models import Account, AuditEntry, Message, Plan, Token, User
from apps.accounts.services import teams
from tests.permissions.copies import copy_row
from tests.permissions.rules import (
    ADMINS,
    ALL,
    GRANTED,
    MEMBER,
    OPERATOR,
    OWNER,
    agents_too,
    delete,
    form,
    get,
    model_admin,
    patch,
    post,
    the,
)

SECRETS = {
    "name-of-a-team": ADMINS,
    "a-message-in-an-inbox": MEMBER,
    "address-of-a-bystander": ADMINS | OPERATOR,
}


def add_things(world):
    world.bystander = world.cast.add("address-of-a-bystander")
    world.co_owner = world.cast.add("co-owner", "owner")
    world.user = world.bystander.account.user
    # A user who has an account cannot be deleted.
    world.lone_user = User.objects.create(email=f"alone@{world.slug}.example")
    members = [world.people[who].id for who in [*GRANTED, "suspended"]]
    world.team = teams.create_team(world.owner.actor, name="name-of-a-team", members=members)
    world.token = Token.objects.filter(account=world.member.id).first()
    world.message = world.create(
        Message, account=world.member.account, text="a-message-in-an-inbox"
    )
    world.entry, world.settings = AuditEntry.objects.first(), get_settings(world.tenant.id)
    world.plan = Plan.objects.create(name=world.slug, capabilities=[])


def add_rows(world, numbers):
    names = [f"{world.slug}-{number}" for number in numbers]
    users = copy_row(world.user, [{"email": f"{name}@example.com"} for name in names])
    world.crowd = Account.objects.bulk_create(
        Account(tenant=world.tenant, user=user, role="member") for user in users
    )
    world.team.group.user_set.add(*users)
    groups = Group.objects.bulk_create(Group(name=name) for name in names)
    copy_row(world.team, [{"name": group.name, "group_id": group.id} for group in groups])
    copy_row(world.token, [{"digest": name} for name in names])
    copy_row(world.tenant, [{"slug": name, "plan_id": world.plan.id} for name in names])
    copy_row(world.plan, [{"name": name} for name in names])
    for row in [world.message, world.entry]:
        copy_row(row, [{} for _ in numbers])


RULES = [
    get("accounts:home", ALL),
    get("accounts:counts", ALL),
    get("accounts:jump", ALL, q="e"),
    get("accounts:inbox", ALL),
    *form("accounts:preferences", ALL, time_zone="Europe/Prague"),
    get("accounts:tokens", ALL),
    *form("accounts:token-new", ALL, name="Laptop"),
    post("accounts:token-revoke", ADMINS | MEMBER, the.token),
    get("accounts:accounts", ADMINS),
    *form("accounts:account", ADMINS, the.member, role="admin"),
    post("accounts:account", OWNER, the.bystander, role="owner"),
    post("accounts:account", OWNER, the.co_owner, suspended="on"),
    *form("accounts:account-delete", ADMINS | MEMBER, the.member, confirm="yes"),
    post("accounts:account-delete", OWNER, the.co_owner, confirm="yes"),
    get("accounts:teams", ADMINS),
    *form("accounts:team-new", ADMINS, name="New", members=[the.member]),
    *form("accounts:team", ADMINS, the.team, name="New"),
    post("accounts:team-delete", ADMINS, the.team),
    get("accounts:audit", ADMINS),
    get("accounts:audit-export", ADMINS),
    *form("accounts:settings", ADMINS, review_interval=7),
    post("accounts:tenant-rename", ADMINS, name="New"),
    *form("accounts:tenant-delete", OWNER, confirm=the.slug),
    get("accounts:admin", ADMINS),
    *agents_too(get("api:me", ALL)),
    patch("api:me", ALL, time_zone="Europe/Prague"),
    get("api:settings", ALL),
    patch("api:settings", ADMINS, review_interval=7),
    get("api:tenant", ALL),
    patch("api:tenant", ADMINS, name="New"),
    delete("api:tenant", OWNER, confirm=the.slug),
    get("api:account-list", ALL),
    get("api:account-detail", ADMINS | MEMBER, the.member),
    patch("api:account-detail", ADMINS, the.member, role="admin"),
    patch("api:account-detail", OWNER, the.bystander, role="owner"),
    patch("api:account-detail", OWNER, the.co_owner, suspended=True),
    delete("api:account-detail", ADMINS | MEMBER, the.member),
    delete("api:account-detail", OWNER, the.co_owner),
    get("api:team-list", ADMINS),
    post("api:team-list", ADMINS, name="New", members=[the.member]),
    get("api:team-detail", ADMINS, the.team),
    patch("api:team-detail", ADMINS, the.team, name="New"),
    delete("api:team-detail", ADMINS, the.team),
    get("api:token-list", ALL),
    delete("api:token-detail", ADMINS | MEMBER, the.token),
    get("api:audit-list", ADMINS),
    get("api:audit-export", ADMINS),
    get("api:inbox-list", ALL),
    post("api:inbox-read", MEMBER, the.message).unaudited(),
    post("api:notice-list", ADMINS, text="Hello", teams=[the.team]),
    *model_admin(
        "accounts_account", the.member, view=ADMINS, change=ADMINS, delete=ADMINS, role="admin"
    ),
    *model_admin(
        "accounts_account", the.co_owner, view=ADMINS, change=OWNER, delete=OWNER, role="admin"
    ),
    *model_admin(
        "accounts_team", the.team, view=ADMINS, add=ADMINS, change=ADMINS, delete=ADMINS, name="New"
    ),
    *model_admin("accounts_token", the.token, view=ADMINS, delete=ADMINS),
    *model_admin(
        "accounts_tenantsettings", the.settings, view=ADMINS, change=ADMINS, review_interval=7
    ),
    *model_admin("accounts_auditentry", the.entry, view=ADMINS),
    *model_admin("accounts_user", the.user, view=OPERATOR, change=OPERATOR, is_superuser="on"),
    # These rows are in no tenant, and so in no tenant's log.
    *(
        rule.unaudited()
        for rule in [
            *model_admin(
                "accounts_user", the.lone_user, view=OPERATOR, change=OPERATOR, delete=OPERATOR
            ),
            *model_admin(
                "accounts_plan",
                the.plan,
                view=OPERATOR,
                add=OPERATOR,
                change=OPERATOR,
                delete=OPERATOR,
                name="New",
            ),
            *model_admin(
                "accounts_tenant",
                the.tenant,
                view=OPERATOR,
                add=OPERATOR,
                change=OPERATOR,
                name="New",
                slug="never-kept",
                owner_email="new@example.com",
            ),
        ]
    ),
]

OPEN_PATHS = ["api:schema", "api:docs"]

ACTIONS = {
    "account.change_role": ({"account": the.bystander, "role": "owner"}, ADMINS, OWNER),
    "account.update": ({"account": the.co_owner, "suspended": True}, OWNER, OWNER),
    "account.delete": ({"account": the.co_owner}, OWNER, OWNER),
    "notice.send": ({"text": "Hello"}, ADMINS, ADMINS),
    "team.create": ({"name": "New"}, ADMINS, ADMINS),
    "team.update": ({"team": the.team, "name": "New"}, ADMINS, ADMINS),
    "team.delete": ({"team": the.team}, ADMINS, ADMINS),
    "token.revoke": ({"token": the.token}, ADMINS, ADMINS),
    "settings.update": ({"review_interval": 7}, ADMINS, ADMINS),
    "tenant.rename": ({"name": "New"}, ADMINS, ADMINS),
}

from collections.abc import Callable

from django.utils.translation import gettext_lazy as _

from apps.accounts import access
from apps.accounts.actors import Actor
from apps.accounts.models import Right
from apps.core.navigation import Group, Link, Named, add_links


def needs(right: Right) -> Callable[[Actor], bool]:
    return lambda actor: actor.can(right)


def count_unread(actor: Actor) -> int:
    return access.inbox(actor).filter(is_read=False).count()


ORGANIZATION = Group.ORGANIZATION

add_links(
    Link(Group.WORK, 0, _("Home"), "accounts:home", "home"),
    Link(Group.WORK, 2, _("Inbox"), "accounts:inbox", "inbox", count=count_unread),
    Link(
        ORGANIZATION,
        10,
        _("Users"),
        "accounts:accounts",
        "user",
        needs(Right.MANAGE_ACCOUNTS),
        is_searchable=True,
        named=Named(access.visible_accounts, "accounts:account", "user__email"),
    ),
    Link(
        ORGANIZATION,
        20,
        _("Teams"),
        "accounts:teams",
        "team",
        needs(Right.MANAGE_ACCOUNTS),
        named=Named(access.visible_teams, "accounts:team"),
    ),
    Link(ORGANIZATION, 70, _("Audit log"), "accounts:audit", "log", needs(Right.READ_AUDIT)),
    Link(
        ORGANIZATION, 80, _("Settings"), "accounts:settings", "dials", needs(Right.MANAGE_SETTINGS)
    ),
    Link(ORGANIZATION, 90, _("Django admin"), "accounts:admin", "table", needs(Right.USE_ADMIN)),
    Link(Group.ACCOUNT, 0, _("Preferences"), "accounts:preferences", "user"),
    Link(Group.ACCOUNT, 20, _("API tokens"), "accounts:tokens", "key"),
)

from typing import Any

from django.utils.translation import gettext_lazy as _

from apps.accounts.actors import Actor
from apps.accounts.models import Account
from apps.core.navigation import Group, Link, Named, add_links, panel
from apps.profiles import access, reports
from apps.profiles.forms.usage import CapForm

add_links(
    Link(
        Group.MODELS,
        10,
        _("Profiles"),
        "profiles:list",
        "spark",
        named=Named(lambda actor: access.permitted_profiles(actor, "view"), "profiles:edit"),
    ),
    Link(Group.MODELS, 20, _("Connections"), "profiles:connections", "link"),
    Link(Group.MODELS, 90, _("Usage"), "profiles:usage", "chart"),
)


@panel("first-steps", "profiles/step.html")
def model_step(actor: Actor) -> dict[str, Any]:
    return {"is_done": access.permitted_profiles(actor, "use").exists()}


@panel("account", "profiles/cap_panel.html")
def weekly_cap(actor: Actor, account: Account) -> dict[str, Any]:
    cap = reports.describe_cap(actor, account.id)
    return {"cap": cap, "form": CapForm(actor=actor, initial=cap, auto_id="cap-%s")}

"""Nothing names a workspace but its own actor, so no role reaches another account's."""

from apps.accounts.actors import Actor, once_per_actor
from apps.plugins.access import require_plugin, usable_plugins
from apps.workspace.folders import Folder
from apps.workspace.limits import Limits
from apps.workspace.models import PLUGIN, Workspace


def has_workspace(actor: Actor) -> bool:
    return PLUGIN in usable_plugins(actor)


@once_per_actor
def get_workspace(actor: Actor) -> Workspace:
    require_plugin(actor, PLUGIN)
    workspace, _is_new = Workspace.objects.get_or_create(
        tenant_id=actor.tenant_id, account_id=actor.account_id
    )
    return workspace


@once_per_actor
def get_folder(actor: Actor) -> Folder:
    return Folder(get_workspace(actor).path, Limits())

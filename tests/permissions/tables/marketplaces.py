from django.core.files.uploadedfile import SimpleUploadedFile

from apps.accounts.permissions import Holder
from apps.marketplaces import installing, services
from apps.marketplaces.credentials import set_address
from apps.marketplaces.models import Entry, Marketplace, Release
from apps.skills.models import Skill
from tests.formats.uploads import make_zip
from tests.marketplaces.repositories import PLUGIN, TOWN, as_json, listing
from tests.permissions.copies import copy_row
from tests.permissions.rules import (
    ADMINS,
    NOBODY,
    File,
    delete,
    form,
    get,
    model_admin,
    patch,
    post,
    the,
)

ARCHIVE = File("other.zip", make_zip(TOWN | listing("roads", name="other")))
SECRETS = {"token-of-a-marketplace": NOBODY}
# No test may reach it: nothing commits, so no check is queued.
URL = "http://127.0.0.1:9/kit.git"


def _archive(version):
    files = TOWN | {f"parks/{PLUGIN}": as_json(version=version)}
    return SimpleUploadedFile("town.zip", make_zip(files))


def add_things(world):
    """`parks` has been updated once, and has another update waiting."""
    actor = world.owner.actor
    world.marketplace = services.add_marketplace(actor, file=_archive("1"))
    installing.install_plugin(actor, "parks", grants=[Holder("team", world.team.id)])
    services.check_marketplace(actor, world.marketplace.id, file=_archive("2"))
    installing.apply_update(actor, "parks")
    services.check_marketplace(actor, world.marketplace.id, file=_archive("3"))
    world.offered_plugin = Entry.objects.get(name="roads")
    world.plugin_skill = Skill.objects.get(name="parks:survey")
    world.unused_marketplace = Marketplace(tenant=world.tenant, name="unused")
    set_address(world.unused_marketplace, URL, "token-of-a-marketplace")
    world.unused_marketplace.save()


def add_rows(world, numbers):
    names = [{"name": f"offer-{number}"} for number in numbers]
    copy_row(world.unused_marketplace, names)
    copy_row(world.offered_plugin, names)
    copy_row(world.plugin_skill, [{"name": f"parks:copy-{number}"} for number in numbers])
    release = Release.objects.filter(version="1")[0]
    copies = copy_row(release, [{"digest": str(n)} for n in numbers])
    copy_row(release.pieces.get(), [{"release_id": copy.id} for copy in copies])


RULES = [
    get("marketplaces:list", ADMINS),
    *form("marketplaces:add", ADMINS, file=ARCHIVE),
    get("marketplaces:detail", ADMINS, the.marketplace),
    *form("marketplaces:settings", ADMINS, the.unused_marketplace, branch="next"),
    post("marketplaces:check", ADMINS, the.marketplace),
    post("marketplaces:remove", ADMINS, the.unused_marketplace),
    get("marketplaces:available", ADMINS),
    get("marketplaces:entry", ADMINS, the.offered_plugin),
    post("marketplaces:install", ADMINS, the.offered_plugin),
    get("plugins:edit", ADMINS, "parks"),
    get("marketplaces:changes", ADMINS, "parks"),
    post("marketplaces:update", ADMINS, "parks"),
    post("marketplaces:roll-back", ADMINS, "parks"),
    post("marketplaces:remove-plugin", ADMINS, "parks"),
    get("skills:switches", ADMINS, the.member),
    post("skills:account-switch", ADMINS, the.member, the.plugin_skill),
    get("api:marketplace-list", ADMINS),
    post("api:marketplace-list", ADMINS, file=ARCHIVE),
    get("api:marketplace-detail", ADMINS, the.unused_marketplace),
    patch("api:marketplace-detail", ADMINS, the.unused_marketplace, branch="next"),
    delete("api:marketplace-detail", ADMINS, the.unused_marketplace),
    post("api:marketplace-check", ADMINS, the.marketplace),
    get("api:plugin-detail", ADMINS, "roads"),
    post("api:plugin-install", ADMINS, "roads", marketplace=the.marketplace),
    get("api:plugin-changes", ADMINS, "parks"),
    post("api:plugin-update", ADMINS, "parks"),
    post("api:plugin-rollback", ADMINS, "parks"),
    get("api:plugin-releases", ADMINS, "parks"),
    delete("api:plugin-detail", ADMINS, "parks"),
    get("api:plugin-skill-list", ADMINS, the.member),
    patch("api:plugin-skill-detail", ADMINS, the.member, the.plugin_skill, auto_offer=False),
    *model_admin(
        "marketplaces_marketplace",
        the.unused_marketplace,
        view=ADMINS,
        add=ADMINS,
        change=ADMINS,
        delete=ADMINS,
        url=f"{URL}/other",
    ),
]

_UNUSED = {"marketplace": the.unused_marketplace}
ACTIONS = {
    name: (arguments, ADMINS, ADMINS)
    for name, arguments in {
        "marketplace.add": {"url": URL.replace("kit", "other")},
        "marketplace.update": _UNUSED | {"branch": "next"},
        "marketplace.remove": _UNUSED,
        "plugin.install": {"plugin": "roads"},
        "plugin.upgrade": {"plugin": "parks"},
        "plugin.roll_back": {"plugin": "parks"},
        "plugin.remove": {"plugin": "parks"},
        "skill.switch": {"account": the.member, "skill": the.plugin_skill, "auto_offer": False},
    }.items()
}

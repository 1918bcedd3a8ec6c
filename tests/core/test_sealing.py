from cryptography.fernet import Fernet

from apps.exchange.jobs import seal_url
from apps.exchange.models import Import
from apps.marketplaces import credentials
from apps.marketplaces.models import Marketplace
from apps.plugins.models import Plugin
from apps.profiles.models import Connection
from apps.tool_servers.credentials import Credential
from apps.tool_servers.models import ToolServer
from config import environment
from config.operations import sealed


def test_a_rotation_goes_past_what_it_cannot_open_and_leaves_that_as_it_is(cast, model, settings):
    own = {"tenant": cast.tenant}
    foreign = Fernet(Fernet.generate_key()).encrypt(b"[]").decode()
    cast.member.add_profile(model, api_key="a-key")
    Connection.objects.update(sealed_key=foreign)
    lost = Marketplace.objects.create(**own, name="lost", sealed_credential=foreign)
    town = Marketplace(**own, name="town")
    credentials.set_address(town, "http://127.0.0.1:9/a/b", "me:pw")
    town.save()
    plugin, credential = Plugin.objects.first(), Credential("a-token").seal()
    ToolServer.objects.create(**own, plugin=plugin, state="ready", sealed_credential=credential)
    job = {
        "account": cast.member.account,
        "dry_run": False,
        "force": False,
        "sealed_url": seal_url("a-url"),
    }
    Import.objects.create(**own, **job, status="done")

    environment.add_master_key()
    sealed.reseal_all()

    settings.MASTER_KEYS = lambda: environment.master_keys()[:1]
    newest = Fernet(environment.master_keys()[0])
    assert newest.decrypt(Import.objects.get().sealed_url) == b"a-url"
    assert Credential.of(ToolServer.objects.get()).token == "a-token"
    assert credentials.open_secrets(Marketplace.objects.get(name="town")).pair == ("me", "pw")
    assert Marketplace.objects.get(name="lost").sealed_credential == foreign
    assert Connection.objects.get().sealed_key == foreign
    unreadable = {
        f"marketplace {lost.id} (Acme)",
        f"connection {Connection.objects.get().id} (Acme)",
    }
    assert unreadable <= set(sealed.find_unreadable())
    assert f"marketplace {town.id} (Acme)" not in sealed.find_unreadable()
    kinds = {entry.details["kind"] for entry in cast.audit("tenant.secrets_resealed")}
    assert kinds == {"import", "marketplace", "toolserver"}
    Marketplace.objects.all().delete()
    Connection.objects.all().delete()

"""A statement that was compiled for one actor gives every other exactly its own rows."""

import random

import pytest
from django.db.models.functions import Now

from apps.accounts import baking, permissions
from apps.accounts.actors import Trust, once_per_actor
from apps.accounts.baking import bake, bake_all
from apps.accounts.models import Team
from apps.accounts.permissions import Holder
from apps.accounts.services import teams
from apps.core.row_security import tenant_scope
from apps.plugins.models import Plugin
from apps.skills import access, services
from apps.skills.models import PLUGIN, Skill

SOURCES = [
    (access.catalog,),
    (access.offerable,),
    *((access.permitted_skills, action) for action in ("view", "change", "delete", "accept")),
]


def test_it_agrees_with_the_orm_for_everyone_while_grants_change(cast):
    chance, admin = random.Random(11), cast.admin.actor
    inside = [cast.owner, cast.admin, cast.member, cast.colleague]
    team = teams.create_team(admin, name="Sales")
    holders = [Holder("team", team.id), *(Holder("account", person.id) for person in inside)]
    shared = [cast.admin.add_skill(f"shared-{number}", scope="shared") for number in range(3)]
    for person in [*inside, cast.outsider]:
        person.add_skill("own")
    plugin, seen = Plugin.objects.get(name=PLUGIN), set()

    for _round in range(6):
        for skill in shared:
            for action in ("use", "change"):
                permissions.set_holders(skill, action, chance.sample(holders, 2), field="to")
        permissions.set_holders(plugin, "use", chance.sample(holders, 3), field="to")
        team.group.user_set.set(person.account.user_id for person in chance.sample(inside, 2))
        for person in [*inside, cast.outsider]:
            actor = person.actor
            with tenant_scope(actor.tenant_id):
                for source, *args in SOURCES:
                    expected = list(source(actor, *args).order_by("id").values_list("id"))
                    rows = bake(source, actor, *args).order_by("id").values_list("id")
                    assert list(rows) == rows[:100] == expected
                    seen.add(tuple(expected))

    assert () in seen
    assert len(seen) > 20


def test_a_revoked_grant_and_a_changed_row_show_in_the_very_next_request(cast):
    skill = cast.admin.add_skill(scope="shared")
    path = f"skills/{skill.id}/"
    assert cast.member.api.get(path).json()["body"] == "Boil water."

    services.update_skill(cast.admin.actor, skill.id, version=1, body="Steep.")
    assert cast.member.api.get(path).json()["body"] == "Steep."

    only = [Holder("account", cast.colleague.id)]
    services.update_skill(cast.admin.actor, skill.id, version=2, audience=only)
    assert cast.colleague.api.get(path).status_code == 200
    assert cast.member.api.get(path).status_code == 404


def test_accounts_of_different_tenants_share_one_compilation(cast):
    built = []

    def own_teams(actor):
        built.append(actor.trust)
        return Team.objects.filter(tenant_id=actor.tenant_id)

    for person in (cast.owner, cast.outsider):
        with tenant_scope(person.account.tenant_id):
            [team] = bake(own_teams, person.actor)
        assert team.tenant_id == person.account.tenant_id
    assert built == [Trust.PERSON]


def test_what_a_source_asks_once_per_actor_is_asked_again_of_each(cast):
    get_name = once_per_actor(lambda actor: actor.email.partition("@")[0])

    def namesakes(actor):
        return Skill.objects.filter(name=get_name(actor))

    for name in ("member", "colleague"):
        cast.owner.add_skill(name)
    for name in ("member", "colleague", "member"):
        assert [skill.name for skill in bake(namesakes, cast[name].actor)] == [name]


@pytest.mark.parametrize("name", ["email", "role", "token_id", "denied_tools", "rehearsal"])
def test_a_source_cannot_read_what_would_stay_in_the_statement(cast, name):
    with pytest.raises(AttributeError):
        list(bake(lambda actor: Team.objects.filter(name=getattr(actor, name)), cast.owner.actor))


def test_values_stay_values(cast):
    skill, text = cast.owner.add_skill(), "100% '); -- $1 %s"
    row = bake_all(Skill).filter(id=skill.id)

    assert row.update(title=text, front_matter={text: None}, updated_at=Now(), plugin=None) == 1

    assert row.values("title", "front_matter").find(title=text, plugin=None) == {
        "title": text,
        "front_matter": {text: None},
    }
    assert [bake_all(Skill).find(id=number) for number in (0, 2**63, -(10**30))] == [None] * 3


def test_the_statements_that_are_kept_are_bounded(cast, monkeypatch):
    monkeypatch.setattr(baking, "_MAX_STATEMENTS", 3)

    pages = [bake_all(Team).order_by("id")[start : start + 1] for start in range(5)]

    assert [len(page) for page in pages] == [1, 0, 0, 0, 0]
    assert len(baking._statements) <= 3

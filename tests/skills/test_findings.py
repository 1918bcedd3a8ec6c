"""Asking before a secret is shared, and accepting findings."""

import pytest
from django.template import RequestContext, Template
from django.test import RequestFactory

from apps.accounts.models import AuditEntry
from apps.accounts.permissions import Holder
from apps.formats.skill import SkillDocument, SupportingFile
from apps.skills import services
from apps.skills.batch import write_skills
from apps.skills.models import Skill
from tests.formats.test_findings import SECRETS
from tests.skills.test_suggestions import decide, propose
from tests.support.cast import Api
from tests.support.interfaces import FormValues

SECRET = SECRETS[0]
ENV = SupportingFile(".env", f"KEY={SECRET}".encode())


def codes(skill):
    skill.refresh_from_db()
    return [finding["code"] for finding in skill.findings]


def accept(api, *skills, **values):
    versions = [{"id": skill.id, "version": skill.version} for skill in skills]
    return api.send("post", "skills/accept-findings/", skills=versions, **values)


@pytest.mark.parametrize("how", ["create", "move", "edit"])
def test_sharing_a_likely_secret_asks_first(cast, interface, how):
    def share(**more):
        if how == "create":
            return interface.create_skill("owner", name="new", scope="shared", body=SECRET, **more)
        change = {"scope": "shared"} if how == "move" else {"body": SECRET}
        return interface.update_skill("owner", skill, **change, **more)

    skill = cast.owner.add_skill(**{"files": [ENV]} if how == "move" else {"scope": "shared"})

    assert not share()
    assert "seems to hold a secret (" in interface.response.text
    assert not Skill.objects.filter(scope="shared").exclude(findings=[]).exists()
    assert share(confirm_secrets=True)
    assert AuditEntry.objects.filter(details__secrets_confirmed=1).count() == 1


def test_a_secret_that_is_shared_already_is_not_asked_about_again(cast):
    skill = cast.owner.add_skill(scope="shared", files=[ENV], confirm_secrets=True)

    services.update_skill(cast.owner.actor, skill.id, version=1, body="New.")

    assert codes(skill) == ["secret"]


def test_restoring_a_personal_revision_into_a_shared_skill_asks_first(cast):
    skill = cast.owner.add_skill(files=[ENV])
    services.update_skill(cast.owner.actor, skill.id, version=1, scope="shared", files=[])
    restore = cast.url(f"skills/{skill.id}/history/1/restore/")

    assert ".env, line 1" in cast.owner.web.post(restore, {"version": 2}).text
    assert codes(skill) == []
    cast.owner.web.post(restore, {"version": 2, "confirm_secrets": "on"})
    assert codes(skill) == ["secret"]


@pytest.mark.parametrize("action", ["skill.share", "skill.change"])
def test_approving_a_likely_secret_takes_a_confirmation(cast, action):
    if action == "skill.share":
        skill = cast.member.add_skill(files=[ENV])
        accept(cast.member.api, skill)
    else:
        skill = cast.owner.add_skill(scope="shared")

    proposal = propose(cast.member, action, skill, body=SECRET).json()

    assert "seems to hold a secret" in proposal["preview"]["summary"]
    assert decide(cast.owner).status_code == 400
    assert decide(cast.owner, confirm_reach=proposal["reach"]).status_code == 200
    assert codes(skill) == ["secret"]


def test_an_accepted_finding_stays_so_only_while_its_text_does(cast):
    skill, actor = cast.member.add_skill(body=SECRET, files=[ENV]), cast.member.actor
    in_body, _in_file = skill.findings

    assert accept(cast.member.api, skill, keys=[in_body["key"]]).json() == {"accepted": 1}
    assert accept(cast.member.api, skill).json() == {"accepted": 1}
    assert services.update_skill(actor, skill.id, version=1, auto_offer=False).findings == []
    edited = services.update_skill(actor, skill.id, version=2, body=SECRET + "a")
    replaced = services.update_skill(
        actor, skill.id, version=3, files=[SupportingFile(".env", ENV.data + b"a")]
    )

    assert [finding["path"] for finding in edited.findings] == ["SKILL.md"]
    assert [finding["path"] for finding in replaced.findings] == ["SKILL.md", ".env"]
    assert accept(cast.member.api, skill).json()["code"] == "stale_version"
    assert cast.audit("skill.findings_accepted").count() == 2


def test_an_import_keeps_what_was_accepted_of_a_file_that_is_the_same(cast):
    skill = cast.member.add_skill(files=[ENV])
    accept(cast.member.api, skill)

    imported = SkillDocument(name=skill.name, description="New.", body=SECRET, files=(ENV,))
    write_skills(cast.member.actor, [imported], scope="personal", force=False, dry_run=False)

    skill.refresh_from_db()
    assert [finding["path"] for finding in skill.all_findings] == ["SKILL.md", ".env"]
    assert [finding["path"] for finding in skill.accepted_findings] == [".env"]


def test_findings_are_accepted_by_a_personal_skills_owner_and_otherwise_by_an_admin(cast):
    personal = cast.member.add_skill("mine", description="")
    editors = [Holder("account", cast.member.id)]
    shared = cast.owner.add_skill(scope="shared", description="", editors=editors)

    for api, skills, status in [
        (cast.colleague.api, [personal], 404),
        (cast.outsider.api, [shared], 404),
        (cast.admin.api, [personal], 403),
        (cast.member.api, [personal, shared], 403),
        (Api(cast.member.token("agent")), [personal], 403),
    ]:
        assert accept(api, *skills).status_code == status
    assert codes(personal) == codes(shared) == ["no_description"]
    accept(cast.member.api, personal)
    accept(cast.admin.api, shared)
    assert codes(personal) == codes(shared) == []


def test_the_panel_accepts_the_findings_of_a_whole_import(cast, add_many):
    add_many(["a", "b", "not-imported"], description="", scope="shared")
    request = RequestFactory().get("/")
    request.actor = cast.owner.actor
    context = RequestContext(request, {"names": ["a", "b"]})
    template = Template('{% panels "skill-findings" names=names scope="shared" %}')
    skills = template.render(context).split('"skills": "')[1].split('"')[0]

    answer = cast.owner.web.post(cast.url("skills/accept-findings/"), {"skills": skills})

    assert "2 findings are accepted" in answer.text
    assert [skill.name for skill in Skill.objects.exclude(findings=[])] == ["not-imported"]


def test_the_admin_shows_findings_before_it_accepts_them(cast):
    skill, path = cast.owner.add_skill(scope="shared", description=""), "/admin/skills/skill/"

    page = cast.owner.web.post(path, {"action": "accept_findings", "_selected_action": skill.id})
    assert "has no description" in page.text
    assert codes(skill) == ["no_description"]
    cast.owner.web.post(path, FormValues(page.text).values)
    assert codes(skill) == []


def test_a_shared_import_refuses_only_a_secret_that_is_not_shared_yet(cast):
    cast.owner.add_skill("known", scope="shared", files=[ENV], confirm_secrets=True)
    documents = [
        SkillDocument(name, "Does it.", "New.", files=files)
        for name, files in {"known": (ENV,), "leaky": (ENV,), "clean": ()}.items()
    ]

    results = write_skills(cast.owner.actor, documents, scope="shared", force=False, dry_run=False)

    assert [result.outcome for result in results] == ["updated", "refused", "created"]
    assert ".env, line 1" in results[1].reason


@pytest.mark.parametrize("field", ["audience", "editors"])
def test_more_readers_for_a_likely_secret_asks_first(cast, field):
    member = {"account": cast.member.id}
    limited = {"audience": [Holder("account", cast.member.id)], "confirm_secrets": True}
    path = f"skills/{cast.owner.add_skill(scope='shared', body=SECRET, **limited).id}/"
    api, wider = cast.owner.api, {field: [member, {"account": cast.colleague.id}]}

    assert api.send("patch", path, version=1, **{field: [member]}).status_code == 200
    assert "seems to hold a secret" in api.send("patch", path, version=2, **wider).text
    assert cast.colleague.api.get(path).status_code == 404
    assert api.send("patch", path, version=2, confirm_secrets=True, **wider).status_code == 200

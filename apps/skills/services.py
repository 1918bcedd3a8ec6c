"""The use cases that write one skill."""

from collections.abc import Collection
from typing import Any, Unpack, cast

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts import audit, permissions
from apps.accounts.access import get_visible
from apps.accounts.actors import Actor, Trust
from apps.accounts.models import Account, Right, Scope
from apps.accounts.services import inbox
from apps.accounts.services.sharing import Holders, share
from apps.approvals.models import Proposal
from apps.core.errors import StaleVersion
from apps.skills import access, files, findings, names, store
from apps.skills.content import Blobs, Changes, apply_changes
from apps.skills.models import Content, Skill


def new_skill(actor: Actor, scope: str) -> Skill:
    skill = Skill(tenant_id=actor.tenant_id)
    _place(actor, skill, scope)
    return skill


@transaction.atomic
def create_skill(
    actor: Actor,
    *,
    scope: str = Scope.PERSONAL,
    audience: Holders = None,
    editors: Holders = None,
    confirm_secrets: bool = False,
    **changes: Unpack[Changes],
) -> Skill:
    access.require_writer(actor, scope)
    skill = new_skill(actor, scope)
    blobs = apply_changes(skill, **changes)
    change = store.next_change(actor.tenant_id)
    _save(actor, change, skill, blobs, shared=(), confirm_secrets=confirm_secrets)
    permissions.grant_new(actor, [skill], is_shared=scope == Scope.SHARED)
    if skill.scope == Scope.SHARED:
        share(actor, skill, audience=audience, editors=editors)
    return skill


@transaction.atomic
def update_skill(
    actor: Actor,
    skill_id: int,
    *,
    version: int,
    scope: str | None = None,
    audience: Holders = None,
    editors: Holders = None,
    confirm_secrets: bool = False,
    **changes: Unpack[Changes],
) -> Skill:
    change, skill = _lock(actor, "change", skill_id, version)
    shared = findings.shared_keys(skill)
    if _gains_readers(skill, scope or skill.scope, [*(audience or ()), *(editors or ())]):
        skill.widened, shared = change, set()
    blobs = apply_changes(skill, **changes)
    if scope and scope != skill.scope:
        _move(actor, skill, scope)
    _save(actor, change, skill, blobs, shared=shared, confirm_secrets=confirm_secrets)
    if skill.scope == Scope.SHARED:
        share(actor, skill, audience=audience, editors=editors)
    _tell_owner(actor, skill, _("%(who)s changed your personal skill %(name)s."))
    return skill


@transaction.atomic
def write_skill(
    actor: Actor, *, scope: str, confirm_secrets: bool = False, **changes: Unpack[Changes]
) -> Skill:
    """Creates a skill, or replaces the one that has its name in that set."""
    access.require_writer(actor, scope)
    store.next_change(actor.tenant_id)
    if present := access.find_in_set(actor, scope, changes["name"]):
        return update_skill(
            actor, present.id, version=present.version, confirm_secrets=confirm_secrets, **changes
        )
    return create_skill(actor, scope=scope, confirm_secrets=confirm_secrets, **changes)


@transaction.atomic
def restore_revision(
    actor: Actor,
    skill_id: int,
    *,
    version: int,
    revision: int,
    name: str | None = None,
    confirm_secrets: bool = False,
) -> Skill:
    """Saves what an earlier revision said as a new one."""
    change, skill = _lock(actor, "change", skill_id, version)
    earlier = get_visible(access.visible_revisions(actor, skill), version=revision)
    shared = findings.shared_keys(skill)
    apply_changes(skill, **_copy(earlier, name or earlier.name))
    _save(
        actor, change, skill, {}, shared=shared, confirm_secrets=confirm_secrets, restored=revision
    )
    _tell_owner(actor, skill, _("%(who)s changed your personal skill %(name)s."))
    return skill


@transaction.atomic
def copy_skill(actor: Actor, skill_id: int, *, name: str) -> Skill:
    """Makes a personal skill that says the same."""
    skill = create_skill(actor, **_copy(access.get_skill(actor, "view", skill_id), name))
    skill.revisions.update(is_taken_over=True)
    return skill


@transaction.atomic
def delete_skill(actor: Actor, skill_id: int, *, version: int) -> None:
    """Takes the skill out of every catalog and frees its name. It can be restored."""
    change, skill = _lock(actor, "delete", skill_id, version)
    skill.deleted_at, skill.change = timezone.now(), change
    skill.save(update_fields=["deleted_at", "change"])
    audit.record(actor, "skill.deleted", skill, scope=skill.scope)
    _tell_owner(actor, skill, _("%(who)s deleted your personal skill %(name)s."))


@transaction.atomic
def restore_skill(actor: Actor, skill_id: int, *, name: str | None = None) -> Skill:
    change, skill = _lock(actor, "delete", skill_id, None, deleted=True)
    skill.deleted_at = None
    apply_changes(skill, name=name or skill.name)
    names.require_free_name(skill)
    store.save_skills(actor, change, [skill], {}, undeleted=True)
    _tell_owner(actor, skill, _("%(who)s restored your personal skill %(name)s."))
    return skill


@transaction.atomic
def purge_skill(actor: Actor, skill_id: int) -> None:
    """Removes a deleted skill for good, with its history and the files that only it has."""
    _change, skill = _lock(actor, "delete", skill_id, None, deleted=True)
    actor.require_trust(Trust.FULL)
    audit.record(actor, "skill.purged", skill, scope=skill.scope)
    _tell_owner(actor, skill, _("%(who)s removed your deleted skill %(name)s for good."))
    skill.delete()
    store.delete_unused_blobs(actor.tenant_id)
    store.forget_index(actor.tenant_id)


def mark_opened(actor: Actor, skill: Skill) -> None:
    """Notes that the actor was shown this version. Only its owner's look vouches for it."""
    if skill.unopened and skill.owner_id == actor.account_id:
        actor.require_trust(Trust.FULL)
        Skill.objects.filter(id=skill.id, version=skill.version).update(unopened=False)


def require_version(skill: Skill, version: int) -> None:
    if version != skill.version:
        raise StaleVersion(
            _("This skill changed after you opened it, and is now at version %d.") % skill.version
        )


def _lock(
    actor: Actor, action: str, skill_id: int, version: int | None, *, deleted: bool = False
) -> tuple[int, Skill]:
    actor.require_trust(Trust.AGENT)
    change = store.next_change(actor.tenant_id)
    skill = access.get_skill(actor, action, skill_id, deleted=deleted)
    if skill.scope == Scope.SHARED:
        actor.require_trust(Trust.FULL)
    if version is not None:
        require_version(skill, version)
    return change, skill


def _copy(content: Content, name: str) -> Changes:
    values = {field: getattr(content, field) for field in Content.FIELDS}
    title = content.title if name == content.name else ""
    return cast(Changes, values | {"name": name, "title": title, "files": files.read_all(content)})


def _gains_readers(skill: Skill, scope: str, holders: list[permissions.Holder]) -> bool:
    if scope != Scope.SHARED or skill.scope != Scope.SHARED:
        return scope == Scope.SHARED
    readers = permissions.get_holders(skill, "use") | permissions.get_holders(skill, "change")
    everyone = permissions.everyone_as_holder(skill.tenant_id)
    return everyone not in readers and not readers.keys() >= set(holders)


def _save(
    actor: Actor,
    change: int,
    skill: Skill,
    blobs: Blobs,
    *,
    shared: Collection[str],
    confirm_secrets: bool,
    **details: Any,
) -> None:
    """`shared` has the keys of the findings that others could read before this save."""
    names.require_free_name(skill)
    if secrets := findings.new_secrets(skill, shared):
        if not confirm_secrets:
            raise findings.HoldsSecret(secrets)
        details["secrets_confirmed"] = len(secrets)
    store.save_skills(actor, change, [skill], blobs, **details)
    if (proposer := _find_proposer(actor)) and proposer.id != actor.account_id:
        skill.revisions.filter(version=skill.version).update(suggested_by=proposer.user.email)


def _find_proposer(actor: Actor) -> Account | None:
    """Whose proposal the actor is applying."""
    return Proposal.objects.get(id=actor.proposal_id).proposer if actor.proposal_id else None


def _place(actor: Actor, skill: Skill, scope: str) -> None:
    skill.scope = Scope(scope).value
    skill.owner_id = actor.account_id if scope == Scope.PERSONAL else None


def _move(actor: Actor, skill: Skill, scope: str) -> None:
    actor.require_to_change(Right.MANAGE_SHARED)
    asker = _find_proposer(actor)
    if skill.owner_id not in (None, asker.id if asker else actor.account_id):
        raise PermissionDenied(_("Only its owner can share a personal skill."))
    # Whoever accepted these did so for another set.
    skill.findings, skill.accepted_findings = skill.all_findings, []
    _place(actor, skill, scope)
    permissions.revoke_all(skill)
    permissions.grant_new(actor, [skill], is_shared=scope == Scope.SHARED)


def _tell_owner(actor: Actor, skill: Skill, text: str) -> None:
    if skill.owner_id and skill.owner_id != actor.account_id:
        page = (
            actor.url("skills:deleted")
            if skill.deleted_at
            else actor.url("skills:history", skill.id)
        )
        inbox.notify(actor, skill.owner_id, text % {"who": actor.email, "name": skill}, url=page)

"""The rules that keep one skill from hiding another. Hold the library's lock to rely on them."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.utils.translation import gettext as _

from apps.accounts.baking import bake_all
from apps.core.errors import NameTaken
from apps.formats.limits import MAX_NAME_LENGTH
from apps.skills.models import Skill, SkillScope

_COMPARED = ("name", "scope", "owner")
_OF_A_REPLACED = ("version", "digest", "imported_digest", "widened", "accepted_findings")


def find_namesakes(tenant_id: int, names: Collection[str]) -> dict[str, list[Skill]]:
    """Everyone's skills of these names, so nothing of them may reach the actor unchecked."""
    found = defaultdict(list)
    skills = Skill.objects.filter(tenant_id=tenant_id, name__in=names, deleted_at=None)
    for skill in skills.only(*_COMPARED, *_OF_A_REPLACED):
        found[skill.name].append(skill)
    return found


def in_same_set(skill: Skill, other: Skill) -> bool:
    return (skill.scope, skill.owner_id) == (other.scope, other.owner_id)


def require_free_name(skill: Skill, namesakes: Iterable[Skill] | None = None) -> None:
    if namesakes is None:
        skills = bake_all(Skill).filter(tenant_id=skill.tenant_id, deleted_at=None)
        namesakes = skills.filter(name=skill.name).only(*_COMPARED)
    for other in namesakes:
        if other.id == skill.id:
            continue
        if in_same_set(skill, other):
            message = _("There is already a skill of this name. Edit it, or choose another name.")
            raise NameTaken(message, existing_id=other.id)
        if other.scope == SkillScope.BUILTIN:
            raise NameTaken(_("A built-in skill has this name. Choose another."))
        if other.scope == SkillScope.SHARED:
            raise NameTaken(_("A shared skill has this name. Choose another."))
        if skill.scope != SkillScope.PERSONAL:
            raise NameTaken(
                _("A shared skill cannot have the name of anyone's personal skill. Choose another.")
            )


def suggest_name(tenant_id: int, name: str) -> str:
    """A name like this one, that no skill has."""
    stem = name[: MAX_NAME_LENGTH - len("-99")].rstrip("-")
    candidates = [f"{stem}-{number}" for number in range(2, 100)]
    taken = find_namesakes(tenant_id, candidates)
    return next((candidate for candidate in candidates if candidate not in taken), name)

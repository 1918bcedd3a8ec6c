"""Which profiles a council may refer to.

A member never has members, which rules out cycles.
"""

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from apps.accounts import permissions
from apps.accounts.actors import Actor
from apps.profiles import access
from apps.profiles.models import Profile


def candidates(actor: Actor, council: Profile) -> QuerySet[Profile]:
    if council.owner_id:
        rows = access.permitted_profiles(actor, "use")
    else:
        rows = access.permitted_profiles(actor, "view").filter(owner=None)
    return rows.filter(members=[]).exclude(id=council.pk)


def councils_of(member: Profile) -> QuerySet[Profile]:
    return Profile.objects.filter(
        tenant_id=member.tenant_id, members__contains=[member.id], archived=False
    )


def check_members(actor: Actor, council: Profile) -> None:
    if not council.members:
        return
    if len(set(council.members)) < len(council.members):
        message = _("Choose each member once.")
    elif council.pk and councils_of(council).exists():
        message = _("This profile sits in a council, so it cannot have members of its own.")
    elif candidates(actor, council).filter(id__in=council.members).count() == len(council.members):
        return
    elif council.owner_id:
        message = _("Choose other profiles that you can use, and that have no members themselves.")
    else:
        message = _("A shared council needs other shared profiles that have no members themselves.")
    raise ValidationError({"members": message})


def check_audiences(profile: Profile) -> None:
    """Whoever may use or edit a shared council must be allowed each of its members.

    Holders are compared, and not the people in them, so that no change to a team can break this.
    """
    pairs = [
        *((profile, member) for member in Profile.objects.filter(id__in=profile.members)),
        *((council, profile) for council in councils_of(profile).filter(owner=None)),
    ]
    for council, member in pairs:
        allowed = permissions.get_holders(member, "use")
        if permissions.everyone_as_holder(profile.tenant_id) in allowed:
            continue
        users = permissions.get_holders(council, "use") | permissions.get_holders(council, "change")
        if left_out := [name for holder, name in users.items() if holder not in allowed]:
            text = _(
                "The council %(council)s is open to %(who)s, so its member %(member)s must be."
            )
            message = text % {"council": council, "member": member, "who": ", ".join(left_out)}
            raise ValidationError({"members" if council is profile else "audience": message})

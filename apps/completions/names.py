"""Profiles and councils, under the names by which a client picks a model."""

from collections import Counter

from django.http import Http404
from django.utils.translation import gettext as _

from apps.accounts.actors import Actor
from apps.accounts.baking import bake
from apps.profiles.access import permitted_profiles
from apps.profiles.models import Profile


class UnknownModel(Http404):
    pass


def name_profiles(actor: Actor) -> dict[str, Profile]:
    """Those that share a name are told apart by their ids."""
    profiles = permitted_profiles(actor, "use").only("name", "description", "owner", "created_at")
    uses = Counter(profile.name for profile in profiles)
    return {(p.name if uses[p.name] == 1 else _full_name(p)): p for p in profiles}


def find_profile(actor: Actor, model: str) -> Profile:
    """By its name, or by its id after a `#`, which lasts through a renaming."""
    _name, mark, number = model.rpartition("#")
    has_id = mark and number.isdecimal() and len(number) < 19
    usable = bake(permitted_profiles, actor, "use")
    numbered: list[Profile] = list(usable.filter(id=int(number))) if has_id else []
    found = [profile for profile in numbered if _full_name(profile) == model]
    found = found or list(usable.filter(name=model)) or numbered
    if len(found) > 1:
        names = ", ".join(map(_full_name, found))
        raise UnknownModel(_("Several profiles have this name. Ask for one of: %s.") % names)
    if not found:
        text = _("You have no profile named “%s”. /v1/models lists those that you can use.")
        raise UnknownModel(text % model[:120])
    return found[0]


def _full_name(profile: Profile) -> str:
    return f"{profile.name}#{profile.id}"

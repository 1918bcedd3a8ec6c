from collections.abc import Iterable, Mapping
from typing import Any

from apps.accounts.actors import Actor
from apps.accounts.baking import bake
from apps.core.prompts import Section, Share, TurnContext, first_spare, section
from apps.skills import access, offers, store
from apps.skills.models import PLUGIN
from apps.skills.search import Row

_INTRODUCTION = (
    "A skill is a written procedure. When one fits the request, call SkillLoad with its exact "
    "name before you answer, and follow what it says. These skills are available:"
)
_PARTIAL = (
    "This list is shortened. ListSkills searches all skills. Write its query in the language of "
    "the skills, whatever language the user writes in."
)
_MATCHES = "These skills may fit the message below:"


# By id, the name and change of each skill on offer as the model last heard of it.
Told = dict[str, list[Any]]


@section(PLUGIN, Share.REST)
def skills_section(turn: TurnContext, previous: Mapping[str, Any]) -> Section:
    """Lists the catalog once, and from then on says in notes what has changed."""
    actor = turn.actor
    if not access.may_load(actor):
        return Section()
    # Settled once, as a note in one turn must not change the beginning of the prompt.
    most = previous.get("most") or _room_to_list(turn.spare)
    budget = turn.budget(most, share=0.25)
    listing = offers.list_offers(actor, size=budget)
    # Read after the listing, so that this turn can load all that is listed.
    library = store.get_library(actor.tenant_id)

    state = dict(previous)
    told, notes = _follow(actor, listing, previous.get("told", {}))
    if not previous or turn.may_forget or budget < previous["budget"]:
        parts = [_INTRODUCTION, offers.describe(listing.skills), _PARTIAL * listing.is_partial]
        system = "\n".join(filter(None, parts))
        state = {"system": system, "is_partial": listing.is_partial, "budget": budget}
    elif news := [s for s in listing.skills if told.get(str(s["id"])) != [s["name"], s["change"]]]:
        notes.append(f"These skills are new or have changed:\n{offers.describe(news)}")

    matches = []
    if listing.is_partial or state["is_partial"]:
        size = turn.budget(offers.MATCHES_BYTES, share=0.1)
        matches = offers.match_offers(actor, library, turn.message, size=size, wait=False)
    if matches:
        notes.append(f"{_MATCHES}\n{offers.describe(matches)}")
    state |= {
        "told": told | _tell(listing.skills + matches),
        "change": library.change,
        "most": most,
        # The change at which this turn, in any of its agents, has written each name.
        "written": {},
    }
    return Section(state["system"], "\n\n".join(notes), state)


def first_offers(actor: Actor, message: str) -> list[Row]:
    """The skills that a conversation's first message would bring, the best match first."""
    if not access.may_load(actor):
        return []
    matches = offers.match_offers(actor, store.get_library(actor.tenant_id), message)
    matched = {skill["id"] for skill in matches}
    listing = offers.list_offers(actor, size=_room_to_list(first_spare(actor)))
    return matches + [skill for skill in listing.skills if skill["id"] not in matched]


def _room_to_list(spare: int) -> int:
    beside = len(_INTRODUCTION + _PARTIAL + _MATCHES) + offers.MATCHES_BYTES
    return max(min(spare - beside, offers.LISTING_BYTES), offers.LEAST_LISTING_BYTES)


def _tell(skills: Iterable[Mapping[str, Any]]) -> Told:
    return {str(skill["id"]): [skill["name"], skill["change"]] for skill in skills}


def _follow(actor: Actor, listing: offers.Listing, told: Told) -> tuple[Told, list[str]]:
    """Those that are still on offer, and notes about the others and about new names."""
    now = _tell(listing.skills)
    if unlisted := told.keys() - now.keys():
        rows = bake(access.offerable, actor).filter(id__any=list(map(int, unlisted)))
        now |= _tell(rows.values("id", "name", "change"))
    kept, gone, notes = {}, [], []
    for id_, (name, change) in told.items():
        if id_ not in now:
            gone.append(name)
            continue
        kept[id_] = [now[id_][0], change]
        if now[id_][0] != name:
            notes.append(f"The skill {name} is now called {now[id_][0]}.")
    if gone:
        # First, as another skill may have taken one of these names.
        notes.insert(0, f"These skills are no longer available: {', '.join(sorted(gone))}.")
    return kept, notes

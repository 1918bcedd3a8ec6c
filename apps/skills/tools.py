import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal

from django.db.models import OuterRef, Q, Subquery
from pydantic import BaseModel, Field
from rapidfuzz import fuzz, process

from apps.accounts.actors import Actor
from apps.accounts.models import Scope
from apps.approvals.telling import tell_place
from apps.core import mounts
from apps.core.tools import Paged, ToolContext, ToolError, tool
from apps.formats.arguments import fill_arguments
from apps.formats.errors import FormatError
from apps.formats.names import is_name
from apps.formats.paths import is_skill_file
from apps.formats.text import make_storable
from apps.plugins.access import find_meant
from apps.skills import access, findings, offers, services, store, usage
from apps.skills.models import PLUGIN, Revision, Skill

if TYPE_CHECKING:
    from apps.approvals.models import Proposal

_MOUNT = "skills"
_MAX_FILES_NAMED = 200


class ListArguments(BaseModel):
    query: str | None = Field(None, description="Words or a sentence to search for.")


@tool(
    "ListSkills",
    ListArguments,
    is_offered=access.has_skills,
    is_read_only=True,
    serves_outside_agents=True,
)
def list_skills(context: ToolContext, arguments: ListArguments) -> str:
    """List the available skills or, given a query, search them."""
    actor = context.actor
    if arguments.query and not arguments.query.isspace():
        library = store.get_library(actor.tenant_id)
        found = offers.match_offers(
            actor, library, arguments.query, limit=20, size=offers.LISTING_BYTES
        )
        return (
            offers.describe(found) or "No skill matches. Try other words, in the skills' language."
        )
    listing = offers.list_offers(actor)
    more = "\nThis list is shortened. Give a query to search all skills." * listing.is_partial
    return (offers.describe(listing.skills) or "There are no skills.") + more


class LoadArguments(Paged):
    name: str = Field(description="The skill's exact name.")
    args: str | None = Field(None, description="Arguments for the skill's placeholders.")


@tool(
    "SkillLoad",
    LoadArguments,
    is_offered=access.has_skills,
    is_read_only=True,
    serves_outside_agents=True,
)
def load_skill(context: ToolContext, arguments: LoadArguments) -> str:
    """Load a skill's instructions by name."""
    skill = _get(context, arguments.name)
    folder = f"/{_MOUNT}/{skill.name}"
    try:
        body = fill_arguments(
            skill.body, arguments.args or "", front_matter=skill.front_matter, folder=folder
        )
    except FormatError as error:
        raise ToolError(str(error)) from error

    position, page = arguments.cut(body, label=f"Skill {skill.name}", tool_name="SkillLoad")
    header = [position, f"Folder: {folder}"]
    if skill.files:
        paths = [file["path"] for file in skill.files]
        rest = len(paths) - _MAX_FILES_NAMED
        header.append(
            f"Files: {', '.join(paths[:_MAX_FILES_NAMED])}{f' and {rest} more' * (rest > 0)}"
        )
    mounts.enter_folder(context, folder)
    context.outcome["skill"] = skill.name
    if not arguments.offset:
        skill_id = skill.skill_id if isinstance(skill, Revision) else skill.id
        usage.record_load(context.actor, skill_id, version=skill.version)
    return "\n".join([*header, "", page])


def loaded_skills(context: ToolContext) -> dict[str, Skill | Revision]:
    """By folder, those that this conversation has loaded and could load again now."""
    skills = {}
    for folder in mounts.entered_folders(context) if access.may_load(context.actor) else ():
        with suppress(ToolError):
            skills[folder] = _get(context, folder.removeprefix(f"/{_MOUNT}/"))
    return skills


@mounts.mount(_MOUNT, is_available=access.may_load, serves_outside_agents=True)
def read_skill_file(context: ToolContext, path: str) -> bytes:
    name, _slash, path = path.partition("/")
    skill = _get(context, name)
    paths = [file["path"] for file in skill.files]
    if path in paths:
        return store.read_file(skill, path)
    if is_skill_file(path):
        raise ToolError("These are the skill's instructions. SkillLoad gives them.")
    if inside := [other for other in paths if not path or other.startswith(f"{path}/")]:
        return "\n".join(f"/{_MOUNT}/{name}/{other}" for other in inside).encode()
    raise ToolError(f"There is no such file. Read /{_MOUNT}/{name} lists the {len(paths)} it has.")


class CreateArguments(BaseModel):
    name: str = Field(description="Lower-case letters, digits and hyphens.")
    description: str = Field(description="One line: what it does and when to use it.")
    body: str = Field(description="The instructions, in Markdown.")
    scope: Literal["personal", "shared"] = Field(description="Shared reaches everyone.")


@tool("CreateSkill", CreateArguments, is_offered=access.has_skills, serves_outside_agents=True)
def create_skill(context: ToolContext, arguments: CreateArguments) -> str:
    """Save a skill when asked to. It replaces the one of that name and scope."""
    values = arguments.model_dump(exclude={"scope"})
    if arguments.scope == "shared":
        # A proposal's arguments refuse NUL, which a save replaces.
        values = {field: make_storable(text) for field, text in values.items()}
        return _tell_pending(context, _propose(context.actor, "skill.write", values, context))
    skill = services.write_skill(context.actor, scope=arguments.scope, **values)
    context.states.get(PLUGIN, {}).setdefault("written", {})[skill.name] = skill.change
    notes = (f"{findings.locate(found)}: {found['message']}" for found in skill.findings[:10])
    return "\n".join([f"Saved the personal skill {skill} as version {skill.version}.", *notes])


class DeleteArguments(BaseModel):
    name: str


@tool("DeleteSkill", DeleteArguments, is_offered=access.has_skills, serves_outside_agents=True)
def delete_skill(context: ToolContext, arguments: DeleteArguments) -> str:
    """Delete a skill when asked to."""
    if (skill := find_deletable(context.actor, arguments.name)) is None:
        _get(context, arguments.name)
        raise ToolError("This skill is read-only.")
    if proposal := delete_or_propose(context.actor, skill, context):
        return _tell_pending(context, proposal)
    return f"Deleted the personal skill {skill}. The person can restore it under Deleted."


def find_deletable(actor: Actor, name: str) -> Skill | None:
    own = access.find_in_set(actor, Scope.PERSONAL, name)
    return own or access.find_in_set(actor, Scope.SHARED, name)


def delete_or_propose(
    actor: Actor, skill: Skill, context: ToolContext | None = None
) -> "Proposal | None":
    if skill.scope == Scope.SHARED:
        target = {"skill": skill.id, "version": skill.version}
        return _propose(actor, "skill.delete", target, context)
    services.delete_skill(actor, skill.id, version=skill.version)
    return None


def _propose(
    actor: Actor, action: str, arguments: dict[str, Any], context: ToolContext | None
) -> "Proposal":
    # Not at the start, as it loads REST's libraries, which most workers never need.
    from apps.approvals.services import Origin, propose

    origin = None
    if context:
        origin = Origin(conversation_id=context.conversation_id, turn_id=context.turn_id)
    return propose(actor, action=action, arguments=arguments, origin=origin)


def _tell_pending(context: ToolContext, proposal: "Proposal") -> str:
    return (
        f"{proposal} is pending: {proposal.summary} Nothing has changed yet. The person decides "
        f"{tell_place(context, proposal)}."
    )


def _get(context: ToolContext, name: str) -> Skill | Revision:
    """The skill as it was when the turn began or wrote it, if it is still in the catalog."""
    actor, states = context.actor, context.states
    if not is_name(name):
        raise ToolError(_suggest(actor, name))
    # Outside a turn, every change counts.
    state: Any = {"change": sys.maxsize} if context.turn_id is None else states[PLUGIN]
    as_of = state.get("written", {}).get(name) or state.get("change", 0)
    catalog = access.catalog(actor)
    if skill := catalog.filter(name=name, change__lte=as_of).first():
        return skill
    earlier = Revision.objects.filter(access.not_of_others(actor), change__lte=as_of)
    last = earlier.filter(skill=OuterRef("pk")).order_by("-version").values("id")[:1]
    ids = catalog.filter(change__gt=as_of).values(revision=Subquery(last))
    # One who gained the skill during the turn must not get what it said before.
    was_theirs = Q(skill__widened__lte=as_of) | Q(skill__in=list(state.get("told", ())))
    if revision := earlier.filter(was_theirs, id__in=ids, name=name).first():
        return revision
    match find_meant(catalog, name):
        case []:
            raise ToolError(_suggest(actor, name))
        case [full_name] if full_name == name:
            raise ToolError("This skill is newer than this turn. Load it after the next message.")
        case [full_name]:
            return _get(context, full_name)
        case several:
            raise ToolError(f"Several plugins have it. Name one: {', '.join(several[:20])}.")


def _suggest(actor: Actor, name: str) -> str:
    names = access.offerable(actor).values_list("name", flat=True)
    close = process.extract(name[:100].lower(), list(names), scorer=fuzz.ratio, score_cutoff=50)
    nearest = ", ".join(found for found, *_score in close)
    hint = f" The nearest names are: {nearest}." if nearest else ""
    return f"There is no skill of that name.{hint} ListSkills can search for one."

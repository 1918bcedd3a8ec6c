from typing import Any

import pydantic
from django.core.exceptions import ValidationError

from apps.accounts.actors import Actor, Trust
from apps.accounts.models import Right
from apps.analytics import access, experiments, layouts, queries, services, tables
from apps.analytics.language import DataQuery, read
from apps.analytics.models import Experiment
from apps.core.cards import Card
from apps.core.errors import explain, explain_by_field
from apps.core.tools import ToolContext, ToolError, is_offered, tool


def _reason(refusal: ValidationError) -> str:
    return explain_by_field(refusal) if hasattr(refusal, "error_dict") else explain(refusal)


@tool(
    "QueryData",
    DataQuery,
    is_offered=access.has_data,
    is_read_only=True,
    serves_outside_agents=True,
)
def query_data(context: ToolContext, query: DataQuery) -> str:
    """Query and chart the organization's data, such as skill use or spend. Describe has the
    datasets.
    """
    actor = context.actor
    is_stored = actor.trust >= Trust.AGENT
    try:
        result = (services.create_result if is_stored else queries.run_query)(actor, query)
    except ValidationError as refusal:
        raise ToolError(_reason(refusal)) from refusal

    context.outcome["query"] = result.query
    notes = [f"Result {result.id}."] if is_stored else []
    if is_stored and context.conversation_id:
        context.cards.append(Card("result", {"result_id": result.id}, tables.as_markdown(result)))
        experiments.record_exposure(actor, Experiment.VIEWS)
        notes.append("The user sees it and can pin it: do not repeat it.")
    if not actor.may_ask(Right.MANAGE_ACCOUNTS):
        notes.append("It covers this user's own data, not other people's.")
    return " ".join([*notes, tables.as_json_lines(result)])


class ViewArguments(pydantic.BaseModel):
    # Checked by the tool, so that the schema need not carry the whole language.
    items: list[dict[str, Any]]


def _has_views(actor: Actor) -> bool:
    return (
        actor.trust >= Trust.AGENT
        and is_offered(actor, query_data.name)
        and experiments.is_on(actor, Experiment.VIEWS)
    )


@tool("ShowView", ViewArguments, is_offered=_has_views)
def show_view(context: ToolContext, arguments: ViewArguments) -> str:
    """Lay out QueryData results together. Describe "view" first."""
    try:
        layout = read(layouts.Layout, {"items": arguments.items})
        view = services.create_view(context.actor, layout)
    except ValidationError as refusal:
        experiments.record_outcome(context.actor, Experiment.VIEWS, "refused")
        raise ToolError(f"{_reason(refusal)}\n\n{layouts.REFERENCE}") from refusal
    experiments.record_outcome(context.actor, Experiment.VIEWS, "shown")
    context.cards.append(Card("view", {"view_id": view.id}, layouts.as_markdown(layout)))
    return "The user sees the view."

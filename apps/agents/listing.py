"""What a model is told about the types that it can delegate to."""

from typing import Any

from django.db.models.functions import Left

from apps.accounts.actors import Actor
from apps.accounts.baking import bake
from apps.agents import access
from apps.agents.models import Kind
from apps.core.ranking import rank
from apps.skills.offers import fit

# Skills take most of a first message, and a type is needed far less often than a skill.
LISTING_BYTES = 900
MATCHES_BYTES = 400
MAX_LISTED = 6
MAX_MATCHES = 3
# The rest of a long description is examples.
_READ_LENGTH = 600

Row = dict[str, Any]


def usable_types(actor: Actor) -> tuple[list[Row], list[Row]]:
    """The built-in ones, and the others."""
    types = bake(access.permitted_types, actor, "use")
    rows = [
        {"name": name, "description": description, "kind": kind}
        for name, description, kind in types.values_list(
            "name", Left("description", _READ_LENGTH), "kind"
        )
    ]
    builtin = [row for row in rows if row["kind"] == Kind.BUILTIN]
    return builtin, [row for row in rows if row["kind"] != Kind.BUILTIN]


def describe(rows: list[Row], budget: int) -> str:
    return "\n".join(_line(row, row["description"]) for row in fit(rows, budget, line=_line))


def match(rows: list[Row], text: str, *, limit: int) -> list[Row]:
    return rank(text, ((row, row["name"], row["description"]) for row in rows))[:limit]


def _line(row: Row, description: str) -> str:
    return f"- {row['name']}: {description}"

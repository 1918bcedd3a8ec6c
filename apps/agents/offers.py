"""Which models an account can have a type run on."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import quote

from django.contrib.postgres.aggregates import ArrayAgg
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.db.models import F

from apps.accounts.actors import Actor
from apps.agents.models import AgentType
from apps.core.work import release_connection
from apps.profiles.access import permitted_connections, permitted_profiles
from apps.profiles.llm import listing
from apps.profiles.llm.types import ModelError, Route
from apps.profiles.models import Connection
from apps.profiles.routes import build_route

KEEP_SECONDS = 300


class Offer:
    """Asks an endpoint only when it must, so use it outside a transaction."""

    def __init__(self, actor: Actor) -> None:
        self.actor = actor
        self._listed: dict[int, list[str]] = {}

    @cached_property
    def connections(self) -> list[Connection]:
        """The actor's own come first, as they do for a profile."""
        usable = permitted_connections(self.actor, "use")
        return list(usable.order_by(F("owner").asc(nulls_last=True), "id"))

    def models(self, provider: str) -> list[str]:
        connections = (c for c in self.connections if c.provider == provider)
        return sorted({name for connection in connections for name in self._list(connection)})

    def find_connection(self, agent_type: AgentType) -> Connection | None:
        """For its model. An endpoint that does not say what it has is tried last."""
        able = [
            connection
            for connection in self.connections
            if connection.provider == agent_type.provider and may_carry(connection, agent_type)
        ]
        having = (connection for connection in able if agent_type.model in self._list(connection))
        silent = (connection for connection in able if not self._list(connection))
        return next(having, None) or next(silent, None)

    def is_available(self, agent_type: AgentType) -> bool:
        return not agent_type.model or self.find_connection(agent_type) is not None

    def find_shared_provider(self, model: str) -> str:
        """Of the first of the organization's connections that has a model of just this name."""
        shared = (connection for connection in self.connections if not connection.owner_id)
        return next((c.provider for c in shared if model in self._list(c)), "")

    def _list(self, connection: Connection) -> list[str]:
        if connection.id not in self._listed:
            self._listed[connection.id] = connection.allowed_models or self._ask(connection)
        return self._listed[connection.id]

    def _ask(self, connection: Connection) -> list[str]:
        listed = _remember("models", connection, "", listing.list_models)
        # Providers also answer to aliases that they do not list.
        return [*listed, *self._in_use.get(connection.id, ())] if listed else []

    @cached_property
    def _in_use(self) -> dict[int, list[str]]:
        """The models that profiles name, by connection."""
        profiles = permitted_profiles(self.actor, "use").exclude(model="").order_by()
        return dict(profiles.values_list("connection").annotate(models=ArrayAgg("model")))


def may_carry(connection: Connection, agent_type: AgentType) -> bool:
    """Whoever owns a connection can read all that is sent through it."""
    return agent_type.may_read_prompt or connection.owner_id is None


def get_traits(connection: Connection, model: str) -> dict[str, Any]:
    return dict(_remember("traits", connection, model, listing.describe_model))


def _remember(topic: str, connection: Connection, model: str, ask: Callable[[Route], Any]) -> Any:
    """The endpoint's answer, or an empty one if it gives none."""
    key = f"offer:{topic}:{connection.cache_key}:{quote(model)}"
    if (answer := cache.get(key)) is None:
        answer = ()
        release_connection()
        with suppress(ModelError, ValidationError):
            answer = ask(build_route(connection, model))
        cache.set(key, answer, KEEP_SECONDS)
    return answer

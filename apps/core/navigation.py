"""The editor's sidebar, and panels that an app adds to another app's page.

An app registers both in its `navigation.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet, TextChoices
from django.db.models.functions import Length
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

if TYPE_CHECKING:
    from apps.accounts.actors import Actor

_MAX_WORDS, _MAX_FOUND = 10, 5


class Group(TextChoices):
    WORK = "work", ""
    MODELS = "models", _("Models")
    ORGANIZATION = "organization", _("Organization")
    ACCOUNT = "account", _("Account")


@dataclass(frozen=True)
class Named:
    """The things under a link that Ctrl-K finds by their names."""

    rows: Callable[["Actor"], QuerySet[Any]]
    url_name: str
    field: str = "name"
    # The field that its URL takes.
    key: str = "id"

    def find(self, actor: "Actor", text: str) -> list[tuple[str, str]]:
        """The names and URLs of the first few that have each of the words."""
        rows = self.rows(actor)
        for word in text.split()[:_MAX_WORDS]:
            rows = rows.filter(**{f"{self.field}__icontains": word})
        found = rows.order_by(Length(self.field), self.field).values_list(self.field, self.key)
        return [(name, actor.url(self.url_name, key)) for name, key in found[:_MAX_FOUND]]


@dataclass(frozen=True)
class Link:
    group: Group
    order: int
    label: StrOrPromise
    url_name: str
    icon: str
    is_visible: Callable[["Actor"], bool] = lambda actor: True
    count: Callable[["Actor"], int] = lambda actor: 0
    # Its page takes `?q=`, so Ctrl-K offers to search there.
    is_searchable: bool = False
    named: Named | None = None


# Takes the actor and the slot's own values. Gives the template's context, or None for no panel.
PanelContext = Callable[..., dict[str, Any] | None]

_links: list[Link] = []
_panels: dict[str, list[tuple[str, PanelContext]]] = {}


def add_links(*links: Link) -> None:
    _links.extend(links)
    _links.sort(key=lambda link: (list(Group).index(link.group), link.order))


def visible_links(actor: "Actor") -> list[Link]:
    return [link for link in _links if link.is_visible(actor)]


def link_above(actor: "Actor", path: str) -> Link | None:
    """The one under which a page is found, whether or not the actor sees it."""
    places = {actor.url(link.url_name): link for link in _links}
    return places.get(max(filter(path.startswith, places), default=""))


def panel(slot: str, template: str) -> Callable[[PanelContext], PanelContext]:
    """Registers a panel for the place where a page says `{% panels "slot" %}`."""

    def register(get_context: PanelContext) -> PanelContext:
        _panels.setdefault(slot, []).append((template, get_context))
        return get_context

    return register


def panels_in(slot: str) -> list[tuple[str, PanelContext]]:
    return _panels.get(slot, [])

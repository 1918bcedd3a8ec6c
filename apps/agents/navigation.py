from django.utils.translation import gettext_lazy as _

from apps.agents import access
from apps.core.navigation import Group, Link, Named, add_links

add_links(
    Link(
        Group.WORK,
        25,
        _("Agents"),
        "agents:list",
        "robot",
        is_searchable=True,
        named=Named(access.search_types, "agents:edit"),
    )
)

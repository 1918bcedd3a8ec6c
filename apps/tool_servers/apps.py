from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ToolServersConfig(AppConfig):
    name = "apps.tool_servers"
    verbose_name = _("Tool servers")

"""The base of every model's admin: it reads through `access` and writes through use cases."""

from typing import Any, TypeVar
from urllib.parse import urlencode

from django.contrib import admin, messages
from django.contrib.admin.views.main import PAGE_VAR
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Model, QuerySet
from django.forms import modelform_factory
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from apps.accounts.actors import Actor, Operator
from apps.accounts.adapters.admin_site import find_actor, find_operator
from apps.core.errors import explain
from apps.core.forms import add_refusal

M = TypeVar("M", bound=Model)


class UseCaseAdmin(admin.ModelAdmin[M]):
    """Subclasses define `permitted`, and whichever of `create`, `update` and `delete` apply.

    Inlines and `list_editable` would write past the use cases, so no admin may have them.
    """

    show_full_result_count = False
    # Fields that links filter the list by, beside those of `list_filter`.
    linked_filters: tuple[str, ...] = ()

    def permitted(self, actor: Any, action: str) -> QuerySet[M]:
        """The rows that the actor may "view", "change" or "delete"."""
        return self.model._default_manager.none()

    def find_actor(self, request: HttpRequest) -> Any:
        return find_actor(request)

    def is_available(self, actor: Actor) -> bool:
        return True

    def _may(self, request: HttpRequest, action: str, row: M | None) -> bool:
        actor = self.find_actor(request)
        if actor is None or not self.is_available(actor):
            return False
        return row is None or self.permitted(actor, action).filter(pk=row.pk).exists()

    def get_queryset(self, request: HttpRequest) -> QuerySet[M]:
        if not self._may(request, "view", None):
            raise PermissionDenied
        return self.permitted(self.find_actor(request), "view")

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django allows any column, which would give a hidden one away letter by letter."""
        offered = [getattr(entry, "parameter_name", entry) for entry in self.list_filter]
        return lookup.removesuffix("__exact") in (*offered, *self.linked_filters)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self._may(request, "view", None)

    def has_view_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return self._may(request, "view", None)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return hasattr(self, "create") and self._may(request, "view", None)

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return hasattr(self, "update") and self._may(request, "change", obj)

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return hasattr(self, "delete") and self._may(request, "delete", obj)

    def get_fields(self, request: HttpRequest, obj: M | None = None) -> Any:
        if self.fields:
            return self.fields
        return (
            self.form._meta.fields
            if self._is_read_only(request, obj)
            else list(self.form.base_fields)
        )

    def get_form(self, request: HttpRequest, obj: M | None = None, *args: Any, **kw: Any) -> Any:
        """The editor's own form, as it is."""
        if self._is_read_only(request, obj):
            return modelform_factory(self.model, fields=[])

        class Form(self.form):  # type: ignore[misc, name-defined]
            actor = self.find_actor(request)

            def _post_clean(self) -> None:
                """The use case validates, and `save_model` passes its refusal back to here."""
                if refusal := getattr(request, "refusal", None):
                    add_refusal(self, refusal)

        return Form

    def _is_read_only(self, request: HttpRequest, row: M | None) -> bool:
        return row is not None and not self.has_change_permission(request, row)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except (ValidationError, PermissionDenied) as refusal:
            if refusal is not getattr(request, "refusal", None):
                raise
            return super().changeform_view(request, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: M, form: Any, change: bool) -> None:
        actor = self.find_actor(request)
        try:
            # The form's page may be older than a switch to another tenant in a second tab.
            if isinstance(actor, Actor) and request.POST.get("_tenant") not in (
                None,
                actor.tenant_slug,
            ):
                raise ValidationError(_("You are now working on %s.") % actor.tenant_name)
            if change:
                self.update(actor, obj, form.cleaned_data)  # type: ignore[attr-defined]
            else:
                obj.pk = self.create(actor, form.cleaned_data).pk  # type: ignore[attr-defined]
        except (ValidationError, PermissionDenied) as refusal:
            request.refusal = refusal  # type: ignore[attr-defined]
            raise
        obj.refresh_from_db()

    def save_related(self, *args: Any, **kwargs: Any) -> None:
        """The use case has saved it all."""

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Names the chosen rows alone: what hangs on them may be another person's."""
        names = [str(row) for row in objs]
        return names, {self.opts.verbose_name_plural: len(names)}, set(), []

    def delete_model(self, request: HttpRequest, obj: M) -> None:
        self.delete(self.find_actor(request), obj)  # type: ignore[attr-defined]

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[M]) -> None:
        for row in queryset:
            self.delete_model(request, row)

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return self._report_refusal(super().delete_view, request, *args, **kwargs)

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return self._report_refusal(super().response_action, request, *args, **kwargs)

    def _report_refusal(self, view: Any, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return view(request, *args, **kwargs)
        except (ValidationError, PermissionDenied) as refusal:
            if not explain(refusal):  # The admin's own, which means that the page is not allowed.
                raise
            messages.error(request, explain(refusal))
            return HttpResponseRedirect(request.get_full_path())

    def _get_obj_does_not_exist_redirect(self, *args: Any) -> HttpResponse:
        raise Http404

    def history_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if (row := self.get_object(request, object_id)) is None:
            raise Http404
        query = urlencode({"target_type": self.opts.model_name, "target_id": row.pk})
        return HttpResponseRedirect(f"{reverse('admin:accounts_auditentry_changelist')}?{query}")

    def construct_change_message(self, *args: Any, **kwargs: Any) -> Any:
        return []

    def log_addition(self, *args: Any, **kwargs: Any) -> Any:
        """Use cases write the audit log. Django's own log has no row security."""

    log_change = log_deletions = log_addition


class _NearPaginator(Paginator[M]):
    """Counts rows only as far as a few pages past the one that is shown."""

    PAGES_AHEAD = 9

    def __init__(self, rows: QuerySet[M], per_page: int, *, page: int) -> None:
        super().__init__(rows, per_page)
        self._reach = (page + self.PAGES_AHEAD) * per_page
        self._counted = rows.values("pk")[: self._reach + 1]

    @cached_property
    def _found(self) -> int:
        return self._counted.count()

    @cached_property
    def count(self) -> int:
        return min(self._found, self._reach)

    @property
    def has_more(self) -> bool:
        return self._found > self._reach


class LogAdmin(UseCaseAdmin[M]):
    """For rows that pile up without end. It has no actions, whose "select all" needs the count."""

    actions = None
    change_list_template = "admin/log_change_list.html"
    ordering = ["-created_at", "-id"]
    show_facets = admin.ShowFacets.NEVER

    def get_paginator(
        self, request: HttpRequest, queryset: QuerySet[M], per_page: int, *args: Any, **kwargs: Any
    ) -> Paginator[M]:
        page = request.GET.get(PAGE_VAR, "")
        number = int(page) if page.isdecimal() and len(page) < 10 else 1
        return _NearPaginator(queryset, per_page, page=number)


class OperatorAdmin(UseCaseAdmin[M]):
    """For rows that belong to no tenant. Its use cases take the `Operator`."""

    change_form_template = "admin/global_change_form.html"

    def find_actor(self, request: HttpRequest) -> Operator | None:
        return find_operator(request)

    def permitted(self, actor: Operator, action: str) -> QuerySet[M]:
        return self.model._default_manager.all()

from dataclasses import replace
from html import unescape

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import render
from django.utils.html import strip_tags
from django.utils.translation import gettext as _

from apps.accounts.actors import Actor
from apps.accounts.adapters.editor import button, page, paginate
from apps.accounts.forms import SearchForm
from apps.analytics import experiments
from apps.analytics.models import Experiment
from apps.assistant import manual, tours
from apps.core.forms import text_in
from apps.core.markdown import render_markdown

_OUTCOMES = {
    "started": Experiment.TOURS,
    "finished": Experiment.TOURS,
    "left": Experiment.TOURS,
    "filled": Experiment.FORMS,
    "accepted": Experiment.FORMS,
    "undone": Experiment.FORMS,
}


@page
def contents(request: HttpRequest, actor: Actor) -> HttpResponse:
    shown = paginate(request, manual.find(SearchForm(request.GET).values().get("q", "")))
    rows = [
        {"label": row.label, "path": row.path(actor), "summary": _summarize(row.text(actor))}
        for row in shown.rows
    ]
    return render(request, "assistant/contents.html", {"page": replace(shown, rows=rows)})


@page
def manual_page(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    if name not in manual.all_pages():
        raise Http404(_("The manual has no such page."))
    toured = tours.tours_by_section(actor)
    parts = [
        {"section": section, "text": section.text(actor), "tour": toured.get(section)}
        for section in manual.all_pages()[name]
    ]
    return render(request, "assistant/page.html", {"parts": parts})


@page
def tour_steps(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    tour = tours.get_tour(actor, name)
    steps = [
        {
            "path": step.path(actor),
            "target": step.target,
            "text": tour.section.prepare(step.source, actor),
        }
        for step in tour.steps
    ]
    return render(request, "assistant/tour.html", {"tour": tour, "steps": steps})


@button
def outcome_record(request: HttpRequest, actor: Actor) -> HttpResponse:
    """What became of a tour or a filled form, which only the browser sees."""
    outcome = text_in(request.POST, "outcome")
    if outcome not in _OUTCOMES:
        return HttpResponseBadRequest(_("There is no such outcome."))
    experiments.record_outcome(actor, _OUTCOMES[outcome], outcome)
    return HttpResponse(status=204)


def _summarize(text: str) -> str:
    return unescape(strip_tags(render_markdown(text[:600])))[:200]

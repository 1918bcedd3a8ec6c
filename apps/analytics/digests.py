"""Subscribing to a digest, and sending each exactly once.

A digest is known by a day on its account's calendar, not by a moment. So a change of the clocks or
of the time zone can neither repeat one nor skip one.
"""

import logging
from datetime import date, datetime, timedelta
from smtplib import SMTPRecipientsRefused
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core import mail
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.template.loader import render_to_string
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.actors import Actor, Trust, load_actor
from apps.accounts.models import Interface, Message
from apps.analytics.digest_text import write_digest
from apps.analytics.models import Frequency, Subscription
from apps.analytics.periods import DAY, bucket_of
from apps.core.work import release_connection

logger = logging.getLogger(__name__)

HOUR = 8
RETRY_AFTER = timedelta(minutes=15)
GIVE_UP_AFTER = timedelta(hours=12)

_BUCKETS: dict[str, str] = {Frequency.DAILY: "day", Frequency.WEEKLY: "week"}


def latest_day(frequency: str, time_zone: str, now: datetime) -> date:
    """The last day on which a digest fell due."""
    local = now.astimezone(ZoneInfo(time_zone))
    day = local.date() if local.hour >= HOUR else local.date() - DAY
    return bucket_of(day, _BUCKETS[frequency]).first


@transaction.atomic
def update_subscription(actor: Actor, **values: Any) -> Subscription:
    """Takes `frequency` and `by_email`. The first digest is the next that falls due."""
    actor.require_trust(Trust.FULL)
    subscription, _is_new = Subscription.objects.select_for_update().get_or_create(
        tenant_id=actor.tenant_id, account_id=actor.account_id
    )
    if values.get("frequency", subscription.frequency) != subscription.frequency:
        today = latest_day(Frequency.DAILY, actor.time_zone, timezone.now())
        subscription.settled_on = max(today, subscription.settled_on or today)
    for name, value in values.items():
        setattr(subscription, name, value)
    if subscription.frequency == Frequency.OFF or not subscription.by_email:
        subscription.unsent = None
    subscription.full_clean()
    subscription.save()
    audit.record(actor, "digest.set", subscription, **values)
    return subscription


def active_subscriptions() -> QuerySet[Subscription]:
    return Subscription.objects.exclude(frequency=Frequency.OFF).filter(account__suspended=False)


def _to_mail(now: datetime) -> QuerySet[Subscription]:
    # A worker with no mail server would discard them and call them sent.
    if not settings.EMAIL_URL:
        return Subscription.objects.none()
    return active_subscriptions().filter(
        mail_due_at__lte=now, unsent__created_at__gt=now - GIVE_UP_AFTER
    )


def find_due(now: datetime) -> set[int]:
    """The current tenant's subscriptions that have a digest to write or to email."""
    rows = active_subscriptions().values_list("id", "frequency", "account__time_zone", "settled_on")
    to_write = {
        id_
        for id_, frequency, zone, settled_on in rows
        if settled_on and settled_on < latest_day(frequency, zone, now)
    }
    return to_write | set(_to_mail(now).values_list("id", flat=True))


def send_digest(subscription_id: int, now: datetime) -> None:
    """Does what is still to do, so it may run any number of times, and at once."""
    if (subscription := active_subscriptions().filter(id=subscription_id).first()) is None:
        return
    try:
        actor = load_actor(
            subscription.tenant_id, Interface.SYSTEM, user_id=subscription.account.user_id
        )
    except (PermissionDenied, Http404):
        return
    _put_in_inbox(actor, subscription, now)
    _email(actor, subscription.id, now)


def _put_in_inbox(actor: Actor, subscription: Subscription, now: datetime) -> None:
    frequency = subscription.frequency
    day = latest_day(frequency, actor.time_zone, now)
    due = Subscription.objects.filter(id=subscription.id, frequency=frequency, settled_on__lt=day)
    if not due.exists():
        return
    text = write_digest(actor, bucket_of(day - DAY, _BUCKETS[frequency]))
    with transaction.atomic():
        if due.update(settled_on=day):
            message = Message.objects.create(
                tenant_id=actor.tenant_id, account_id=actor.account_id, text=text, created_at=now
            )
            wants_mail = Subscription.objects.filter(id=subscription.id, by_email=True)
            wants_mail.update(unsent=message, mail_due_at=now)


def _email(actor: Actor, subscription_id: int, now: datetime) -> None:
    """The claim comes first: a worker that dies here loses the email, and none goes twice."""
    unsent = _to_mail(now).filter(id=subscription_id).values_list("unsent__text", "unsent")
    text, message_id = unsent.first() or ("", None)
    own = Subscription.objects.filter(id=subscription_id)
    if not text or not own.filter(unsent=message_id, mail_due_at__lte=now).update(unsent=None):
        return
    subject, _gap, rest = text.partition("\n\n")
    context = {"text": rest, "root": settings.PUBLIC_URL, "slug": actor.tenant_slug}
    body = render_to_string("analytics/digest.txt", context)
    release_connection()
    try:
        mail.send_mail(subject, body, None, [actor.email])
    except (OSError, ValueError) as error:
        logger.warning("A digest was not emailed: %r", error)
        if not isinstance(error, SMTPRecipientsRefused | ValueError):
            again = own.filter(unsent=None, by_email=True)
            again.update(unsent=message_id, mail_due_at=now + RETRY_AFTER)

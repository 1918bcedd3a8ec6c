from typing import Any

from allauth.account import signals as account_signals
from allauth.mfa import signals as factor_signals
from django.dispatch import Signal
from django.http import HttpRequest

from apps.accounts.actors import Actor
from apps.accounts.models import User
from apps.core import hooks
from apps.signin import sessions
from apps.signin.models import Policy
from apps.signin.services import credentials

hooks.credentials_revoked.register(credentials.revoke_all)


@hooks.tenant_prepared.register
def add_policy(tenant_id: int) -> None:
    Policy.objects.get_or_create(tenant_id=tenant_id)


@hooks.tenant_entered.register
def require_single_sign_on(request: HttpRequest, actor: Actor) -> None:
    sessions.require_single_sign_on(request, actor.tenant_id)


# allauth makes these changes itself, and its signals are the only word of them.
_EVENTS = {
    account_signals.password_set: "user.password_changed",
    account_signals.password_changed: "user.password_changed",
    account_signals.password_reset: "user.password_reset",
    factor_signals.authenticator_added: "user.second_factor_added",
    factor_signals.authenticator_removed: "user.second_factor_removed",
    factor_signals.authenticator_reset: "user.recovery_codes_replaced",
}


def record_change(signal: Signal, user: User, authenticator: Any = None, **kwargs: Any) -> None:
    details = {"kind": authenticator.type} if authenticator else {}
    credentials.record(user, _EVENTS[signal], **details)


for _signal in _EVENTS:
    _signal.connect(record_change)

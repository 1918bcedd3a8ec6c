from django.db import transaction

from apps.chat import services as chat
from apps.chat.events import EventLog, saved_events
from apps.chat.models import Turn


def test_events_whose_save_was_undone_are_saved_with_the_next(cast, model):
    conversation = chat.create_conversation(
        cast.member.actor, profile_id=cast.member.add_profile(model).id
    )
    turn = Turn.objects.create(tenant=cast.tenant, conversation=conversation, status="done")
    log = EventLog(turn)

    for is_undone in (False, True, False):
        log.add("text", delta="a")
        with transaction.atomic():
            log.save()
            transaction.set_rollback(is_undone)

    assert [event.number for event in saved_events(turn.id)] == [1, 2, 3]

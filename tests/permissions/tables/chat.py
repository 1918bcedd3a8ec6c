from django.db import transaction

from apps.approvals.models import Proposal
from apps.chat import services
from apps.chat.endings import end_turn
from apps.chat.events import EventLog
from apps.chat.models import Conversation, Status, Turn
from tests.permissions.copies import copy_row
from tests.permissions.rules import (
    ALL,
    GRANTED,
    MEMBER,
    NOBODY,
    OWNER,
    agents_too,
    delete,
    form,
    get,
    patch,
    post,
    the,
)

WORDS = "words-of-a-conversation"
SECRETS = {WORDS: MEMBER}


@transaction.atomic
def add_things(world):
    world.conversation = services.create_conversation(
        world.member.actor, profile_id=world.shared_profile.id
    )
    Conversation.objects.update(title=WORDS)
    world.turn = world.create(Turn, conversation=world.conversation, message=WORDS)
    end_turn(EventLog(world.turn), Status.STOPPED)
    Turn.objects.update(choices={"0": [WORDS, "{}"]})
    proposals = Proposal.objects.filter(id=world.proposal.id)
    proposals.update(conversation_id=world.conversation.id, turn_id=world.turn.id)


def add_rows(world, numbers):
    copy_row(world.conversation, [{} for _ in numbers])
    turns = copy_row(world.turn, [{} for _ in numbers])
    copy_row(world.turn.checkpoints.get(), [{"turn_id": turn.id} for turn in turns])


def _run_turn(world):
    Turn.objects.filter(id=world.turn.id).update(status=Status.RUNNING)


RULES = [
    *form("chat:new", ALL, profile=the.shared_profile, message="Hello"),
    post("chat:new", MEMBER, profile=the.profile, message="Hello"),
    get("chat:list", ALL),
    get("chat:panel", ALL),
    get("chat:profile", ALL, the.shared_profile),
    *form("chat:conversation", MEMBER, the.conversation, message="Hello"),
    get("chat:frame", MEMBER, the.conversation),
    get("chat:export", MEMBER, the.conversation),
    post("chat:rename", MEMBER, the.conversation, title="New"),
    post("chat:delete", MEMBER, the.conversation),
    post("chat:decide", MEMBER, the.conversation, the.proposal, reason="No"),
    post("chat:decide", NOBODY, the.conversation, the.proposal, approve="on"),
    get("chat:turn", MEMBER, the.turn),
    get("chat:events", MEMBER, the.turn),
    post("chat:stop", MEMBER, the.turn).given(_run_turn),
    post("chat:pick", MEMBER, the.turn, branch=0),
    # The menu has commands too. The picker is empty without the grant, which the secrets check.
    get("chat:commands", ALL),
    get("chat:skills", ALL),
    post("chat:delete-skill", MEMBER, name="name-of-a-personal-skill"),
    post("chat:delete-skill", OWNER, name="shared"),
    post("api:command-delete-skill", OWNER, name="shared").only_proposes(),
    *agents_too(
        get("api:command-list", ALL),
        post("api:command-delete-skill", MEMBER, name="name-of-a-personal-skill"),
        get("api:conversation-list", ALL),
        post("api:conversation-list", ALL, profile=the.shared_profile),
        post("api:conversation-list", MEMBER, profile=the.profile),
        get("api:conversation-detail", MEMBER, the.conversation),
        patch("api:conversation-detail", MEMBER, the.conversation, title="New"),
        delete("api:conversation-detail", MEMBER, the.conversation),
        get("api:conversation-export", MEMBER, the.conversation),
        get("api:conversation-turns", MEMBER, the.conversation),
        post("api:conversation-turns", MEMBER, the.conversation, message="Hello"),
        get("api:turn-detail", MEMBER, the.turn),
        get("api:turn-events", MEMBER, the.turn),
        get("api:turn-stages", MEMBER, the.turn),
        post("api:turn-stop", MEMBER, the.turn).given(_run_turn),
        post("api:turn-pick", MEMBER, the.turn, branch=0),
    ),
    post("api:rehearsal-list", MEMBER, profile=the.profile, message="Hello"),
    post("api:rehearsal-call", ALL, tool="SearchDocs", arguments='{"query": "roles"}').unaudited(),
]

TOOLS = {"Read": GRANTED}

"""The REST calls of the chat."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import httpx2

from apps.client.errors import ClientError
from apps.client.server import Server

Row = dict[str, Any]

# The kind of an event that the client makes up, each time that it tries to reattach.
LOST = "connection_lost"
RETRY_PAUSES = (0.2, 0.5, 1, 2, 4, *[8] * 14)
# A healthy stream sends something every ten seconds.
_STREAM_TIMEOUT = httpx2.Timeout(35, connect=10)
_LARGEST_PAGE = 200


class Event(NamedTuple):
    kind: str
    data: Row


class ChatServer(Server):
    def list_profiles(self) -> list[Row]:
        return self._list_all("profiles/")

    def list_conversations(self, **query: str | int) -> list[Row]:
        return self._list("conversations/", **query)

    def get_conversation(self, conversation_id: int) -> Row:
        return self._call("GET", f"conversations/{conversation_id}/", "id")

    def create_conversation(self, profile_id: int) -> Row:
        return self._call("POST", "conversations/", "id", json={"profile": profile_id})

    def delete_conversation(self, conversation_id: int) -> None:
        with self._request("DELETE", f"conversations/{conversation_id}/"):
            pass

    def list_turns(self, conversation_id: int, *, limit: int) -> list[Row]:
        """Newest first."""
        return self._list(f"conversations/{conversation_id}/turns/", limit=limit)

    def start_turn(self, conversation_id: int, message: str) -> int:
        path = f"conversations/{conversation_id}/turns/"
        return int(self._call("POST", path, "id", json={"message": message})["id"])

    def stop_turn(self, turn_id: int) -> None:
        self._call("POST", f"turns/{turn_id}/stop/", "id", timeout=10)

    def pick_answer(self, turn_id: int, branch: int) -> None:
        self._call("POST", f"turns/{turn_id}/pick/", "id", json={"branch": branch})

    def suggest(self, text: str, *, skills_only: bool = False) -> list[Row]:
        return self._list("commands/", q=text, skills_only=skills_only)

    def delete_skill(self, name: str) -> Row | None:
        """The proposal, if it takes one."""
        outcome = self._call("POST", "commands/delete-skill/", "proposal", json={"name": name})
        if outcome["proposal"] is None:
            return None
        return self._call("GET", f"proposals/{outcome['proposal']}/", "id")

    def list_pending(self, **query: int) -> list[Row]:
        """Oldest first."""
        return self._list_all("proposals/", pending=True, **query)[::-1]

    def decide(self, proposal_id: int, verb: str, **values: int) -> Row:
        return self._call("POST", f"proposals/{proposal_id}/{verb}/", "id", json=values)

    def link_to(self, proposal: Row) -> str:
        return f"{self.url}/t/{self.get_account()['tenant']}/approvals/{proposal['id']}/"

    def follow(self, turn_id: int) -> Iterator[Event]:
        """Each event once, up to `end`, over as many connections as that takes."""
        last_id, pauses = "0", iter(RETRY_PAUSES)
        while True:
            for last_id, event in self._read_stream(turn_id, after=last_id):  # noqa: B007, B020
                yield event
                if event.kind == "end":
                    return
                pauses = iter(RETRY_PAUSES)
            if (pause := next(pauses, None)) is None:
                raise ClientError(
                    f"Lost the connection to {self.url}. The turn goes on there, and "
                    "`skillhall chat --continue` returns to it."
                )
            yield Event(LOST, {})
            time.sleep(pause)

    def _read_stream(self, turn_id: int, *, after: str) -> Iterator[tuple[str, Event]]:
        """Ends quietly wherever another try may get further."""
        path, headers = f"turns/{turn_id}/events/", {"Last-Event-ID": after}
        try:
            with self._request("GET", path, headers=headers, timeout=_STREAM_TIMEOUT) as response:
                if response.status_code == httpx2.codes.OK:
                    for sent in httpx2.EventSource(response, max_event_size=None):
                        yield sent.id, Event(sent.event, sent.json())  # type: ignore[arg-type]
                    return
        except ClientError:
            return
        if not response.is_server_error and response.status_code != 429:
            # Either the turn has ended, or this raises the reason why it cannot be read.
            turn = self._call("GET", f"turns/{turn_id}/", "status")
            if turn["status"] not in ("queued", "running"):
                yield after, Event("end", turn)

    def _list(self, path: str, **query: Any) -> list[Row]:
        return list(self._call("GET", path, "results", params=query)["results"])

    def _list_all(self, path: str, **query: Any) -> list[Row]:
        rows: list[Row] = []
        while True:
            page = self._list(path, limit=_LARGEST_PAGE, offset=len(rows), **query)
            rows += page
            if len(page) < _LARGEST_PAGE:
                return rows

"""Showing a proposal, and asking what to do with it."""

from rich.console import Console, Group
from rich.panel import Panel

from apps.client.chat.calls import ChatServer, Row
from apps.client.chat.keyboard import ask
from apps.client.chat.screen import styled
from apps.client.errors import ClientError

_LINES = {"added": ("+", "green"), "removed": ("-", "red"), "same": (" ", ""), "gap": ("…", "dim")}


def review(server: ChatServer, console: Console, proposal: Row) -> bool:
    """Says whether it was approved."""
    console.print(_draw(proposal))
    if not proposal["may_decide"]:
        console.print("This token cannot approve it. It waits in the browser:")
        console.print(styled(server.link_to(proposal)), soft_wrap=True)
        return False
    answer = ask("Approve it? [y]es, [d]ecline, or Enter to leave it waiting:")
    try:
        if answer in ("y", "yes"):
            return _approve(server, console, proposal)
        if answer in ("d", "decline"):
            server.decide(proposal["id"], "decline")
            console.print("Declined.")
            return False
    except ClientError as error:
        console.print(styled(str(error), "red"))
    console.print("/approvals shows what is waiting.", style="dim")
    return False


def _approve(server: ChatServer, console: Console, proposal: Row) -> bool:
    values = {}
    if proposal["needs_confirmation"]:
        typed = ask("Type how many accounts it reaches:")
        if typed != str(proposal["reach"]):
            raise ClientError("That is not the number, so nothing was changed.")
        values["confirm_reach"] = int(typed)
    approved = server.decide(proposal["id"], "approve", **values)
    console.print("Approved.", style="green")
    if receipt := approved["receipt"]:
        console.print(styled(receipt), soft_wrap=True)
    return True


def _draw(proposal: Row) -> Panel:
    preview, reach = proposal["preview"], proposal["reach"]
    facts = f"Proposed by {proposal['proposer']}. It reaches {reach} account{'s' * (reach != 1)}."
    lines = [
        styled(preview["summary"], "bold"),
        styled(facts + " It cannot be undone." * preview["irreversible"]),
    ]
    for field, changes in preview["changes"].items():
        lines.append(styled(f"\n{field}", "dim"))
        for change in changes:
            mark, style = _LINES[change["kind"]]
            lines.append(styled(f"{mark} {change['text']}", style))
    return Panel(Group(*lines), title="Approval", title_align="left", border_style="yellow")

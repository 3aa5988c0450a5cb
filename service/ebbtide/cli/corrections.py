"""Commands that correct what is remembered."""

from typing import Annotated

import typer

from ebbtide import Client
from ebbtide.cli import options, views
from ebbtide.cli.options import AsJson, MemoryId, Namespace, Reason
from ebbtide.cli.output import report

commands = typer.Typer()
PANEL = "Correct"


@commands.command(rich_help_panel=PANEL)
def update(
    id: MemoryId,
    importance: options.Importance = None,
    pinned: Annotated[
        bool | None, typer.Option("--pinned/--unpinned", help="Upkeep never hides a pinned memory.")
    ] = None,
    strategic: options.Strategic = None,
    contradiction: options.Contradiction = None,
    expires_at: options.ExpiresAt = None,
    never_expires: Annotated[bool, typer.Option("--never-expires", help="Drop its end.")] = False,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Change a memory's importance, pin or expiry."""
    with Client(namespace) as client:
        memory = client.update(
            id,
            importance=importance,
            pinned=pinned,
            strategic=strategic,
            contradiction=contradiction,
            expires_at=expires_at,
            never_expires=never_expires,
        )
    report(memory, as_json, views.details)


@commands.command(rich_help_panel=PANEL)
def link(
    id: MemoryId,
    other_id: Annotated[str, typer.Argument(help="The other memory's id.")],
    strength: Annotated[float | None, typer.Option(help="From 0 to 1.")] = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Associate two memories, so that a hit on one favours the other."""
    with Client(namespace) as client:
        client.link(id, other_id, strength=strength)
    report({"id": id, "other_id": other_id}, as_json, lambda _: ["Linked."])


@commands.command(rich_help_panel=PANEL)
def feedback(
    id: Annotated[str, typer.Argument(help="A memory's id, or a recall's.")],
    helpful: Annotated[bool, typer.Option("--helpful/--unhelpful", help="Whether it helped.")],
    request_id: options.RequestId = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Say whether a memory, or the hits of a recall, helped."""
    with Client(namespace) as client:
        rated = client.feedback(id, helpful=helpful, request_id=request_id)
    report(rated, as_json, lambda memories: map(views.line, memories))


@commands.command(rich_help_panel=PANEL)
def resolve(
    winner: Annotated[str, typer.Argument(help="The id of the memory that is true.")],
    loser: Annotated[str, typer.Argument(help="The id of the memory to retire.")],
    reason: Reason = "",
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Settle a dispute between two memories."""
    with Client(namespace) as client:
        settled = client.resolve(winner, loser, reason=reason)
    report(settled, as_json, lambda sides: map(views.line, (sides.winner, sides.loser)))


@commands.command(rich_help_panel=PANEL)
def forget(
    id: MemoryId,
    reason: Reason = "",
    request_id: options.RequestId = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Fade a memory: it is still believed, but ranks far lower."""
    with Client(namespace) as client:
        report(client.forget(id, reason=reason, request_id=request_id), as_json, views.details)


@commands.command(rich_help_panel=PANEL)
def retract(
    id: MemoryId, reason: Reason = "", namespace: Namespace = "default", as_json: AsJson = False
) -> None:
    """Retire a memory that is no longer true."""
    with Client(namespace) as client:
        report(client.retract(id, reason=reason), as_json, views.brief)


@commands.command(rich_help_panel=PANEL)
def restore(
    id: Annotated[str, typer.Argument(help="A memory's id, or a merged observation's.")],
    reason: Reason = "",
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Make a memory active again, or undo a merge."""
    with Client(namespace) as client:
        report(client.restore(id, reason=reason), as_json, views.brief)

"""Commands that write and read memories."""

import shlex
import sys
from typing import Annotated

import typer

from ebbtide import Client, limits
from ebbtide.cli import options, views
from ebbtide.cli.options import AsJson, MemoryId, Namespace, parse_metadata, parse_where
from ebbtide.cli.output import print_json, print_json_array, report, show, show_all, warn

commands = typer.Typer()
PANEL = "Remember and recall"


@commands.command(rich_help_panel=PANEL)
def remember(
    text: Annotated[str, typer.Argument(help="The note, or - to read it from standard input.")],
    observed_at: Annotated[
        str | None, typer.Option(metavar="TIME", help="When it was true, in ISO 8601.")
    ] = None,
    subject: options.Subject = None,
    source: Annotated[str | None, typer.Option(help="Who or what said it.")] = None,
    thread: Annotated[str | None, typer.Option(help="The conversation it belongs to.")] = None,
    key: Annotated[str | None, typer.Option(help="A slot whose latest value wins.")] = None,
    supersedes: Annotated[
        str | None, typer.Option(metavar="ID", help="A memory that it replaces.")
    ] = None,
    metadata: Annotated[
        list[str] | None,
        typer.Option("--metadata", "-m", metavar="NAME=VALUE", help="Your own field. Repeatable."),
    ] = None,
    importance: options.Importance = None,
    pinned: Annotated[bool, typer.Option("--pinned", help="Upkeep never hides it.")] = False,
    expires_at: options.ExpiresAt = None,
    strategic: options.Strategic = None,
    contradiction: options.Contradiction = None,
    judge: Annotated[bool, typer.Option(help="Compare it with what is believed.")] = True,
    request_id: options.RequestId = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, and store nothing.")] = False,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Store a note."""
    if text == "-":
        text = sys.stdin.read(2 * limits.TEXT_BYTES).removesuffix("\n")
    with Client(namespace) as client:
        result = client.remember(
            text,
            observed_at=observed_at,
            importance=importance,
            metadata=parse_metadata(metadata) or None,
            source=source,
            subject=subject,
            thread=thread,
            key=key,
            supersedes=supersedes,
            pinned=pinned,
            expires_at=expires_at,
            strategic=strategic,
            contradiction=contradiction,
            judge=None if judge else False,
            request_id=request_id,
            validate_only=dry_run,
        )
    report(result, as_json, views.remembered)
    if dry_run:
        warn("This was a dry run: nothing was stored.")


@commands.command(rich_help_panel=PANEL)
def recall(
    query: Annotated[str, typer.Argument(help="A question, in plain words.")],
    limit: Annotated[int, typer.Option(help="The most hits to show.")] = 10,
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="Answer with what was believed then.")
    ] = None,
    subject: options.Subject = None,
    where: options.Where = None,
    states: options.States = None,
    max_tokens: Annotated[int | None, typer.Option(help="A budget for the hits' text.")] = None,
    rerank: Annotated[bool, typer.Option("--rerank", help="Better and slower.")] = False,
    peek: Annotated[bool, typer.Option("--peek", help="Leave no trace of use.")] = False,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Find the memories that best answer a question, and say why each came."""
    with Client(namespace) as client:
        hits = client.recall(
            query,
            limit=limit,
            as_of=as_of,
            subject=subject,
            where=parse_where(where),
            states=states,
            max_tokens=max_tokens,
            rerank=rerank,
            peek=peek,
        )
    if as_json:
        print_json({"hits": hits, "recall_id": hits.recall_id, "cut": hits.cut})
        return
    show(*views.hits(hits))
    if hits.cut:
        warn(f"Only the best {len(hits)} hits fit in one reply.")
    if not hits:
        warn(f"Nothing found in the namespace {namespace}.")
    elif hits.recall_id:
        rating = ["ebbtide", "feedback", hits.recall_id, "--helpful", f"--namespace={namespace}"]
        warn(f"To rate these: {shlex.join(rating)}")


@commands.command(rich_help_panel=PANEL)
def brief(
    question: Annotated[str | None, typer.Argument(help="Leave it out for a profile.")] = None,
    subject: options.Subject = None,
    where: options.Where = None,
    max_tokens: Annotated[int, typer.Option(help="A budget for the text.")] = 1000,
    peek: Annotated[bool, typer.Option("--peek", help="Leave no trace of use.")] = False,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Print what holds now, as text for a prompt."""
    with Client(namespace) as client:
        found = client.brief(
            question, subject=subject, where=parse_where(where), max_tokens=max_tokens, peek=peek
        )
    if as_json:
        print_json(found)
    else:
        # The service has taken out all control characters, and wrapping would break its lines.
        print(found.text)


@commands.command(rich_help_panel=PANEL)
def get(
    id: Annotated[str | None, typer.Argument(help="A memory's id.")] = None,
    key: Annotated[str | None, typer.Option(help="A key, for its current value.")] = None,
    subject: options.Subject = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Show one memory, by id or by key."""
    with Client(namespace) as client:
        report(client.get(id, key=key, subject=subject), as_json, views.details)


@commands.command("list", rich_help_panel=PANEL)
def list_memories(
    states: options.States = None,
    subject: options.Subject = None,
    where: options.Where = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """List the active memories, or those in other states."""
    with Client(namespace) as client:
        memories = client.list(states=states, subject=subject, where=parse_where(where))
        if as_json:
            print_json_array(memories)
        else:
            show_all(map(views.line, memories))


@commands.command(rich_help_panel=PANEL)
def history(
    id: MemoryId,
    full: Annotated[bool, typer.Option("--full", help="Show every wording and event.")] = False,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Draw the timeline of a belief: what was believed when, and why it ended."""
    with Client(namespace) as client:
        report(client.history(id), as_json, lambda periods: views.timeline(periods, full=full))

"""The `remember-conversation` command."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import RenderableType

from ebbtide import Client, ConversationResult
from ebbtide.cli import options, views
from ebbtide.cli.importing.files import File, Walk
from ebbtide.cli.importing.formats import LONGEST_RECORD
from ebbtide.cli.importing.json_rows import json_records
from ebbtide.cli.importing.products.openai import conversations_in
from ebbtide.cli.importing.source import BadRow, CannotContinueError, Source
from ebbtide.cli.memories import PANEL
from ebbtide.cli.options import AsJson, Namespace, parse_metadata
from ebbtide.cli.output import counted, plain, print_json, show_all
from ebbtide.errors import InvalidArgumentError

commands = typer.Typer()

_ONE_CONVERSATION = (
    'Give one conversation, as in [{"role": "user", "content": "…"}]. '
    "`ebbtide import` takes several, and other formats."
)


@commands.command(rich_help_panel=PANEL)
def remember_conversation(
    file: Annotated[
        Path, typer.Argument(help="OpenAI-shaped messages in JSON, or - for standard input.")
    ] = Path("-"),
    thread: Annotated[str | None, typer.Option(help="What the conversation is called.")] = None,
    subject: options.Subject = None,
    metadata: Annotated[
        list[str] | None,
        typer.Option("--metadata", "-m", metavar="NAME=VALUE", help="Your own field. Repeatable."),
    ] = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Store a conversation, and show what became of each fact in it."""
    messages = _messages(file)
    with Client(namespace) as client:
        result = client.remember_conversation(
            messages, thread=thread, subject=subject, metadata=parse_metadata(metadata) or None
        )
    if as_json:
        turns = [vars(each) | {"error": each.error and str(each.error)} for each in result.turns]
        print_json(vars(result) | {"turns": turns})
    else:
        show_all(_view(result))
    if any(each.error for each in result.turns):
        raise typer.Exit(1)


def _messages(path: Path) -> list[Any]:
    with closing(Walk().through(path)) as walk:
        file = next(walk, None)
        if not isinstance(file, File) or file.place.label:
            raise InvalidArgumentError(_ONE_CONVERSATION)
        found = list(conversations_in(json_records(Source(file).pieces, LONGEST_RECORD)))
    conversations = []
    for each in found:
        if isinstance(each, BadRow):
            raise CannotContinueError(each.line, each.problem)
        conversations.append(each.value)
    if len(conversations) != 1 or not any(
        isinstance(each, dict) and "role" in each for each in conversations[0]
    ):
        raise InvalidArgumentError(_ONE_CONVERSATION)
    return list(conversations[0])


def _view(result: ConversationResult) -> Iterator[RenderableType]:
    for number, turn in enumerate(result.turns, 1):
        if turn.error:
            yield plain(f"Turn {number} was refused: {turn.error}", "red")
        for claim in turn.claims:
            yield from views.remembered(claim)
    statuses = Counter(each.status for each in result.turns)
    told = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    yield f"{counted(len(result.turns), 'turn')}: {told}."
    if result.masked:
        yield f"Masked {counted(result.masked, 'key or token', 'keys and tokens')}."
    if result.cut:
        yield "There were more facts than one reply holds. All of them are stored."

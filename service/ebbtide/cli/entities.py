"""The command that shows an entity."""

from collections.abc import Iterator
from typing import Annotated

import typer
from rich.console import RenderableType
from rich.text import Text

from ebbtide import Client, Entity
from ebbtide.cli import options, views
from ebbtide.cli.memories import PANEL
from ebbtide.cli.output import local_time, plain, report, warn

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def entity(
    name: Annotated[str, typer.Argument(help='A name, an identifier, or such as "my sister".')],
    subject: options.Subject = None,
    source: Annotated[str | None, typer.Option(help='The speaker whom "my" means.')] = None,
    limit: Annotated[int, typer.Option(help="The most current and former beliefs to show.")] = 50,
    namespace: options.Namespace = "default",
    as_json: options.AsJson = False,
) -> None:
    """Show what holds of a person, firm, place or host, what used to, and its neighbours."""
    with Client(namespace) as client:
        found = client.entity(name, subject=subject, source=source, limit=limit)
    report(found, as_json, _view)
    if found.cut:
        warn("Only its latest beliefs are shown. See --limit.")


def _view(found: Entity) -> Iterator[RenderableType]:
    yield plain(found.name, "bold")
    current = [(local_time(x.valid_from), x) for x in found.current]
    former = [(local_time(x.valid_to or x.expires_at or x.valid_from), x) for x in found.former]
    rows = [
        (Text(f"{word} {time}", "dim"), Text(memory.id, "dim"), plain(memory.text))
        for word, beliefs in (("since", current), ("until", former))
        for time, memory in beliefs
    ]
    if rows:
        yield views.columns(*rows)
    lists = {
        "Also called": found.other_names,
        "Named with": [each.name for each in found.neighbours],
        "Might also mean": found.namesakes,
    }
    yield from (plain(f"{label}: {'; '.join(names)}") for label, names in lists.items() if names)

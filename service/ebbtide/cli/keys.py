"""Commands that manage API keys."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import typer
from rich.console import RenderableType

from ebbtide import Client
from ebbtide.cli.operating import PANEL
from ebbtide.cli.options import AsJson
from ebbtide.cli.output import local_time, plain, print_json, report, warn
from ebbtide.cli.views import columns
from ebbtide.client.admin_results import Access, Key

commands = typer.Typer()
_keys = typer.Typer(help="Create, list and revoke API keys.")
commands.add_typer(_keys, name="keys", rich_help_panel=PANEL)


@_keys.command()
def create(
    name: Annotated[str, typer.Argument(help="A label for people.")],
    access: Annotated[Access, typer.Option(help="Each includes those before it.")] = Access.WRITE,
    namespaces: Annotated[
        list[str] | None, typer.Option("--namespace", "-n", help="Where it is valid. Repeatable.")
    ] = None,
    all_namespaces: Annotated[
        bool, typer.Option("--all-namespaces", help="Make it valid in every namespace.")
    ] = False,
    rate: Annotated[float, typer.Option(help="The most calls a second; 0 for no limit.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Make a key, and print its secret."""
    with Client() as client:
        made = client.create_key(
            name, access, namespaces=namespaces or (), all_namespaces=all_namespaces, rate=rate
        )
    warn(f"Made {made.key.id}. Its secret cannot be shown again.")
    if as_json:
        print_json(made)
    else:
        # Never wrapped, so that it can be copied.
        print(made.secret)


@_keys.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List keys, without their secrets."""
    with Client() as client:
        report(list(client.list_keys()), as_json, _view)


@_keys.command()
def revoke(
    id: Annotated[str, typer.Argument(help="The key's id.")], as_json: AsJson = False
) -> None:
    """End a key."""
    with Client() as client:
        report(client.revoke_key(id), as_json, lambda key: _view([key]))


def _view(keys: Sequence[Key]) -> Iterator[RenderableType]:
    rows = [
        [
            plain(key.id, "dim"),
            plain(f"revoked {local_time(key.revoked_at)}" if key.revoked_at else key.access),
            plain(_description(key)),
        ]
        for key in keys
    ]
    yield columns(*rows) if rows else "No keys have been made."


def _description(key: Key) -> str:
    rate = f", {key.rate:g} calls a second" if key.rate else ""
    return f"{key.name}, for {', '.join(key.namespaces) or 'all namespaces'}{rate}"

"""The command that serves memory to a desktop agent."""

from typing import Annotated

import typer

from ebbtide.cli.browse import PANEL
from ebbtide.cli.options import Namespace

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def mcp(
    namespace: Namespace = "default",
    start: Annotated[bool, typer.Option(help="Start the local service if none runs.")] = True,
) -> None:
    """Serve one namespace as Model Context Protocol tools, on standard input and output."""
    # Imported here, as the SDK takes most of a second to load.
    from ebbtide.integrations.connection import Connection
    from ebbtide.integrations.mcp.server import build_server

    build_server(Connection(namespace, may_start=start)).run()

"""The command that writes the report."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ebbtide import Client
from ebbtide.cli.browse import PANEL
from ebbtide.cli.options import AsJson, Namespace
from ebbtide.cli.output import plain, report

commands = typer.Typer()


@commands.command("report", rich_help_panel=PANEL)
def write_report(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The file to write, or - for standard output.")
    ] = Path("ebbtide-report.html"),
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Write one HTML page on a namespace: what needs attention, what changed, and upkeep."""
    # Imported here, so that other commands do not load the template engine.
    from ebbtide.cli.reporting.page import render

    with Client(namespace) as client:
        page = render(client).encode()
    if str(output) == "-":
        sys.stdout.buffer.write(page)
        return
    # The page quotes memories.
    output.touch(mode=0o600)
    output.write_bytes(page)
    report({"path": str(output.resolve())}, as_json, lambda _: [plain(f"Wrote {output}")])

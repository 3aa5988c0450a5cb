"""The `import` command and its options."""

from pathlib import Path
from typing import Annotated

import typer

from ebbtide import Client
from ebbtide.cli.importing.cells import CellReader, DecimalMark
from ebbtide.cli.importing.formats import Format, is_export, read_rows
from ebbtide.cli.importing.job import ImportJob, Summary
from ebbtide.cli.importing.notes import NoteMaker, RequestIds
from ebbtide.cli.importing.source import open_source
from ebbtide.cli.importing.times import TimeReader, parse_zone
from ebbtide.cli.memories import PANEL
from ebbtide.cli.operating import load_export
from ebbtide.cli.options import AsJson, Namespace, parse_pairs
from ebbtide.cli.output import report, warn

commands = typer.Typer()


@commands.command("import", rich_help_panel=PANEL)
def import_file(
    file: Annotated[Path, typer.Argument(help="The file, or - for standard input.")],
    format: Annotated[
        Format | None,
        typer.Option(metavar="KIND", help="json, jsonl, csv or text, if its name misleads."),
    ] = None,
    text: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that holds the text.")
    ] = None,
    time: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="The column of the time. Repeat to join several."),
    ] = None,
    time_format: Annotated[
        str | None, typer.Option(metavar="FORMAT", help="As for strptime: '%d/%m/%Y %H:%M'.")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="For times with none. Default: local.")
    ] = None,
    undated: Annotated[
        bool, typer.Option("--undated", help="Do not ask about columns that look like times.")
    ] = False,
    decimal: Annotated[
        DecimalMark | None,
        typer.Option(metavar="MARK", help="comma or point, if a table's numbers are unclear."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=COLUMN", help="Fill a field, as in source=Host. Repeatable."),
    ] = None,
    defaults: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A field or metadata for every note."),
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column out. Repeatable.")
    ] = None,
    judge: Annotated[bool, typer.Option(help="Turn off for logs, which state no beliefs.")] = True,
    batch: Annotated[
        str, typer.Option(metavar="NAME", help="Rows are skipped only if seen in this batch.")
    ] = "",
    encoding: Annotated[str, typer.Option(help="The file's text encoding.")] = "utf-8",
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Store the notes in a JSON Lines, JSON, CSV or text file, or load an export.

    Columns named as the options of `remember` fill those fields, and the others become metadata.

    A bad row is reported and the rest are stored. Running it again stores nothing twice.
    """
    columns = {field: [name] for field, name in parse_pairs(column, "--column").items()}
    columns |= {"text": [text]} if text else {}
    columns |= {"observed_at": time} if time else {}
    maker = NoteMaker(
        columns,
        parse_pairs(defaults, "--set") | ({} if judge else {"judge": "false"}),
        ignore or (),
        TimeReader(time_format, parse_zone(timezone) if timezone else None),
        undated,
        CellReader(decimal),
    )
    with open_source(file, encoding) as source, Client(namespace) as client:
        if is_export(source):
            load_export(client, (piece for _, piece in source.pieces), as_json)
            return
        job = ImportJob(source, maker, RequestIds(source.name, batch))
        try:
            job.run(client, read_rows(source, format, columns.get("text", [None])[0]))
        except BaseException:
            if job.summary.stored or job.summary.already_imported:
                report(job.summary, as_json, Summary.view)
                warn("The import stopped early. Running it again skips what is stored.")
            raise
    report(job.summary, as_json, Summary.view)
    if job.summary.refused:
        raise typer.Exit(1)

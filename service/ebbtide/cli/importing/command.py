"""The `import` command and its options."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from ebbtide import Client
from ebbtide.cli.importing.cells import CellReader, DecimalMark
from ebbtide.cli.importing.files import Walk
from ebbtide.cli.importing.formats import Format
from ebbtide.cli.importing.importer import Importer
from ebbtide.cli.importing.notes import NoteMaker
from ebbtide.cli.importing.summary import Summary
from ebbtide.cli.importing.times import TimeReader, parse_zone
from ebbtide.cli.memories import PANEL
from ebbtide.cli.operating import load_export
from ebbtide.cli.options import AsJson, Namespace, Subject, parse_pairs
from ebbtide.cli.output import report, warn
from ebbtide.errors import InvalidArgumentError

commands = typer.Typer()


@commands.command("import", rich_help_panel=PANEL)
def import_file(
    file: Annotated[
        Path, typer.Argument(help="A file, a folder or a zip, or - for standard input.")
    ],
    subject: Subject = None,
    format: Annotated[
        Format | None,
        typer.Option(metavar="KIND", help="json, jsonl, csv, text or document, if need be."),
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
    name: Annotated[
        str | None, typer.Option(help="What to call the document, or the folder of documents.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="If it is not UTF-8 or UTF-16.")] = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Store notes, conversations and documents from files, or load a backup.

    It recognises JSON, CSV, text and Markdown, and what ChatGPT, Claude, mem0 and others export.

    Columns named as the options of `remember` fill those fields, and the others become metadata.

    A bad row is reported and the rest are stored. Running it again stores nothing twice.
    """
    columns = {field: [name] for field, name in parse_pairs(column, "--column").items()}
    columns |= {"text": [text]} if text else {}
    columns |= {"observed_at": time} if time else {}
    given = parse_pairs(defaults, "--set") | ({"subject": subject} if subject else {})
    maker = NoteMaker(
        columns,
        given | ({} if judge else {"judge": "false"}),
        ignore or (),
        TimeReader(time_format, parse_zone(timezone) if timezone else None),
        undated,
        CellReader(decimal),
    )
    summary = Summary()
    with Client(namespace) as client, closing(Walk().through(file)) as walk:
        importer = Importer(client, maker, summary, format, encoding, batch, name)
        try:
            if backup := importer.run(walk):
                load_export(client, (piece for _, piece in backup.pieces), as_json)
                return
        except BaseException:
            if summary.has_counts:
                report(summary, as_json, Summary.view)
                warn("The import stopped early. Running it again skips what is stored.")
            raise
    if importer.found_nothing:
        raise InvalidArgumentError(" ".join([f"{file} holds nothing to import.", *summary.skips()]))
    report(summary, as_json, Summary.view)
    if summary.refused:
        raise typer.Exit(1)

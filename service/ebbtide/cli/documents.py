"""The command that stores a document."""

import codecs
import sys
from pathlib import Path
from typing import Annotated

import typer

from ebbtide import Client, DocumentResult, limits
from ebbtide.cli import options
from ebbtide.cli.memories import PANEL
from ebbtide.cli.options import AsJson, Namespace, parse_metadata
from ebbtide.cli.output import counted, plain, report
from ebbtide.errors import InvalidArgumentError

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def remember_document(
    file: Annotated[Path, typer.Argument(help="Markdown or plain text, or - for standard input.")],
    name: Annotated[str | None, typer.Option(help="By default, the path as you give it.")] = None,
    subject: options.Subject = None,
    metadata: Annotated[
        list[str] | None,
        typer.Option("--metadata", "-m", metavar="NAME=VALUE", help="Your own field. Repeatable."),
    ] = None,
    observed_at: Annotated[
        str | None, typer.Option(metavar="TIME", help="When this version was written.")
    ] = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Store a document, or a new version of it. An empty file removes it."""
    if name is None and str(file) == "-":
        raise InvalidArgumentError("A document from standard input needs --name.")
    name = file.as_posix() if name is None else name
    text = _text_of(file)
    with Client(namespace) as client:
        result = client.remember_document(
            text,
            name=name,
            subject=subject,
            metadata=parse_metadata(metadata) or None,
            observed_at=observed_at,
        )
    report(result, as_json, lambda _: [plain(f"{name}: {_summary(result)}")])


def _text_of(file: Path) -> str:
    # UTF-16 may take twice the bytes of UTF-8.
    most = 2 * limits.DOCUMENT_BYTES + len(codecs.BOM_UTF16)
    if str(file) == "-":
        content = sys.stdin.buffer.read(most + 1)
    else:
        with file.open("rb") as stream:
            content = stream.read(most + 1)
    if len(content) > most:
        raise InvalidArgumentError(f"{file} is over the limit of 1 MiB. Split it into parts.")
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if is_utf16 else "utf-8")
    except UnicodeDecodeError:
        raise InvalidArgumentError(
            f"{file} is not text in UTF-8. Save it as Markdown or plain text, in that encoding."
        ) from None


def _summary(result: DocumentResult) -> str:
    masked = f" Masked {counted(result.masked, 'secret')}." if result.masked else ""
    return (
        f"{counted(result.added, 'piece')} added, {result.changed:,} changed, "
        f"{result.removed:,} removed and {result.unchanged:,} unchanged.{masked}"
    )

"""Commands that erase, move and inspect what is stored."""

import asyncio
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated

import typer
from rich.console import RenderableType

from ebbtide import Client
from ebbtide.cli import options
from ebbtide.cli.options import AsJson, Namespace
from ebbtide.cli.output import counted, local_time, plain, progress_bar, report, warn
from ebbtide.cli.serve import load_settings, refuse_windows
from ebbtide.cli.views import columns
from ebbtide.client.admin_results import (
    CheckReport,
    Erased,
    Imported,
    LanguageModelStatus,
    SizeLimit,
    Status,
)
from ebbtide.errors import InvalidArgumentError, UnavailableError

commands = typer.Typer()
PANEL = "Operate"

OneOrAll = Annotated[
    str | None,
    typer.Option("--namespace", "-n", envvar="EBBTIDE_NAMESPACE", help="Only this tenant."),
]


@commands.command(rich_help_panel=PANEL)
def erase(
    id: Annotated[str | None, typer.Argument(help="A memory's id, or an observation's.")] = None,
    subject: options.Subject = None,
    where: options.Where = None,
    everything: Annotated[bool, typer.Option("--all", help="The whole namespace.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Delete for good: one memory, a subject, what matches, or a whole namespace."""
    if everything == (id is not None or subject is not None or bool(where)):
        raise InvalidArgumentError("Give an id, --subject or --where; or else --all.")
    if everything and not (yes or dry_run or sys.stdin.isatty()):
        raise InvalidArgumentError("Add --yes to erase a whole namespace from a script.")
    tests = options.parse_where(where)
    with Client(namespace) as client:

        def send(*, validate_only: bool) -> Erased:
            if everything:
                return client.erase_namespace(validate_only=validate_only)
            return client.erase(id, subject=subject, where=tests, validate_only=validate_only)

        if id is None and not (yes or dry_run) and sys.stdin.isatty():
            question = f"Erase {_amount(send(validate_only=True))} from {namespace!r} for good?"
            typer.confirm(plain(question).plain, abort=True, err=True)
        erased = send(validate_only=dry_run)
    verb = "Would erase" if dry_run else "Erased"
    report(erased, as_json, lambda _: [f"{verb} {_amount(erased)}."])


@commands.command(rich_help_panel=PANEL)
def export(
    file: Annotated[Path | None, typer.Argument(help="By default, standard output.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The same as FILE.")] = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Write a whole namespace as JSON Lines, which `ebbtide import` loads."""
    if file and output:
        raise InvalidArgumentError("Name the file once.")
    path = file or output
    with Client(namespace) as client:
        if not client.status().namespaces:
            warn(f"The namespace {namespace!r} holds no memories.")
        if path is None or str(path) == "-":
            sys.stdout.buffer.writelines(line.encode() for line in client.export())
            sys.stdout.buffer.flush()
            return
        _write_whole(path, (line.encode() for line in client.export()))
    summary = {"file": str(path), "bytes": path.stat().st_size}
    report(summary, as_json, lambda _: [plain(f"Exported {namespace!r} to {path}.")])


def load_export(client: Client, text: Iterable[str], as_json: bool) -> None:
    with progress_bar("Importing") as update:
        imported = client.import_export(
            text,
            on_progress=lambda so_far: update(
                total=so_far.memories, completed=so_far.stored + so_far.skipped
            ),
        )
    report(imported, as_json, _imported_view)


@commands.command(rich_help_panel=PANEL)
def check(namespace: OneOrAll = None, as_json: AsJson = False) -> None:
    """Verify the graph's invariants. Exits with 1 if one is broken."""
    with Client(namespace or "") as client:
        found = client.check(all_namespaces=namespace is None)
    report(found, as_json, _check_view)
    if found.violations:
        raise typer.Exit(1)


@commands.command(rich_help_panel=PANEL)
def status(namespace: OneOrAll = None, as_json: AsJson = False) -> None:
    """Show whether the service and its store are up, and what each namespace holds."""
    with Client(namespace or "") as client:
        found = client.status(all_namespaces=namespace is None)
        report(found, as_json, lambda _: _status_view(found, client.address))
    if found.outage:
        raise UnavailableError(found.outage)


@commands.command(rich_help_panel=PANEL)
def size_limit(
    characters: Annotated[int, typer.Argument(help="The most that it may hold; 0 for no limit.")],
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Limit the size of a namespace, and show how much it holds."""
    with Client(namespace) as client:
        report(client.set_size_limit(characters), as_json, _size_view)


@commands.command(rich_help_panel=PANEL)
def reembed(
    embedder: Annotated[
        str | None, typer.Option(metavar="MODEL", help="The new model, or EBBTIDE_EMBEDDER.")
    ] = None,
    home: options.Home = None,
    as_json: AsJson = False,
) -> None:
    """Move the whole store to another embedder. Stop the service first; run it again to resume."""
    refuse_windows()
    # Imported here, as it brings in the models and the driver.
    from ebbtide.api.reembed import reembed_store

    settings = load_settings(embedder=embedder, home=home)
    with progress_bar("Embedding") as update:
        work = reembed_store(settings, lambda done, total: update(completed=done, total=total))
        memories = asyncio.run(work)
    outcome = (
        f"Embedded {counted(memories, 'memory', 'memories')}. "
        f"Start the service with EBBTIDE_EMBEDDER={settings.embedder}"
    )
    report(
        {"embedder": settings.embedder, "memories": memories}, as_json, lambda _: [plain(outcome)]
    )


def _write_whole(path: Path, lines: Iterable[bytes]) -> None:
    """An export that fails leaves an earlier file of the same name as it was."""
    if path.exists() and not path.is_file():
        with path.open("wb") as device:
            device.writelines(lines)
        return
    target = path.resolve()
    with NamedTemporaryFile(dir=target.parent, prefix=f".{target.name}.", delete=False) as draft:
        try:
            draft.writelines(lines)
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).replace(target)
        finally:
            Path(draft.name).unlink(missing_ok=True)


def _amount(erased: Erased) -> str:
    memories = counted(erased.memories, "memory", "memories")
    return f"{memories} and {counted(erased.observations, 'observation')}"


def _imported_view(imported: Imported) -> Iterator[RenderableType]:
    skipped = f"; {imported.skipped:,} had been already" if imported.skipped else ""
    yield f"Imported {counted(imported.stored, 'memory', 'memories')}{skipped}."
    if imported.new_ids:
        yield "They have new ids, as another namespace of this store uses those in the file."


def _check_view(found: CheckReport) -> Iterator[RenderableType]:
    if not found.violations:
        yield f"All {len(found.invariants)} invariants hold."
    for each in found.violations:
        yield plain(f"{each.invariant} is broken in {each.namespace!r}", "red")
        yield f"  {each.description}"
        yield plain(f"  {counted(each.count, 'record')}, such as {', '.join(each.ids[:3])}")


def _in_words(found: LanguageModelStatus) -> str:
    rest = f" It rests until {local_time(found.resting_until)}." if found.resting_until else ""
    return (
        f"{found.model}: {found.requests_today:,} of {found.daily_requests:,} requests today, "
        f"{counted(found.waiting, 'pair')} waiting. {found.summary}{rest}"
    )


def _size_view(found: SizeLimit) -> Iterator[RenderableType]:
    limit = f"a limit of {found.max_size:,}" if found.max_size else "no limit"
    yield f"It holds {found.size:,} characters, and has {limit}."


def _status_view(found: Status, address: str) -> Iterator[RenderableType]:
    model = found.language_model
    optional = [("Language model", plain(_in_words(model)))] if model else []
    yield columns(
        ["Service", plain(f"{found.version} at {address}, since {local_time(found.started_at)}")],
        ["Store", plain(found.outage or f"up, format {found.store_format}")],
        ["Embedder", plain(found.embedder)],
        ["Upkeep", "on" if found.upkeep else "off"],
        *optional,
    )
    rows = []
    for each in found.namespaces:
        facts = [f"{count:,} {state}" for state, count in each.memories.items()]
        facts.append(counted(each.observations, "observation"))
        facts += [f"{each.size:,} of {each.max_size:,} characters"] if each.max_size else []
        facts += [f"still {each.unfinished}"] if each.unfinished else []
        rows.append([plain(each.name, "bold"), plain(", ".join(facts))])
    if rows:
        yield " "
        yield columns(*rows)

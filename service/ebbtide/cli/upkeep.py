"""Commands that show and steer upkeep."""

from itertools import islice
from typing import Annotated

import typer

from ebbtide import Client
from ebbtide.cli import upkeep_views as views
from ebbtide.cli.options import AsJson, Namespace
from ebbtide.cli.output import progress_bar, report

commands = typer.Typer()
PANEL = "Upkeep"

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change; store nothing.")]
Number = float | None


@commands.command(rich_help_panel=PANEL)
def assess(namespace: Namespace = "default", as_json: AsJson = False) -> None:
    """Report on health: what upkeep sees, what it will do and why, and what it has done."""
    with Client(namespace) as client:
        report(client.assess(), as_json, views.assessment)


@commands.command(rich_help_panel=PANEL)
def maintain(
    dry_run: DryRun = False, namespace: Namespace = "default", as_json: AsJson = False
) -> None:
    """Do all the upkeep that is due now, and wait for it."""
    with Client(namespace) as client:
        report(client.maintain(dry_run=dry_run), as_json, views.report)


@commands.command(rich_help_panel=PANEL)
def dream(
    dry_run: DryRun = False, namespace: Namespace = "default", as_json: AsJson = False
) -> None:
    """Go through a full cycle of consolidation now."""
    with Client(namespace) as client, progress_bar("Dreaming") as update:
        done = client.dream(
            dry_run=dry_run,
            on_progress=lambda progress: update(
                description=f"{progress.phase}: {progress.examined:,} read",
                completed=progress.phase_number - 1,
                total=progress.phase_count,
            ),
        )
    report(done, as_json, views.report)


@commands.command(rich_help_panel=PANEL)
def runs(
    limit: Annotated[int, typer.Option(min=1, help="How many to show.")] = 20,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """List upkeep's runs, newest first."""
    with Client(namespace) as client:
        report(list(islice(client.runs(), limit)), as_json, views.runs)


@commands.command(rich_help_panel=PANEL)
def undo(
    run_id: Annotated[str, typer.Argument(metavar="RUN", help="A run's id, from `ebbtide runs`.")],
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Reverse a run of upkeep, but for what has changed since."""
    with Client(namespace) as client:
        report(client.undo(run_id), as_json, views.undone)


@commands.command(rich_help_panel=PANEL)
def policy(
    paused: Annotated[
        bool | None, typer.Option("--pause/--resume", help="Stop or start the loop here.")
    ] = None,
    self_tuning: Annotated[
        bool | None, typer.Option(help="Let noise, regret and reviews move the thresholds.")
    ] = None,
    max_active: Annotated[
        int | None, typer.Option(help="The most active memories to keep; 0 for no cap.")
    ] = None,
    prune_threshold: Annotated[Number, typer.Option(help="Archive at this retention.")] = None,
    suppress_threshold: Annotated[Number, typer.Option(help="Hide at this retention.")] = None,
    compress_threshold: Annotated[Number, typer.Option(help="Fold at this retention.")] = None,
    compress_after_days: Annotated[Number, typer.Option(help="Fold only past this age.")] = None,
    retire_threshold: Annotated[
        Number, typer.Option(help="Retire what is contradicted below this retention.")
    ] = None,
    retire_contradiction: Annotated[
        Number, typer.Option(help="How contradicted it must be.")
    ] = None,
    edge_threshold: Annotated[Number, typer.Option(help="Delete weaker associations.")] = None,
    reconsolidate_days: Annotated[Number, typer.Option(help="Days between boosts.")] = None,
    judge_retires: Annotated[
        bool | None, typer.Option(help="Let the judge retire beliefs, and not only dispute them.")
    ] = None,
    retire_bar: Annotated[Number, typer.Option(help="Dispute under this confidence.")] = None,
    merge_bar: Annotated[Number, typer.Option(help="Never merge under this confidence.")] = None,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Show how a namespace forgets, or change it."""
    changes = {
        name: value
        for name, value in locals().items()
        if value is not None and name not in ("namespace", "as_json")
    }
    with Client(namespace) as client:
        report(
            client.update_policy(**changes) if changes else client.policy(), as_json, views.policy
        )

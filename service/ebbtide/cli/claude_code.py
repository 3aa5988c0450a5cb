"""The commands that give Claude Code memory through its hooks."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ebbtide.cli.browse import PANEL
from ebbtide.cli.options import Namespace
from ebbtide.cli.output import plain, print_json, show
from ebbtide.integrations.hook import events, settings_file

commands = typer.Typer()
hooks = typer.Typer(help="Give Claude Code a brief at each start, and store its sessions.")
commands.add_typer(hooks, name="claude-code", rich_help_panel=PANEL)

SettingsFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A settings file, if not the user's own.")
]
Start = Annotated[bool, typer.Option(help="Start the local service if none runs.")]


@hooks.command()
def install(
    namespace: Namespace = "default", start: Start = True, settings: SettingsFile = None
) -> None:
    """Add the hook to Claude Code's settings, and keep all else in them."""
    path = settings or settings_file.of_the_user()
    options = [f"--namespace={namespace}", *([] if start else ["--no-start"])]
    done = "is now" if settings_file.install(path, options) else "was already"
    show(
        plain(f"The hook {done} in {path}."),
        plain(f"Sessions start with a brief of the namespace {namespace}, and are stored in it."),
    )


@hooks.command()
def uninstall(settings: SettingsFile = None) -> None:
    """Take the hook out of Claude Code's settings. The memories stay."""
    path = settings or settings_file.of_the_user()
    done = "is no longer" if settings_file.uninstall(path) else "was not"
    show(plain(f"The hook {done} in {path}."))


@hooks.command()
def hook(namespace: Namespace = "default", start: Start = True) -> None:
    """Answer one event, given as JSON on standard input. Claude Code runs this."""
    # Claude Code would take any plain output before a compaction as advice on how to do it.
    if output := events.answer(sys.stdin.buffer.read(), namespace, may_start=start):
        print_json(output)

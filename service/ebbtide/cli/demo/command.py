"""Starts a throwaway service, plays the story to it, and removes it."""

import signal
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from ebbtide import Client
from ebbtide.cli.demo.story import play
from ebbtide.cli.output import show
from ebbtide.cli.serve import PANEL, load_settings, refuse_windows

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def demo() -> None:
    """Watch a chat, and months of an agent's notes, get merged, corrected and compressed."""
    refuse_windows()
    show("Starting a throwaway Ebbtide, with a Neo4j of its own…")
    # Imported here, as they bring in the models and the driver.
    from ebbtide.api.embedded import running_service
    from ebbtide.settings import Neo4jSettings, Settings

    own = load_settings()
    with ExitStack() as stack:
        # However it is ended, it cleans up as it does after Ctrl-C.
        for number in (signal.SIGTERM, signal.SIGHUP):
            stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        # Built without the environment, which may name the user's own Neo4j, key or ports.
        settings = Settings.model_construct(
            home=Path(stack.enter_context(TemporaryDirectory(prefix="ebbtide-demo-"))),
            cache=own.cache,
            maven_mirror=own.maven_mirror,
            address="127.0.0.1:0",
            neo4j=Neo4jSettings.model_construct(),
        )
        service = stack.enter_context(running_service(settings))
        with Client("demo", address=service.address, api_key=service.api_key, tls=False) as memory:
            play(memory)
    show("", "The demo's data is gone. For a memory of your own, run `ebbtide serve`.")

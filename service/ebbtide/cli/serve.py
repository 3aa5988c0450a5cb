"""The command that runs the service."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ebbtide.cli.options import Home
from ebbtide.errors import FailedPreconditionError, InvalidArgumentError

if TYPE_CHECKING:
    from ebbtide.settings import Settings

commands = typer.Typer()
PANEL = "Start"


def refuse_windows() -> None:
    """The service needs POSIX signals and file owners. Call this before importing it."""
    if sys.platform == "win32":
        raise FailedPreconditionError(
            "The service does not run on Windows. Run it in WSL or a container, and set "
            "EBBTIDE_ADDRESS and EBBTIDE_API_KEY here."
        )


def load_settings(**options: Any) -> "Settings":
    """The environment's settings, under the options that were given."""
    from pydantic import ValidationError

    from ebbtide.settings import Settings

    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        name = "_".join(map(str, problem["loc"])).upper()
        raise InvalidArgumentError(f"EBBTIDE_{name}: {problem['msg']}") from None


@commands.command(rich_help_panel=PANEL)
def serve(
    address: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Where to listen, or EBBTIDE_ADDRESS.")
    ] = None,
    home: Home = None,
    upkeep: Annotated[bool | None, typer.Option(help="Run the self-assessment loop.")] = None,
) -> None:
    """Run the service until Ctrl-C, with a private Neo4j unless NEO4J_URI names one."""
    refuse_windows()
    # Imported here, as it brings in the models and the driver.
    from ebbtide.api.serve import serve as run

    settings = load_settings(address=address, home=home, upkeep=upkeep)

    def announce(listening: str) -> None:
        print(f"Ebbtide is ready at {listening}, with its data in {settings.home}", flush=True)

    run(settings, announce)

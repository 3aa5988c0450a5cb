"""The command that runs the service."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ebbtide.errors import InvalidArgumentError

if TYPE_CHECKING:
    from ebbtide.settings import Settings

commands = typer.Typer()
PANEL = "Start"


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
    home: Annotated[Path | None, typer.Option(help="Where data is kept, or EBBTIDE_HOME.")] = None,
    upkeep: Annotated[bool | None, typer.Option(help="Run the self-assessment loop.")] = None,
) -> None:
    """Run the service until Ctrl-C, with a private Neo4j unless NEO4J_URI names one."""
    # Imported here, as it brings in the models and the driver.
    from ebbtide.api.serve import serve as run

    settings = load_settings(address=address, home=home, upkeep=upkeep)

    def announce(listening: str) -> None:
        print(f"Ebbtide is ready at {listening}, with its data in {settings.home}", flush=True)

    run(settings, announce)

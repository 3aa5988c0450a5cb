"""The `ebbtide` command. Each group of commands is a module with a Typer named `commands`."""

import io
import sys
from collections.abc import Sequence

import typer

from ebbtide import errors
from ebbtide.cli import (
    browse,
    claude_code,
    conversations,
    corrections,
    documents,
    entities,
    keys,
    mcp,
    memories,
    operating,
    review,
    serve,
    upkeep,
)
from ebbtide.cli.demo import command as demo
from ebbtide.cli.importing import command as importing
from ebbtide.cli.output import warn
from ebbtide.cli.reporting import command as reporting

_GROUPS = (
    demo,
    serve,
    memories,
    entities,
    documents,
    conversations,
    importing,
    corrections,
    review,
    upkeep,
    operating,
    keys,
    browse,
    reporting,
    mcp,
    claude_code,
)

_EXIT_CODES: dict[type[errors.EbbtideError], int] = {
    errors.InvalidArgumentError: 2,
    errors.NotFoundError: 3,
    errors.UnavailableError: 4,
    errors.DeadlineExceededError: 4,
    errors.UnauthenticatedError: 5,
    errors.PermissionDeniedError: 5,
}

app = typer.Typer(
    help="Long-term memory for AI agents that looks after itself.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _group in _GROUPS:
    app.add_typer(_group.commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("ebbtide", version("ebbtide"))
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit code."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(app(arguments or ["--help"], prog_name="ebbtide", standalone_mode=False) or 0)
    except errors.EbbtideError as error:
        message = str(error)
        code = next((code for kind, code in _EXIT_CODES.items() if isinstance(error, kind)), 1)
    except typer.TyperException as error:
        message, code = error.format_message(), error.exit_code
    except typer.Abort:
        message, code = "Stopped.", 1
    except SystemExit as exit:
        # Typer ends with 1 when the reader of a pipe has gone; a shell expects SIGPIPE's code.
        if isinstance(exit.__context__, BrokenPipeError):
            return 141
        raise
    except OSError as error:
        message, code = f"{error.filename}: {error.strerror}" if error.filename else str(error), 1
    warn(f"ebbtide: {message}")
    return code

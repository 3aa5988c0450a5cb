"""Printing. Results go to standard output, and everything else to standard error."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from datetime import datetime
from functools import partial
from typing import TypeVar

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

T = TypeVar("T")

# Control characters but for the tab, and those that reorder or break a line.
_UNSAFE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_UNWRAPPED = 1_000_000


def plain(text: str, style: str = "") -> Text:
    """Users' text on one line, with nothing in it that a terminal would act on."""
    return Text(_UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text), style)


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def show(*renderables: RenderableType) -> None:
    show_all(renderables)


def show_all(renderables: Iterable[RenderableType]) -> None:
    """Prints each on a line of its own. A pipe gets lines unwrapped and unpadded, for grep."""
    out = console()
    if not sys.stdout.isatty():
        out.width = _UNWRAPPED
    for renderable in renderables:
        with out.capture() as captured:
            out.print(renderable)
        print(*(line.rstrip() for line in captured.get().splitlines()), sep="\n", flush=True)


def warn(message: str) -> None:
    print(plain(message).plain, file=sys.stderr)


def _jsonable(value: object) -> object:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, datetime):
        return value.isoformat()
    raise TypeError(f"{type(value).__name__} has no JSON form")


def print_json(value: object) -> None:
    print(json.dumps(value, default=_jsonable))


def print_json_array(items: Iterable[object]) -> None:
    """Prints as it goes. If `items` fails the array stays open, so that no reader is fooled."""
    opening = "["
    for item in items:
        print(opening, json.dumps(item, default=_jsonable))
        opening = ","
    print("[]" if opening == "[" else "]")


def report(result: T, as_json: bool, view: Callable[[T], Iterable[RenderableType]]) -> None:
    if as_json:
        print_json(result)
    else:
        show_all(view(result))


@contextmanager
def progress_bar(description: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Gives the function that updates the bar, which is shown only on a terminal."""
    errors = console(stderr=True)
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=errors,
        transient=True,
        redirect_stdout=False,
        disable=not errors.is_terminal,
    ) as bar:
        yield partial(bar.update, bar.add_task(description, total=total))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"

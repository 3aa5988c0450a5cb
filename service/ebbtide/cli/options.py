"""Options that several commands share, and how their values are read."""

import json
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from ebbtide.client.encoding import LARGEST_EXACT_INT
from ebbtide.client.results import State
from ebbtide.errors import InvalidArgumentError

Namespace = Annotated[
    str, typer.Option("--namespace", "-n", envvar="EBBTIDE_NAMESPACE", help="The tenant.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Home = Annotated[Path | None, typer.Option(help="Where data is kept, or EBBTIDE_HOME.")]
MemoryId = Annotated[str, typer.Argument(metavar="ID", help="A memory's id.")]
Reason = Annotated[str, typer.Option(help="Why; kept in the history.")]
Subject = Annotated[str | None, typer.Option(help="Whom or what it is about.")]
States = Annotated[list[State] | None, typer.Option("--state", help="Only this state. Repeatable.")]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="TEST", help="team=ops, 'n>=3' or 'tag=[\"a\",\"b\"]'. Repeatable."),
]
Importance = Annotated[float | None, typer.Option(help="How much it matters, from 0 to 1.")]
Strategic = Annotated[float | None, typer.Option(help="Long-term value, from 0 to 1.")]
Contradiction = Annotated[float | None, typer.Option(help="How doubtful it is, from 0 to 1.")]
ExpiresAt = Annotated[str | None, typer.Option(metavar="TIME", help="When the belief ends.")]
RequestId = Annotated[str | None, typer.Option(help="A repeat with the same id changes nothing.")]

_TEST = re.compile(r"(.+?)(>=|<=|==?|>|<)(.*)", re.DOTALL)
_OPERATORS = {"=": "eq", "==": "eq", ">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}
_ALWAYS_TEXT = ("source", "thread", "observed_at")


def scalar(text: str) -> str | float | bool:
    """A number or boolean only if it would be written back the same: 007 and 1.10 stay text."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for kind in (int, float):
        try:
            number = kind(text)
        except ValueError:
            continue
        if abs(number) <= LARGEST_EXACT_INT and not math.isnan(number) and str(number) == text:
            return number
    return text


def _value(text: str, *, always_text: bool = False) -> Any:
    if text.startswith(("[", "{", '"')):
        try:
            return json.loads(text)
        except ValueError:
            raise InvalidArgumentError(f"{text} starts like JSON, but is not.") from None
    return text if always_text else scalar(text)


def parse_pairs(pairs: Iterable[str] | None, option: str) -> dict[str, str]:
    found = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not (name and equals) or name in found:
            raise InvalidArgumentError(f"{option} takes NAME=VALUE, once for each name: {pair}")
        found[name] = value
    return found


def parse_metadata(pairs: Iterable[str] | None) -> dict[str, Any]:
    return {name: _value(text) for name, text in parse_pairs(pairs, "--metadata").items()}


def parse_where(tests: Iterable[str] | None) -> dict[str, dict[str, Any]]:
    where: dict[str, dict[str, Any]] = {}
    for test in tests or ():
        parts = _TEST.fullmatch(test)
        if not parts or parts[1].endswith("!"):
            raise InvalidArgumentError(f"--where takes a name, one of = > >= < <=, a value: {test}")
        field, operator, text = parts[1].strip(), _OPERATORS[parts[2]], parts[3].strip()
        value = _value(text, always_text=field in _ALWAYS_TEXT)
        if operator == "eq" and isinstance(value, list):
            operator = "in"
        elif operator != "eq" and re.fullmatch(r"-?\d+\.\d+", text):
            value = float(text)
        if operator in where.setdefault(field, {}):
            raise InvalidArgumentError(
                f'--where tests {field} twice. For either of two values, give {field}=["a","b"].'
            )
        where[field][operator] = value
    return where

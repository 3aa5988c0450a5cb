"""The export format: a header, one record on each line, and a line that counts the records.

Each memory is followed by its observations, events and outgoing edges.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any

from pydantic import ValidationError

from ebbtide import limits
from ebbtide.admin.transfer.schema import RECORDS, Record
from ebbtide.errors import InvalidArgumentError
from ebbtide_graph.records import MEMORY_PARTS, Edge, Event, Memory, Observation
from ebbtide_graph.rows import from_row, to_json

VERSION = 2
HEADER_KEY = "ebbtide_export"

_NAMES = {kind: name for name, (kind, _) in RECORDS.items()}
# Some readers take these for the end of a line.
_LINE_BREAKS = {each: f"\\u{each:04x}" for each in (0x85, 0x2028, 0x2029)}


@dataclass(slots=True)
class Bundle:
    """A memory and all that is stored with it."""

    memory: Memory
    observations: list[Observation] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)

    def records(self) -> list[Record]:
        return [self.memory, *self.observations, *self.events, *self.edges]


def header_line(namespace: str, exported_at: str) -> str:
    return _line({HEADER_KEY: VERSION, "namespace": namespace, "exported_at": exported_at})


def record_line(record: Record) -> str:
    name = _NAMES[type(record)]
    _, schema = RECORDS[name]
    values = json.loads(to_json(record))
    for part in MEMORY_PARTS if isinstance(record, Memory) else ():
        values |= values.pop(part)
    return _line({"record": name, **schema.exported(values)})


def closing_line(records: int) -> str:
    return _line({"record": "end", "records": records})


def read_values(file: IO[bytes]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record's line number and values. Raises unless the file is one whole export."""
    lines = _objects(file)
    version = next(lines, (0, {}))[1].get(HEADER_KEY)
    if type(version) is not int:
        raise refusal(1, "This is not the first line of an export.")
    if version > VERSION:
        raise refusal(
            1, f"The export has format {version}, and this release reads up to {VERSION}."
        )
    for seen, (number, values) in enumerate(lines):
        if values.get("record") == "end":
            if values.get("records") != seen:
                raise refusal(number, f"It counts other than the {seen} records before it.")
            if more := next(lines, None):
                raise refusal(more[0], "The export had already ended.")
            return
        yield number, values
    raise InvalidArgumentError(
        "The export has no closing line, so it was cut short. Nothing was imported.",
        reason="BAD_EXPORT",
    )


def as_record(number: int, values: dict[str, Any], namespace: str) -> Record:
    """Its fingerprint and payload hash are left empty."""
    if (name := str(values.get("record"))) not in RECORDS:
        raise refusal(number, "This is not a record of an export.")
    kind, schema = RECORDS[name]
    try:
        stored = schema.stored(values) | dict.fromkeys(schema.left_out, "")
        for owner in (stored, stored.get("run")):
            if isinstance(owner, dict):
                owner["namespace"] = namespace
        return from_row(kind, stored)
    except ValidationError as error:
        problem = error.errors()[0]
        path = (str(x) for x in problem["loc"] if x not in MEMORY_PARTS or kind is not Memory)
        raise refusal(number, f"{'.'.join(path)}: {problem['msg']}.") from None
    except (ValueError, RecursionError):
        raise refusal(number, "This record is damaged.") from None


def refusal(number: int, problem: str) -> InvalidArgumentError:
    return InvalidArgumentError(
        f"line {number}: {problem} Nothing was imported.", reason="BAD_EXPORT"
    )


def _line(values: dict[str, object]) -> str:
    text = json.dumps(values, ensure_ascii=False, separators=(",", ":"))
    return (text if text.isascii() else text.translate(_LINE_BREAKS)) + "\n"


def _objects(file: IO[bytes]) -> Iterator[tuple[int, dict[str, Any]]]:
    file.seek(0)
    for number, line in enumerate(iter(lambda: file.readline(limits.MESSAGE_BYTES), b""), start=1):
        if line.isspace():
            continue
        try:
            values = json.loads(line)
            json.dumps(values, ensure_ascii=False).encode()
        except UnicodeError:
            raise refusal(number, "This line holds text that is not valid Unicode.") from None
        except (ValueError, RecursionError):
            values = None
        if not isinstance(values, dict):
            raise refusal(number, "This is not a JSON object, so the file is damaged or cut short.")
        yield number, values

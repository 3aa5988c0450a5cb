"""How a row becomes a note."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ebbtide.cli.importing.cells import CellReader
from ebbtide.cli.importing.csv_rows import normal
from ebbtide.cli.importing.json_rows import parse_json
from ebbtide.cli.importing.source import NOT_UTF8, UNDECODABLE, CannotContinueError, Row
from ebbtide.cli.importing.times import TimeReader, UnclearTimeError
from ebbtide.cli.options import scalar
from ebbtide.client.encoding import NOTE_FIELDS
from ebbtide.errors import InvalidArgumentError

FIELDS = (*NOTE_FIELDS, "request_id")
_FIELDS_BY_COLUMN = {normal(name): name for name in FIELDS}
# In a file made for something else these words mean something else, and taking them for fields
# would retire, separate or drop notes.
_ONLY_IF_ASKED = ("key", "supersedes", "request_id", "subject", "judge")
_TIME_COLUMNS = (
    "time",
    "timestamp",
    "date",
    "datetime",
    "createdat",
    "created",
    "ts",
    "@timestamp",
)
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass
class NoteMaker:
    # For a field, the columns whose values, joined by spaces, make it.
    columns: Mapping[str, Sequence[str]]
    # For a field or a metadata key, its value in the rows that have none.
    defaults: Mapping[str, str]
    ignored: Sequence[str]
    times: TimeReader
    undated: bool
    cells: CellReader
    metadata_columns: dict[str, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in self.columns.keys() - FIELDS:
            raise InvalidArgumentError(f"A note has no field {name!r}. Use {', '.join(FIELDS)}.")

    def make(self, row: Row) -> dict[str, Any]:
        """Raises ValueError for a bad row, and CannotContinueError for a misread file."""
        if any(isinstance(cell, str) and UNDECODABLE.search(cell) for cell in row.cells.values()):
            raise ValueError(NOT_UTF8)
        cells = dict(row.cells)
        values = self._take_fields(row, cells)
        if "observed_at" not in values and not self.undated:
            self._refuse_to_drop_a_time(row.line, cells)
        others = {
            name: value if row.typed else self.cells.read(name, value, row.delimiter)
            for name, value in cells.items()
            if (row.typed or value) and normal(name) not in map(normal, self.ignored)
        }
        self.metadata_columns.update(dict.fromkeys(list(others)[: 64 - len(self.metadata_columns)]))
        given = {name: value for name, value in values.items() if value not in (None, "")}
        fallback = {name: text for name, text in self.defaults.items() if name in FIELDS}
        note = {name: self._read(row, name, value) for name, value in (fallback | given).items()}
        if "text" not in note:
            raise ValueError(f"It has no text. Its columns are {', '.join(row.cells):.200}.")
        for name in others.keys() & note.get("metadata", {}).keys():
            raise ValueError(f"{name!r} is both a column and a key of its metadata.")
        labels = {name: scalar(text) for name, text in self.defaults.items() if name not in FIELDS}
        if metadata := labels | others | note.pop("metadata", {}):
            note["metadata"] = metadata
        return note

    def _take_fields(self, row: Row, cells: dict[str, Any]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        by_normal = {normal(name): name for name in row.cells}
        for name, wanted in self.columns.items():
            found = [each if each in row.cells else by_normal.get(normal(each)) for each in wanted]
            parts = [row.cells[column] for column in found if column is not None]
            if None in found and not row.typed:
                missing = wanted[found.index(None)]
                raise CannotContinueError(
                    row.line, f"No column is named {missing!r}, only {', '.join(row.cells):.300}."
                )
            if name == "observed_at" and (None in found or None in parts or "" in parts):
                raise ValueError(f"It has no time in {' and '.join(wanted)}.")
            values[name] = parts[0] if len(parts) == 1 else " ".join(map(str, parts))
            for column in found:
                cells.pop(column or "", None)
        foreign = "text" in self.columns
        for column in list(cells):
            name = _FIELDS_BY_COLUMN.get(normal(column), "")
            unasked = foreign and name in _ONLY_IF_ASKED
            ignored = normal(column) in map(normal, self.ignored)
            if name and name not in values and not (unasked or ignored):
                values[name] = cells.pop(column)
        return values

    def _refuse_to_drop_a_time(self, line: int, cells: Mapping[str, Any]) -> None:
        """Old notes that are dated today would overrule what is true now."""
        for column in cells:
            if normal(column) in _TIME_COLUMNS and "observed_at" not in self.defaults:
                raise CannotContinueError(
                    line,
                    f"{column!r} looks like the time of each note. Give --time {column} to use "
                    "it, or --undated to date the notes now.",
                )

    def _read(self, row: Row, name: str, value: Any) -> Any:
        text = str(value).strip()
        try:
            match name:
                case "observed_at" | "expires_at":
                    return self.times.read(text)
                case "importance" | "strategic" | "contradiction":
                    return _fraction(text)
                case "pinned" | "judge":
                    return _boolean(text)
                case "metadata":
                    return _object(value)
                case _:
                    return _label(value)
        except UnclearTimeError as error:
            raise CannotContinueError(row.line, f"The time {value!r:.80} {error}.") from None
        except ValueError as error:
            raise ValueError(f"{name} {value!r:.80} {error}.") from None


def _fraction(text: str) -> float:
    # Between 0 and 1, a comma can only be a decimal one.
    try:
        number = float(text.replace(",", ".").removesuffix("%"))
    except ValueError:
        raise ValueError("is not a number from 0 to 1") from None
    return number / 100 if text.endswith("%") else number


def _boolean(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise ValueError("is neither true nor false")
    return _BOOLEANS[text.lower()]


def _object(value: Any) -> dict[str, Any]:
    try:
        parsed = parse_json(value) if isinstance(value, str) else value
    except ValueError:
        parsed = None
    if not isinstance(parsed, dict):
        raise ValueError("is not a JSON object")
    return parsed


def _label(value: Any) -> str:
    if type(value) not in (str, int):
        raise ValueError("is not text")
    return str(value)


class RequestIds:
    """Gives a note the same id each time its file is imported, wherever in the file it stands.

    The nth of several equal notes has an id of its own. A note with no time could well be said
    again another day, so it is only the same note within a file of the same name.
    """

    def __init__(self, file_name: str, batch: str) -> None:
        self._file_name = file_name
        self._batch = batch
        self._occurrences: Counter[bytes] = Counter()

    def next_for(self, note: Mapping[str, Any]) -> str:
        scope = self._batch or ("" if "observed_at" in note else self._file_name)
        content = {name: value for name, value in note.items() if name != "judge"}
        canonical = json.dumps([scope, content], sort_keys=True, default=str)
        digest = hashlib.blake2b(canonical.encode(), digest_size=16).digest()
        self._occurrences[digest] += 1
        return f"import-{digest.hex()}-{self._occurrences[digest]}"

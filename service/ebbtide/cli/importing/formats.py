"""Which kind of file this is, and its rows."""

import re
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

from ebbtide.cli.importing.csv_rows import csv_rows, header_in
from ebbtide.cli.importing.json_rows import json_rows, parse_json
from ebbtide.cli.importing.source import TOO_LONG, BadRow, Row, Source


class Format(StrEnum):
    JSON = "json"
    JSONL = "jsonl"
    CSV = "csv"
    TEXT = "text"


_SUFFIXES = {
    ".json": Format.JSON,
    ".jsonl": Format.JSON,
    ".ndjson": Format.JSON,
    ".csv": Format.CSV,
    ".tsv": Format.CSV,
}
# Unlike a log line such as "[INFO] Started".
_OPENS_LIKE_JSON = re.compile(r'\{\s*("|$)|\[\s*([{"]|\]?$)')


def is_export(source: Source) -> bool:
    """Whether this is a whole namespace, as `ebbtide export` writes it."""
    try:
        header = parse_json(source.first_line)
    except ValueError:
        return False
    return isinstance(header, dict) and "ebbtide_export" in header


def _detect(source: Source, text_column: str | None) -> Format:
    if known := _SUFFIXES.get(Path(source.name).suffix.lower()):
        return known
    if _OPENS_LIKE_JSON.match(source.first_line):
        return Format.JSON
    return Format.CSV if text_column or header_in(source.first_line, "text") else Format.TEXT


def _text_rows(source: Source, text_column: str) -> Iterator[Row | BadRow]:
    for line, text in source.lines():
        if text is None:
            yield BadRow(line, TOO_LONG)
        elif text.strip():
            yield Row(line, {text_column: text.strip()}, typed=False)


def read_rows(
    source: Source, format: Format | None, text_column: str | None
) -> Iterator[Row | BadRow]:
    readers = {Format.CSV: csv_rows, Format.TEXT: _text_rows}
    if source.first_line:
        read = readers.get(format or _detect(source, text_column), json_rows)
        yield from read(source, text_column or "text")

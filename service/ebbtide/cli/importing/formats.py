"""Which kind of text file this is."""

import re
from collections.abc import Iterator
from enum import StrEnum
from itertools import islice, pairwise
from pathlib import Path

from ebbtide import limits
from ebbtide.cli.importing.csv_rows import csv_rows, header_in, normal
from ebbtide.cli.importing.json_rows import Record, json_records, json_rows, parse_json
from ebbtide.cli.importing.products import PRODUCTS
from ebbtide.cli.importing.products.product import Product
from ebbtide.cli.importing.source import TOO_LONG, BadRow, Row, Source

# One conversation of another product, with its tool calls and images.
LONGEST_RECORD = 128 * limits.KIB**2
_RECORDS_LOOKED_AT = 20
_TEXT_LOOKED_AT = 16 * limits.KIB
_NARROWEST_WRAPPING = 40


class Format(StrEnum):
    JSON = "json"
    JSONL = "jsonl"
    CSV = "csv"
    TEXT = "text"
    DOCUMENT = "document"


_SUFFIXES = {
    ".json": Format.JSON,
    ".jsonl": Format.JSON,
    ".ndjson": Format.JSON,
    ".csv": Format.CSV,
    ".tsv": Format.CSV,
    ".md": Format.DOCUMENT,
    ".markdown": Format.DOCUMENT,
    ".mdx": Format.DOCUMENT,
}
# Unlike a log line such as "[INFO] Started".
_OPENS_LIKE_JSON = re.compile(r'\{\s*("|$)|\[\s*(\[\s*)?([{"]|\]?$)')
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)
_SENTENCE_END = re.compile(r"""[.!?:]["'\u201d\u2019)]*$""")


def is_export(source: Source) -> bool:
    """Whether this is a whole namespace, as `ebbtide export` writes it."""
    try:
        header = parse_json(source.first_line)
    except ValueError:
        return False
    return isinstance(header, dict) and "ebbtide_export" in header


def format_of(source: Source, text_column: str | None) -> Format:
    suffix = Path(source.name).suffix.lower()
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    if _OPENS_LIKE_JSON.match(source.first_line):
        return Format.JSON
    if text_column or header_in(source.first_line, "text"):
        return Format.CSV
    # A log is never prose, and a pipe must not be waited for.
    if suffix == ".log" or source.name == "-":
        return Format.TEXT
    opening = "".join(piece for _, piece in source.ahead(_TEXT_LOOKED_AT))
    # Excel's "Unicode text".
    has_tabs = ["\t" in line for line in opening.splitlines() if line]
    if source.is_utf16 and 2 * sum(has_tabs) > len(has_tabs):
        return Format.CSV
    is_document = _is_wrapped_prose(opening) or len(_FENCE.findall(opening)) > 1
    return Format.DOCUMENT if is_document else Format.TEXT


def _is_wrapped_prose(text: str) -> bool:
    """Whether sentences run from line to line, so that a line could not be a note."""
    run_on = breaks = 0
    for paragraph in re.split(r"\n\s*\n", text):
        lines = [line.strip() for line in paragraph.strip().splitlines()]
        breaks += len(lines[1:])
        # Notes typed in small letters look alike, but they do not end as a sentence does.
        if lines and not lines[0][0].islower() and _SENTENCE_END.search(lines[-1]):
            run_on += sum(
                len(line) >= _NARROWEST_WRAPPING
                and not _SENTENCE_END.search(line)
                and following[:1].islower()
                for line, following in pairwise(lines)
            )
    return 3 * run_on > breaks


def product_of(source: Source, text_column: str) -> Product | str | None:
    """Whose JSON this is. None if it holds notes, and a record's columns if no one's."""
    unknown = None
    records = json_records(source.ahead(LONGEST_RECORD), LONGEST_RECORD)
    for record in islice(records, _RECORDS_LOOKED_AT):
        value = record.value if isinstance(record, Record) else None
        first = value[0] if isinstance(value, list) and value else value
        if isinstance(value, str):
            return None
        if isinstance(first, dict):
            if normal(text_column) in map(normal, first):
                return None
            if product := next((each for each in PRODUCTS if each.recognises(first)), None):
                return product
            unknown = unknown or ", ".join(first)
    return unknown


def _text_rows(source: Source, text_column: str) -> Iterator[Row | BadRow]:
    for line, text in source.lines():
        if text is None:
            yield BadRow(line, TOO_LONG)
        elif text.strip():
            yield Row(line, {text_column: text.strip()}, typed=False)


def read_rows(source: Source, format: Format, text_column: str) -> Iterator[Row | BadRow]:
    read = {Format.CSV: csv_rows, Format.TEXT: _text_rows}.get(format, json_rows)
    return read(source, text_column)

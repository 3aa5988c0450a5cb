"""`ebbtide import`, on files as people save them."""

import json
import tracemalloc
from datetime import UTC, datetime

import pytest

from ebbtide.cli.importing import json_rows, source
from ebbtide.cli.importing.cells import CellReader, DecimalMark
from ebbtide.cli.importing.files import Walk
from ebbtide.cli.importing.formats import format_of, read_rows
from ebbtide.cli.importing.times import TimeReader, UnclearTimeError, parse_zone

NOTES = [
    {"text": 'Café "Ørn", floor 2', "observed_at": "2024-03-25", "importance": 0.75, "team": "ops"},
    {"text": "Rack 14 is full", "observed_at": "2024-03-26", "importance": 0.5, "team": "web"},
]
LINES = [json.dumps(note, ensure_ascii=False) for note in NOTES]
TABLE = """text,observed_at,importance,team
"Café ""Ørn"", floor 2",2024-03-25,0.75,ops
Rack 14 is full,2024-03-26,0.5,web
"""
SPREADSHEET = """sep=;
Notes from March;;;

Text ; Observed At;Importance;team;
"Café ""Ørn"", floor 2";25.03.2024;0,75;ops;
;;;;
Rack 14 is full; 26 Mar 2024;50%;web;
"""
FORMS = {
    "lines.jsonl": "\n".join(LINES),
    "joined.jsonl": "".join(f"\ufeff{line}\r\n\r\n" for line in LINES),
    "lines.json": "\n".join(LINES),
    "array.json": json.dumps(NOTES),
    "array": json.dumps(NOTES, indent=2),
    "objects.json": "\n".join(json.dumps(note, indent=2) for note in NOTES),
    "table.csv": TABLE,
    "table.txt": TABLE,
    "excel.CSV": "\ufeff" + SPREADSHEET.replace("\n", "\r\n"),
    "unicode.txt": SPREADSHEET.partition("\n")[2].replace(";", "\t").encode("utf-16"),
    "mac.csv": TABLE.replace("\n", "\r"),
}


@pytest.fixture
def load(ebbtide, tmp_path):
    def run(name, content, *options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return ebbtide("import", path, "--no-judge", "--timezone", "UTC", *options)

    return run


def texts(memory):
    return [each.text for each in memory.list()]


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_notes(load, memory, name):
    assert load(name, FORMS[name]).code == 0
    assert [
        {"text": each.text, "observed_at": f"{each.valid_from:%F}", "importance": each.importance}
        | each.metadata
        for each in memory.list()
    ] == NOTES


@pytest.mark.parametrize(
    ("name", "content", "bad_lines"),
    [
        (
            "a.jsonl",
            '"Tea"\n{"text": \n\n{"text": "x", "importance": 7}\n7\n{}\n"Van"',
            [2, 4, 5, 6],
        ),
        ("a.jsonl", '"Tea"\n{"text": "a", "text": "b"}\n' + "[" * 99_999 + '\n"Van"', [2, 3]),
        ("a.json", '[\n"Tea",\n{"text": oops},\n{"text": ["x"]},\n"Van",\n{"text": "cu', [3, 4, 6]),
        ("a.json", '["Tea",\n"Van",\n', [2]),
        ("a.json", '// notes\n[\n{\n"text": "Tea", "tags": [\n"x"\n]},\n"Van"]', [1]),
        ("a.csv", 'text,pinned\nTea,yes\nx,maybe\na,b,c\n"stray,no\nVan,\nshort\n', [3, 4, 5, 7]),
        ("a.txt", b"Tea\n\ncaf\xe9\n" + b"x" * 70_000 + b"\nVan\n", [3, 4]),
    ],
    ids=range(7),
)
def test_bad_rows_are_reported_by_line_and_the_rest_stored(load, memory, name, content, bad_lines):
    ran = load(name, content, "--json")
    assert (ran.code, texts(memory)) == (1, ["Tea", "Van"])
    assert [error["line"] for error in ran.json["errors"]] == bad_lines
    assert all(f"line {line}: " in ran.err for line in bad_lines)


def test_a_log_imports_as_it_is(load, memory):
    log = "LineId,Day,Clock,Key,Host,Content,Code\n1,081109,203615,k,db1,Disk full,007\n"
    options = "--text content --time Day --time Clock --column source=Host --ignore LineId"
    times = ("--time-format", "%y%m%d %H%M%S", "--timezone", "Asia/Tokyo")
    assert load("log.csv", log, *options.split(), *times, "--set", "subject=db").code == 0
    [stored] = memory.list()
    assert stored.valid_from == datetime(2008, 11, 9, 11, 36, 15, tzinfo=UTC)
    assert (stored.text, stored.source, stored.subject, stored.key) == (
        "Disk full",
        "db1",
        "db",
        "",
    )
    assert stored.metadata == {"Key": "k", "Code": "007"}


def test_a_second_run_stores_only_what_is_new(load, ebbtide, memory, tmp_path):
    def counts(ran):
        return ran.code, ran.json["stored"], ran.json["already_imported"]

    assert counts(load("monday.txt", "Ping\nPing\n", "--json")) == (0, 2, 0)
    assert counts(load("monday.txt", "Tea\nPing\nPing\nPing\n", "--json")) == (0, 2, 2)
    assert counts(ebbtide("import", tmp_path / "monday.txt", "--json")) == (0, 0, 4)
    assert counts(load("tuesday.txt", "Ping\n", "--json")) == (0, 1, 0)
    assert counts(load("tuesday.txt", "Ping\n", "--json", "--batch", "again")) == (0, 1, 0)
    assert {each.text: each.observation_count for each in memory.list()} == {"Ping": 5, "Tea": 1}
    load("table.csv", TABLE)
    assert counts(load("renamed.jsonl", "\n".join(LINES), "--json")) == (0, 0, 2)


def test_an_ambiguous_date_stops_the_import_until_it_is_explained(load, memory):
    table = "text,observed_at\nTea,25/03/2024\nVan,03/04/2024\nShed,26/04/2024\n"
    ran = load("a.csv", table)
    assert (ran.code, texts(memory)) == (2, ["Tea"])
    assert all(part in ran.err for part in ("line 3", "03/04/2024", "--time-format"))
    assert load("a.csv", table, "--time-format", "%d/%m/%Y").code == 0
    stored = [(each.valid_from.month, each.observation_count) for each in memory.list()]
    assert stored == [(3, 1), (4, 1), (4, 1)]


@pytest.mark.parametrize(
    ("content", "advice", "fix"),
    [
        ("Message\nTéa\n", "--text", ["--text", "Message"]),
        ("text,Timestamp\nTéa,1700000000\n", "--time Timestamp", ["--time", "Timestamp"]),
        ("text,Date\nTéa,tomorrow\n", "--undated", ["--undated"]),
        ("text\nTéa\n".encode("utf-16-le"), "--encoding", ["--encoding", "utf-16-le"]),
        ("text\nTéa\n".encode("cp1252"), "--encoding", ["--encoding", "cp1252"]),
    ],
)
def test_a_file_that_would_be_misread_is_refused_with_the_fix(load, memory, content, advice, fix):
    ran = load("a.csv", content)
    assert ran.code and advice in ran.err and not texts(memory)
    assert (load("a.csv", content, *fix).code, texts(memory)) == (0, ["Téa"])


def rows_of(path):
    for file in Walk().through(path):
        opened = source.Source(file)
        rows = list(read_rows(opened, format_of(opened, None), "text"))
    return rows


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.txt", "Tea\n", "\nVan"),
        ("a.csv", "text\nTea\n", "\nVan"),
        ("a.jsonl", '"Tea"\n"', '"\n"Van"'),
        ("a.json", '["Tea", {"text": "', '"}, "Van"]'),
    ],
)
def test_a_huge_row_is_refused_without_being_held(tmp_path, name, before, after):
    (tmp_path / name).write_text(before + "x" * 30_000_000 + after)
    tracemalloc.start()
    tea, huge, van = rows_of(tmp_path / name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (tea.cells, huge.problem, van.cells) == (
        {"text": "Tea"},
        source.TOO_LONG,
        {"text": "Van"},
    )
    assert peak < 12_000_000


@pytest.mark.parametrize("piece_size", range(2, 9))
def test_an_array_may_be_cut_into_pieces_anywhere(tmp_path, monkeypatch, piece_size):
    notes = [{"text": 'a\\"], {\\', "metadata": {"x": [[], {"y": "\\\\"}]}}, {"text": '"'}] * 3
    (tmp_path / "a.json").write_text(json.dumps(notes))
    monkeypatch.setattr(source, "LONGEST_ROW", piece_size)
    assert [row.cells for row in rows_of(tmp_path / "a.json")] == notes


def test_long_ids_keep_their_digits():
    assert json_rows.parse_json("[7, 1541815603606036481]") == [7, "1541815603606036481"]


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-04T10:00:00Z",
        "2024-03-04 12:00:00,000",
        "2024/03/04 12:00",
        "4 Mar 2024 12:00",
        "March 4, 2024 10:00 AM UTC",
        "Mon Mar 04 2024 11:00:00 GMT+0100",
        "20240304120000",
        "1709546400",
        "1709546400000",
    ],
)
def test_times_with_one_reading(text):
    assert TimeReader(zone=parse_zone("+02:00")).read(text) == datetime(2024, 3, 4, 10, tzinfo=UTC)


@pytest.mark.parametrize("text", ["03/04/2024", "25.03.24", "45355", "4 Mar 2024 10:00 CST"])
def test_times_with_several_readings(text):
    with pytest.raises(UnclearTimeError, match="--time-format"):
        TimeReader().read(text)


@pytest.mark.parametrize("text", ["10:00", "March 2024", "Mar 4 10:00:00", "soon"])
def test_the_missing_parts_of_a_time_are_not_made_up(text):
    with pytest.raises(ValueError, match=r"lacks|not a time"):
        TimeReader().read(text)


def priced(delimiter, *prices):
    rows = [f'Part {at}{delimiter}"{price}"' for at, price in enumerate(prices)]
    return "\n".join([f"text{delimiter}price", *rows])


def test_decimal_commas_are_numbers(load, memory):
    ran = load("parts.csv", priced(";", "7,25", "300", "-0,125", "1.040,50", "2 500,5", "19,90"))
    assert "--decimal" not in ran.err
    prices = [each.metadata["price"] for each in memory.list()]
    assert prices == [7.25, 300, -0.125, 1040.5, 2500.5, 19.9]
    assert len(memory.recall("part", where={"price": {"gte": 10}})) == 4


@pytest.mark.parametrize(
    ("delimiter", "cells", "mark", "unaided", "aided"),
    [
        (";", ["4,500"], "comma", ["4,500"], [4.5]),
        (";", ["4,500", "007"], "point", ["4,500", "007"], [4500, "007"]),
        (";", ["1.125", "3,5"], "comma", [1.125, 3.5], [1125, 3.5]),
        (",", ["19.90", "300"], "point", ["19.90", 300], [19.9, 300]),
        (",", ["300", "3,5"], "comma", [300, "3,5"], [300, 3.5]),
    ],
)
def test_unclear_numbers_are_named(capsys, delimiter, cells, mark, unaided, aided):
    for reader, expected in ((CellReader(), unaided), (CellReader(DecimalMark(mark)), aided)):
        assert [reader.read("price", cell, delimiter) for cell in cells * 2] == expected * 2
    assert capsys.readouterr().err.count("'price'") == 1


def test_the_decimal_mark_can_be_given(load, memory):
    assert load("parts.csv", priced(";", "4,500", "2.000"), "--decimal", "comma").code == 0
    assert [each.metadata["price"] for each in memory.list()] == [4.5, 2000]

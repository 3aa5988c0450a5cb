"""The export's names are its own, and cover all that is stored."""

import json
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

from ebbtide.admin.transfer.lines import as_record, record_line
from ebbtide.admin.transfer.schema import RECORDS
from ebbtide.core.notes import Placement
from ebbtide_graph.records import MEMORY_PARTS, Memory, Undo

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1" / "export.jsonl"
JSON_TEXTS = {"undo_json": Undo, "result_json": Placement}


def stored_fields(kind):
    for name, hint in get_type_hints(kind).items():
        is_part = kind is Memory and name in MEMORY_PARTS
        yield from stored_fields(hint) if is_part else [(name, hint)]


def assert_carries(schema, kind):
    names = [name for name, _ in stored_fields(kind)]
    assert sorted([*schema.fields.values(), *schema.left_out]) == sorted(names)
    hints = dict(stored_fields(kind))
    for name, field in schema.fields.items():
        hint = JSON_TEXTS.get(name, hints[field])
        for part in filter(is_dataclass, (hint, *get_args(hint))):
            assert_carries(schema.parts[name], part)


@pytest.mark.parametrize("name", RECORDS)
def test_every_stored_field_has_a_name_in_the_export(name):
    kind, schema = RECORDS[name]
    assert_carries(schema, kind)


def test_every_value_of_format_1_is_written_under_the_same_name():
    def within(old, new):
        if isinstance(old, list):
            return len(old) == len(new) and all(map(within, old, new))
        if isinstance(old, dict):
            return all(
                within(*map(json.loads, (each, new[name])))
                if name == "undo_json"
                else within(each, new[name])
                for name, each in old.items()
            )
        return old == new

    for line in FORMAT_1.read_text(encoding="utf-8").splitlines()[1:-1]:
        old = json.loads(line)
        assert within(old, json.loads(record_line(as_record(1, old, "any")))), line


def test_a_renamed_field_keeps_its_name_in_the_export_even_inside_an_event():
    (_, memory), (_, event) = RECORDS["memory"], RECORDS["event"]
    renamed = replace(memory, renamed={"trust": "credence"})
    undo = replace(event.parts["undo_json"], parts={"after": renamed})
    event = replace(event, parts={"undo_json": undo})
    stored = {"undo_json": '{"after":{"credence":0.5}}'}

    assert event.exported(stored) == {"undo_json": '{"after":{"trust":0.5}}'}
    assert event.stored(event.exported(stored)) == stored

"""Turns messages into dataclasses, by field name and type hint."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from datetime import UTC
from enum import StrEnum
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from google.protobuf.duration_pb2 import Duration
from google.protobuf.message import Message
from google.protobuf.struct_pb2 import ListValue, Struct
from google.protobuf.timestamp_pb2 import Timestamp

from ebbtide.client.encoding import LARGEST_EXACT_INT

T = TypeVar("T")


def decode(kind: Callable[..., T], message: Message) -> T:
    """Fills the dataclass `kind` from the message's fields of the same names.

    A field is None if it is unset and its hint allows None, and so is an unset time.
    """
    values: dict[str, Any] = {}
    for name, hint, optional, field in _layout(kind, message.DESCRIPTOR):
        value = getattr(message, name)
        may_be_none = optional or isinstance(value, Timestamp)
        if may_be_none and field.has_presence and not message.HasField(name):
            values[name] = None
        else:
            values[name] = _value(hint, value, field)
    return kind(**values)


@cache
def _layout(kind: Any, descriptor: Any) -> list[tuple[str, Any, bool, Any]]:
    hints = get_type_hints(kind)
    layout = []
    for name in (field.name for field in fields(kind) if hints[field.name] is not NoneType):
        optional = isinstance(hints[name], UnionType)
        hint = get_args(hints[name])[0] if optional else hints[name]
        layout.append((name, hint, optional, descriptor.fields_by_name[name]))
    return layout


def _value(hint: Any, value: Any, field: Any) -> Any:
    if isinstance(value, Timestamp):
        return value.ToDatetime(UTC)
    if isinstance(value, Duration):
        return value.ToTimedelta()
    if isinstance(value, Struct):
        return _plain(value)
    if isinstance(value, Mapping):
        return {key: _value(get_args(hint)[1], value[key], field) for key in sorted(value)}
    if get_origin(hint) in (list, tuple):
        return get_origin(hint)(_value(get_args(hint)[0], item, field) for item in value)
    if field.enum_type:
        return _word(hint, value, field.enum_type)
    return decode(hint, value) if isinstance(hint, type) and is_dataclass(hint) else value


def _word(hint: Any, number: int, enum: Any) -> StrEnum | str | None:
    """STATE_ACTIVE becomes "active"."""
    if number == 0:
        return None
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    word: StrEnum | str = hint(enum.values_by_number[number].name.removeprefix(prefix).lower())
    return word


def _plain(value: Any) -> Any:
    if isinstance(value, Struct):
        return {key: _plain(value[key]) for key in sorted(value.keys())}
    if isinstance(value, ListValue):
        return [_plain(item) for item in value.items()]
    if isinstance(value, float) and value.is_integer() and abs(value) <= LARGEST_EXACT_INT:
        return int(value)
    return value

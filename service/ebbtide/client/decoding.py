"""Turns messages into dataclasses, by field name and type hint."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import cache, partial
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from google.protobuf.message import Message
from google.protobuf.struct_pb2 import ListValue, Struct

from ebbtide.client.encoding import LARGEST_EXACT_INT

T = TypeVar("T")
Reader = Callable[[Any], Any]


def decode(kind: Callable[..., T], message: Message) -> T:
    """Fills the dataclass `kind` from the message's fields of the same names.

    A field is None if it is unset and its hint allows None, and so is an unset time.
    """
    return kind(
        **{
            name: None
            if may_be_none and not message.HasField(name)
            else read(getattr(message, name))
            for name, may_be_none, read in _layout(kind, message.DESCRIPTOR)
        }
    )


@cache
def _layout(kind: Any, descriptor: Any) -> list[tuple[str, bool, Reader]]:
    hints = get_type_hints(kind)
    layout = []
    for name in (field.name for field in fields(kind) if hints[field.name] is not NoneType):
        optional = isinstance(hints[name], UnionType)
        hint = get_args(hints[name])[0] if optional else hints[name]
        field = descriptor.fields_by_name[name]
        may_be_none = field.has_presence and (optional or hint is datetime)
        layout.append((name, may_be_none, _reader(hint, field)))
    return layout


def _reader(hint: Any, field: Any) -> Reader:
    container = get_origin(hint)
    if container in (list, tuple):
        read = _reader(get_args(hint)[0], field)
        return lambda items: container(map(read, items))
    if field.message_type is Struct.DESCRIPTOR:
        return _plain
    if container is dict:
        read = _reader(get_args(hint)[1], field.message_type.fields_by_name["value"])
        return lambda entries: {key: read(entries[key]) for key in sorted(entries)}
    if field.enum_type:
        return cache(partial(_word, hint, field.enum_type))
    if isinstance(hint, type) and is_dataclass(hint):
        return partial(decode, hint)
    if hint is datetime:
        return lambda value: value.ToDatetime(UTC)
    return lambda value: value


def _word(hint: Any, enum: Any, number: int) -> StrEnum | str | None:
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

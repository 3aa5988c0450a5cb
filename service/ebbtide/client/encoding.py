"""Turns ordinary Python values into the contract's messages."""

import math
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, date, datetime, time
from numbers import Integral, Real
from typing import Any

from google.protobuf.struct_pb2 import NULL_VALUE, ListValue, Struct, Value
from google.protobuf.timestamp_pb2 import Timestamp

from ebbtide.client.results import State
from ebbtide.errors import InvalidArgumentError
from ebbtide.limits import METADATA_DEPTH
from ebbtide.v1 import memory_pb2, resources_pb2

LARGEST_EXACT_INT = 2**53

Time = datetime | date | str
Where = Mapping[str, Any]
States = str | Iterable[str]

NOTE_FIELDS = tuple(memory_pb2.Note.DESCRIPTOR.fields_by_name)

_OPERATORS = {
    "eq": resources_pb2.OPERATOR_EQUALS,
    "in": resources_pb2.OPERATOR_IN,
    "gt": resources_pb2.OPERATOR_GT,
    "gte": resources_pb2.OPERATOR_GTE,
    "lt": resources_pb2.OPERATOR_LT,
    "lte": resources_pb2.OPERATOR_LTE,
}
_LISTS = (list, tuple, set, frozenset)


@contextmanager
def checked() -> Iterator[None]:
    """Reports a value that protobuf refuses as the caller's mistake."""
    try:
        yield
    except InvalidArgumentError:
        raise
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidArgumentError(f"The request cannot be sent: {error}") from error


def request_id_or_new(request_id: str | None) -> str:
    return request_id or uuid.uuid4().hex


def moment(when: Time) -> datetime:
    """A time with no zone is local time, as it is everywhere in `datetime`."""
    try:
        if isinstance(when, str):
            when = datetime.fromisoformat(when)
        if not isinstance(when, datetime):
            when = datetime.combine(when, time())
        return when.astimezone(UTC)
    except (TypeError, ValueError, OverflowError):
        raise InvalidArgumentError(
            f"{when!r:.80} is not a time. Give a datetime, or text such as 2026-03-01T09:30:00Z."
        ) from None


def timestamp(when: Time | None) -> Timestamp | None:
    if when is None:
        return None
    message = Timestamp()
    message.FromDatetime(moment(when))
    return message


def struct(values: Mapping[str, Any], path: str = "metadata", depth: int = 0) -> Struct:
    if not isinstance(values, Mapping) or not all(isinstance(key, str) for key in values):
        raise InvalidArgumentError(f"{path} must be a mapping with string keys.")
    return Struct(
        fields={key: _value(item, f"{path}.{key:.80}", depth + 1) for key, item in values.items()}
    )


def _value(item: object, path: str, depth: int = 0) -> Value:
    if depth > METADATA_DEPTH:
        raise InvalidArgumentError(f"Metadata nests at most {METADATA_DEPTH} levels deep.")
    if item is None:
        return Value(null_value=NULL_VALUE)
    if isinstance(item, bool):
        return Value(bool_value=item)
    if isinstance(item, str):
        return Value(string_value=item)
    if isinstance(item, Integral) and abs(int(item)) > LARGEST_EXACT_INT:
        raise InvalidArgumentError(
            f"{path} is a whole number beyond 2**53, which would lose digits. Give it as a string."
        )
    if isinstance(item, Real) and math.isfinite(item):
        return Value(number_value=float(item))
    if isinstance(item, date):
        return Value(
            string_value=(moment(item) if isinstance(item, datetime) else item).isoformat()
        )
    if isinstance(item, Mapping):
        return Value(struct_value=struct(item, path, depth))
    if isinstance(item, _LISTS):
        return Value(list_value=ListValue(values=[_value(each, path, depth + 1) for each in item]))
    raise InvalidArgumentError(f"{path} holds {item!r:.80}, which JSON cannot express.")


def note(fields: Mapping[str, Any]) -> memory_pb2.Note:
    """A field that is None is left unset."""
    message = memory_pb2.Note()
    for name, value in fields.items():
        if name not in NOTE_FIELDS:
            raise InvalidArgumentError(
                f"A note has no field {name!r:.80}. Put it in metadata, or use one of: "
                f"{', '.join(NOTE_FIELDS)}."
            )
        if value is None:
            continue
        try:
            if name == "metadata":
                value = struct(value)
            elif name in ("observed_at", "expires_at"):
                value = timestamp(value)
            message.MergeFrom(memory_pb2.Note(**{name: value}))
        except InvalidArgumentError:
            raise
        except UnicodeError:
            raise InvalidArgumentError(f"{name} is not valid Unicode.") from None
        except (TypeError, ValueError, OverflowError):
            raise InvalidArgumentError(f"{name} cannot be {value!r:.80}.") from None
    return message


@checked()
def conditions(where: Where | None) -> list[resources_pb2.Condition]:
    """`{"team": "ops", "tag": ["a", "b"], "n": {"gte": 3}}`: equality, membership and range."""
    if not isinstance(where, Mapping | None):
        raise InvalidArgumentError('where must be a mapping, such as {"team": "ops"}.')
    found = []
    for field, tests in (where or {}).items():
        if not isinstance(tests, Mapping):
            tests = {"in" if isinstance(tests, _LISTS) else "eq": tests}
        if not tests or not tests.keys() <= _OPERATORS.keys():
            raise InvalidArgumentError(f"where.{field} takes the tests {', '.join(_OPERATORS)}.")
        for operator, operand in tests.items():
            if field == "observed_at":
                is_list = isinstance(operand, _LISTS)
                operand = [moment(each) for each in operand] if is_list else moment(operand)
            found.append(
                resources_pb2.Condition(
                    field=field,
                    operator=_OPERATORS[operator],
                    value=_value(operand, f"where.{field}"),
                )
            )
    return found


@checked()
def states(names: States | None) -> list[resources_pb2.State.ValueType]:
    chosen = [names] if isinstance(names, str) else list(names or ())
    for name in chosen:
        if name not in list(State):
            raise InvalidArgumentError(f"{name!r:.80} is not a state. Use {', '.join(State)}.")
    return [resources_pb2.State.Value(f"STATE_{name.upper()}") for name in chosen]

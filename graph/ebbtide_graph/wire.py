"""Prepares parameters for Bolt. The driver's own packing of times took half of a write's time."""

from datetime import UTC, datetime, timedelta
from typing import Any

from neo4j._codec.packstream import Structure

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)
# Bolt's DateTime: seconds and nanoseconds since the epoch, and the zone's offset.
_DATETIME = b"I"


def packable(value: Any) -> Any:
    """The same value, with each aware datetime already in Bolt's form, in UTC."""
    kind = type(value)
    if kind is dict:
        return {name: packable(each) for name, each in value.items()}
    if kind is datetime:
        return Structure(
            _DATETIME, (value - _EPOCH) // _SECOND, (value - _EPOCH).microseconds * 1000, 0
        )
    # A list that starts with a float is a vector.
    if kind in (list, tuple) and value and type(value[0]) is not float:
        return [packable(each) for each in value]
    return value

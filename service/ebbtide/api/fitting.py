"""Keeps a reply that has no further pages under the size that a default client accepts."""

from collections.abc import Iterable
from typing import TypeVar

from google.protobuf.message import Message

from ebbtide.limits import PAGE_BYTES

Item = TypeVar("Item", bound=Message)


def fitting(items: Iterable[Item]) -> list[Item]:
    """The first items, as many as fit in one reply."""
    kept, room = [], PAGE_BYTES
    for item in items:
        room -= item.ByteSize()
        if room < 0:
            break
        kept.append(item)
    return kept

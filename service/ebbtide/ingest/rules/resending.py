"""Tells the new turns of a conversation from those that were sent before.

A turn with a time is known by that and its words. One without is known by its words and those of
the turn before it. Each key is stored as a receipt, so an erased turn does not come back.
"""

import hashlib
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from datetime import datetime

# How often words that follow the same words are counted, when turns come one call at a time.
REPEATS_COUNTED = 16


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    speaker: str
    text: str
    is_assistants: bool = False
    at: datetime | None = None


def turn_keys(subject: str, thread: str, turns: Sequence[Turn], last: Turn | None) -> list[str]:
    """`last` is the latest turn that the thread holds, which a call's first turn follows."""
    seen: Counter[str] = Counter()
    keys = []
    for before, turn in zip([last, *turns], turns, strict=False):
        place = turn.at.isoformat() if turn.at else before and (before.speaker, before.text)
        digest = _digest(subject, thread, place, turn.speaker, turn.text)
        # The first turn of an untimed call has no place of its own, so it takes up no count.
        keys.append(f"turn-{digest}-{seen[digest]}")
        seen[digest] += bool(turn.at) or len(keys) > 1
    return keys


def later_keys(key: str) -> list[str]:
    """Those of the same turn in the same place, said a second time and so on."""
    return [f"{key.rpartition('-')[0]}-{count}" for count in range(1, REPEATS_COUNTED)]


def new_turns(
    turns: Sequence[Turn], keys: Sequence[str], known: Container[str], last: Turn | None, salt: str
) -> dict[int, str]:
    """The position and key of each. `salt` is new with every turn that the thread gains."""
    new = {at: key for at, key in enumerate(keys) if key not in known}
    if turns and not (first := turns[0]).at:
        is_the_last = last is not None and (last.speaker, last.text) == (first.speaker, first.text)
        if is_the_last or (len(keys) > 1 and 1 not in new):
            new.pop(0, None)
        elif keys[0] in known or keys[0] in keys[1:]:
            # The same words were said after the same words before.
            unused = (x for x in later_keys(keys[0]) if x not in known and x not in keys)
            new[0] = next(unused, f"turn-{_digest(keys[0], salt)}")
    return new


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

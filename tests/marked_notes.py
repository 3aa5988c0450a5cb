"""Notes whose names are marked [like this], so that a test does not hang on the reader's odds."""

import re
from itertools import pairwise

from ebbtide.reading.claims import Claim, ClaimKind, Reading
from ebbtide.reading.wording import sentence_ends


def unmarked(marked):
    return re.sub(r"[\[\]]", "", marked)


def reading_of(marked, kind=ClaimKind.STATE):
    text = unmarked(marked)
    names = (
        (found.start() - 2 * number, found.end() - 2 * number - 2)
        for number, found in enumerate(re.finditer(r"\[.*?\]", marked))
    )
    claims = (Claim(*span, kind) for span in pairwise([0, *sentence_ends(text)]))
    return Reading(text, tuple(claims), names=tuple(names))


def teller(memory, service, monkeypatch):
    """A function that stores marked notes, unjudged, and gives their ids."""
    marks = {}

    async def read(texts):
        return [reading_of(marks.get(each, each)) for each in texts]

    def store(*notes, **fields):
        marks.update({unmarked(each): each for each in notes})
        told = memory.remember_many({"text": unmarked(x), "judge": False, **fields} for x in notes)
        return [each.memory.id for each in told]

    monkeypatch.setattr(service.context.reader, "read", read)
    return store

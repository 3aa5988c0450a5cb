"""A dream's second phase: gives a memory the wording that best covers all its observations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from ebbtide.core.context import Context
from ebbtide.core.paging import MemoryPhase
from ebbtide.reading.wording import topic_words
from ebbtide_graph.abstraction import waiting
from ebbtide_graph.abstraction.dreaming import DreamReader, Phrasing
from ebbtide_graph.backlogs import Backlogs, Due
from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Memory, Placing, Policy, State, Vector

COVERAGE_WEIGHT = 0.3
# A wording must be this much better, so that a memory's text does not change for nothing.
LEAST_GAIN = 0.03


class Refine(MemoryPhase):
    name = "refine"
    page_size = 50

    async def select(self, backlogs: Backlogs, policy: Policy, now: datetime) -> Due:
        # A preview commits no page, so there the repeated ones still wait for the first phase.
        return await waiting.provisional(
            backlogs, [Placing.REFINE, Placing.CLUSTER], least_observations=2
        )

    async def handle(self, context: Context, draft: Draft, page: list[Memory]) -> Counter[str]:
        page = [draft.save(each.with_marks(placing=Placing.ABSTRACT)) for each in page]
        # A pin or a key vouches for the caller's own words.
        free = [x.id for x in page if x.state is State.ACTIVE and not (x.pinned or x.key)]
        phrasings = await DreamReader(draft.store, draft.namespace).phrasings(free)
        for memory_id, found in phrasings.items():
            memory = draft.memories[memory_id]
            vectors = await context.embedder.embed([memory.text, *(each.text for each in found)])
            if better := _better_wording(memory.text, found, vectors):
                draft.record(
                    "refine",
                    replace(
                        memory,
                        text=better.text,
                        wording_id=better.observation_id,
                        first_wording=memory.judged_text,
                    ),
                    f"Another of its {len(found)} wordings covers its observations better.",
                    evidence_id=better.observation_id,
                )
        return Counter()


def _better_wording(current: str, found: Sequence[Phrasing], vectors: Vector) -> Phrasing | None:
    """`vectors` has a row for the current text, and then one for each wording."""
    shares = np.array([each.count for each in found]) / sum(each.count for each in found)
    topics = [topic_words(text) for text in (current, *(each.text for each in found))]
    covered = [[len(one & other) / max(1, len(other)) for other in topics[1:]] for one in topics]
    scores = (vectors @ vectors[1:].T + COVERAGE_WEIGHT * np.array(covered)) @ shares
    best = int(scores[1:].argmax())
    return found[best] if scores[best + 1] - scores[0] >= LEAST_GAIN else None

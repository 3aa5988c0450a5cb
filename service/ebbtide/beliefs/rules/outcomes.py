"""How feedback and forgetting move a memory's trust and priority."""

from dataclasses import replace

from ebbtide_graph.records import Memory

# The share of the distance to 1, or to 0, that one whole piece of feedback closes.
TRUST_STEP = 0.25
PRIORITY_STEP = 0.2
TRUST_HISTORY_LENGTH = 8
FORGET_FACTOR = 0.6


def rated(memory: Memory, helpful: bool, share: float) -> Memory:
    """`share` is how much of the credit or blame is this memory's, from 0 to 1."""
    goal = 1.0 if helpful else 0.0
    return replace(
        memory,
        trust=memory.trust + share * TRUST_STEP * (goal - memory.trust),
        trust_history=(*memory.trust_history, memory.trust)[-TRUST_HISTORY_LENGTH:],
        priority=memory.priority + share * PRIORITY_STEP * (goal - memory.priority),
        helpful_count=memory.helpful_count + helpful,
        unhelpful_count=memory.unhelpful_count + (not helpful),
    )


def share_at_rank(rank: int) -> float:
    """An agent leans most on the first hit. Ranks count from 0."""
    return 1 / (rank + 1)


def forgotten(memory: Memory) -> Memory:
    return replace(
        memory,
        importance=memory.importance * FORGET_FACTOR,
        priority=memory.priority * FORGET_FACTOR,
        forgotten=True,
    )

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
    goal, said = 1.0 if helpful else 0.0, memory.feedback
    priority = memory.priority + share * PRIORITY_STEP * (goal - memory.priority)
    return replace(memory, priority=priority).with_feedback(
        trust=said.trust + share * TRUST_STEP * (goal - said.trust),
        trust_history=(*said.trust_history, said.trust)[-TRUST_HISTORY_LENGTH:],
        helpful_count=said.helpful_count + helpful,
        unhelpful_count=said.unhelpful_count + (not helpful),
    )


def share_at_rank(rank: int) -> float:
    """An agent leans most on the first hit. Ranks count from 0."""
    return 1 / (rank + 1)


def forgotten(memory: Memory) -> Memory:
    importance, priority = memory.importance * FORGET_FACTOR, memory.priority * FORGET_FACTOR
    return replace(memory, importance=importance, priority=priority).with_feedback(forgotten=True)

"""Long-term memory for AI agents that looks after itself."""

from ebbtide.client import AsyncClient, Client
from ebbtide.client.documents import DocumentResult
from ebbtide.client.entities import Entity, Neighbour
from ebbtide.client.results import (
    Brief,
    ConversationResult,
    Event,
    Hit,
    Hits,
    Kind,
    Memory,
    Observation,
    Outcome,
    Period,
    Refusal,
    RememberResult,
    Resolution,
    State,
    TurnResult,
    TurnStatus,
    Why,
)
from ebbtide.client.review_results import BeliefChange, Dispute, Subject
from ebbtide.client.upkeep_results import Assessment, Policy, Report, Run
from ebbtide.errors import EbbtideError

__all__ = [
    "Assessment",
    "AsyncClient",
    "BeliefChange",
    "Brief",
    "Client",
    "ConversationResult",
    "Dispute",
    "DocumentResult",
    "EbbtideError",
    "Entity",
    "Event",
    "Hit",
    "Hits",
    "Kind",
    "Memory",
    "Neighbour",
    "Observation",
    "Outcome",
    "Period",
    "Policy",
    "Refusal",
    "RememberResult",
    "Report",
    "Resolution",
    "Run",
    "State",
    "Subject",
    "TurnResult",
    "TurnStatus",
    "Why",
]

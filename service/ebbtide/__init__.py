"""Long-term memory for AI agents that looks after itself."""

from ebbtide.client import AsyncClient, Client
from ebbtide.client.results import (
    Event,
    Hit,
    Hits,
    Memory,
    Observation,
    Outcome,
    Period,
    Refusal,
    RememberResult,
    Resolution,
    State,
    Why,
)
from ebbtide.errors import EbbtideError

__all__ = [
    "AsyncClient",
    "Client",
    "EbbtideError",
    "Event",
    "Hit",
    "Hits",
    "Memory",
    "Observation",
    "Outcome",
    "Period",
    "Refusal",
    "RememberResult",
    "Resolution",
    "State",
    "Why",
]

"""The memories that wait for a dream, or to be split."""

from collections.abc import Collection

from ebbtide_graph.backlogs import Backlogs, Due
from ebbtide_graph.records import Placing


async def too_general(backlogs: Backlogs, least_trust: float, least_cohesion: float) -> Due:
    return await backlogs.due(
        "abstraction/due_splits", least_trust=least_trust, least_cohesion=least_cohesion
    )


async def provisional(
    backlogs: Backlogs, placings: Collection[Placing], least_observations: int = 0
) -> Due:
    values = [each.value for each in placings]
    return await backlogs.due(
        "abstraction/due_provisional", placings=values, least=least_observations
    )

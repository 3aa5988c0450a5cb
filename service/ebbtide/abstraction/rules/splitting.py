"""When an abstraction is too general, and the narrower groups in which its sources belong."""

from collections.abc import Sequence

import numpy as np

from ebbtide.abstraction.rules.membership import LEAST_GROUP
from ebbtide.reading.templates import template
from ebbtide_graph.records import Vector

# Three unhelpful recalls in a row take trust below this.
LEAST_TRUST = 0.25
# Of the sources' mean nearness to each other.
LEAST_COHESION = 0.5
MOST_PARTS = 24
NEIGHBOURS = 4


def by_value(texts: Sequence[str]) -> list[list[int]]:
    """Positions in `texts`, grouped by the value that has the fewest forms, such as a host."""
    columns = zip(*(template(text).values for text in texts), strict=False)
    most = min(MOST_PARTS, len(texts) // LEAST_GROUP)
    usable = [values for values in columns if 1 < len(set(values)) <= most]
    parts: dict[str, list[int]] = {}
    for at, value in enumerate(min(usable, key=lambda each: len(set(each)), default=())):
        parts.setdefault(value, []).append(at)
    return list(parts.values())


def by_meaning(vectors: Sequence[Vector]) -> list[list[int]]:
    """The communities of the graph that joins each source to its nearest."""
    # Slow to import, and seldom needed.
    import networkx as nx

    rows = np.array(vectors)
    graph: nx.Graph[int] = nx.Graph()
    for at, row in enumerate(rows):
        cosines = rows @ row
        for other in np.argsort(-cosines)[: NEIGHBOURS + 1].tolist():
            if other != at and cosines[other] > 0:
                graph.add_edge(at, other, weight=float(cosines[other]) ** 4)
    return [sorted(each) for each in nx.community.louvain_communities(graph, seed=0)]

#!/usr/bin/env python3
"""Loads an export into networkx, and prints its best connected beliefs as JSON.

ebbtide export -n ops | to_networkx.py --graphml ops.graphml
"""

from __future__ import annotations

import argparse
import json
import re
import sys
from collections.abc import Iterable

import networkx as nx

MEMORY_FIELDS = ("text", "state", "kind", "subject", "valid_from", "valid_to", "importance")
EDGE_FIELDS = ("type", "kind", "strength", "reason")
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def load(lines: Iterable[bytes]) -> nx.MultiDiGraph[str]:
    """A node for each memory, and an edge for each association, abstraction, dispute or pointer."""
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    for record in map(json.loads, lines):
        known = {name: value for name, value in record.items() if value is not None}
        match record.get("record"):
            case "memory":
                graph.add_node(record["id"], **{k: known[k] for k in MEMORY_FIELDS if k in known})
            case "edge":
                fields = {k: known[k] for k in EDGE_FIELDS if k in known}
                graph.add_edge(record["start"], record["end"], **fields)
            case "end":
                return graph
    raise ValueError("it has no closing line")


def write_graphml(graph: nx.MultiDiGraph[str], path: str) -> None:
    """Logs hold control characters, which XML cannot."""
    printable = graph.copy()
    for fields in (*printable.nodes.values(), *printable.edges.values()):
        fields |= {k: NOT_IN_XML.sub("\ufffd", v) for k, v in fields.items() if isinstance(v, str)}
    nx.write_graphml(printable, path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphml", metavar="FILE", help="also save it, as for Gephi")
    options = parser.parse_args()
    try:
        beliefs = load(sys.stdin.buffer)
    except ValueError as error:
        sys.exit(f"The input is not a whole export: {error}")
    if options.graphml:
        write_graphml(beliefs, options.graphml)
    rank = nx.pagerank(beliefs.to_undirected(), weight="strength")
    active = [id for id in beliefs if beliefs.nodes[id]["state"] == "active"]
    central = sorted(active, key=rank.__getitem__, reverse=True)[:10]
    summary = {
        "memories": len(beliefs),
        "edges": beliefs.number_of_edges(),
        "central": [{"id": id, "text": beliefs.nodes[id]["text"]} for id in central],
    }
    print(json.dumps(summary))

"""A Neo4j Community server of Ebbtide's own, with no Docker, Maven or system Java."""

from ebbtide_graph.private.errors import PrivateNeo4jError
from ebbtide_graph.private.home import Endpoint, read_endpoint
from ebbtide_graph.private.server import PrivateNeo4j

__all__ = ["Endpoint", "PrivateNeo4j", "PrivateNeo4jError", "read_endpoint"]

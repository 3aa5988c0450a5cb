"""The choice of the two loopback ports that Neo4j listens on."""

import os
import socket
from contextlib import ExitStack, suppress
from typing import NamedTuple

from ebbtide_graph.private.errors import PrivateNeo4jError

LOOPBACK = "127.0.0.1"


class Ports(NamedTuple):
    bolt: int
    http: int


def choose_ports(bolt: int | None, http: int | None, remembered: Ports | None) -> Ports:
    """Take the ports given. For one not given, take the remembered port if free, or else any."""
    # Each port stays bound until both are chosen, so that they differ.
    with ExitStack() as bound:

        def bind(port: int) -> int:
            return int(bound.enter_context(socket.create_server((LOOPBACK, port))).getsockname()[1])

        def require(port: int, purpose: str) -> int:
            if not 0 < port < 1 << 16:
                raise PrivateNeo4jError(f"Neo4j's {purpose} port must be 1 to 65535, not {port}.")
            try:
                return bind(port)
            except OSError as error:
                raise PrivateNeo4jError(
                    f"Neo4j cannot use port {port} for {purpose}: {os.strerror(error.errno or 0)}. "
                    "Free that port or choose another."
                ) from error

        def prefer(port: int) -> int:
            with suppress(OSError):
                return bind(port)
            return bind(0)

        bolt = None if bolt is None else require(bolt, "Bolt")
        http = None if http is None else require(http, "HTTP")
        last = remembered or Ports(0, 0)
        return Ports(bolt or prefer(last.bolt), http or prefer(last.http))


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0

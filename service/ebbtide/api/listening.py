"""Chooses the address to listen on."""

import socket

from ebbtide.errors import FailedPreconditionError, InvalidArgumentError
from ebbtide.home import DEFAULT_ADDRESS


def choose_address(wanted: str | None) -> str:
    """Checked before anything slow starts, and because gRPC's own failure names no cause."""
    if wanted:
        _check_free(wanted)
        return wanted
    try:
        _check_free(DEFAULT_ADDRESS)
    except FailedPreconditionError:
        # Another home is being served. Local clients find the port in this home.
        return f"{host_of(DEFAULT_ADDRESS)}:0"
    return DEFAULT_ADDRESS


def host_of(address: str) -> str:
    return address.rpartition(":")[0]


def _check_free(address: str) -> None:
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise InvalidArgumentError(f"The address must be host:port, not {address!r}.")
    family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
    try:
        socket.create_server((host.strip("[]"), int(port)), family=family).close()
    except OSError as error:
        raise FailedPreconditionError(
            f"Cannot listen on {address}: {error.strerror}. Choose another with EBBTIDE_ADDRESS."
        ) from error

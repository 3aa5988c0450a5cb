"""Chooses the address to listen on, and how it is secured."""

import ipaddress
import socket
import ssl

import grpc

from ebbtide.errors import FailedPreconditionError, InvalidArgumentError
from ebbtide.home import DEFAULT_ADDRESS
from ebbtide.settings import Settings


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


def tls_credentials(settings: Settings) -> grpc.ServerCredentials | None:
    """None means plain text, which beyond loopback must be asked for by name."""
    certificate, key = settings.tls_cert, settings.tls_key
    if certificate and key:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
            return grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])
        except OSError as error:
            raise InvalidArgumentError(
                "EBBTIDE_TLS_CERT and EBBTIDE_TLS_KEY must be a PEM certificate and its key, with "
                f"no passphrase: {error}"
            ) from error
    if certificate or key:
        raise InvalidArgumentError("Set both EBBTIDE_TLS_CERT and EBBTIDE_TLS_KEY, or neither.")
    host = host_of(settings.address or DEFAULT_ADDRESS)
    if host and not (settings.allow_plaintext or is_loopback(host)):
        raise FailedPreconditionError(
            f"{settings.address} is beyond loopback, where keys and memories would travel in the "
            "clear. Set EBBTIDE_TLS_CERT and EBBTIDE_TLS_KEY, or EBBTIDE_ALLOW_PLAINTEXT=true."
        )
    return None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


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

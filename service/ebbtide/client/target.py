"""Which service a client talks to, and with which key."""

import ipaddress
import os
from pathlib import Path

import grpc

from ebbtide.errors import InvalidArgumentError
from ebbtide.home import ADDRESS_FILE, API_KEY_FILE, DEFAULT_ADDRESS, default_home

# Whether to use TLS, or the PEM file of the authority to trust in place of the usual ones.
Tls = bool | str | Path | None

_YES_OR_NO = {"true": True, "1": True, "false": False, "0": False}


def is_local(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        ip = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return ip.is_loopback or ip.is_unspecified


def _read(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8").strip()
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None


def _credentials(tls: Tls) -> grpc.ChannelCredentials | None:
    if not isinstance(tls, str | Path):
        return grpc.ssl_channel_credentials() if tls else None
    try:
        return grpc.ssl_channel_credentials(Path(tls).read_bytes())
    except OSError as error:
        raise InvalidArgumentError(
            f"EBBTIDE_TLS takes true, false or a PEM file, and {tls} cannot be read: "
            f"{error.strerror}."
        ) from None


class Target:
    def __init__(self, address: str | None, api_key: str | None, tls: Tls = None) -> None:
        self._home = default_home()
        self._api_key = (api_key or os.environ.get("EBBTIDE_API_KEY") or "").strip()
        if not (self._api_key.isascii() and self._api_key.isprintable()):
            raise InvalidArgumentError("An API key holds only printable ASCII characters.")
        self.address = (
            address
            or os.environ.get("EBBTIDE_ADDRESS")
            or _read(self._home / ADDRESS_FILE)
            or DEFAULT_ADDRESS
        )
        if tls is None:
            # Unless told otherwise, a key leaves this machine only under TLS.
            given = os.environ.get("EBBTIDE_TLS") or str(not is_local(self.address))
            tls = _YES_OR_NO.get(given.lower(), given)
        self.credentials = _credentials(tls)

    def headers(self) -> tuple[tuple[str, str], ...]:
        # The home's key is the admin key, so it never leaves this machine. It is looked for until
        # found, as a client may be made before the service's first start.
        if not self._api_key and is_local(self.address):
            self._api_key = _read(self._home / API_KEY_FILE) or ""
        return (("authorization", f"Bearer {self._api_key}"),) if self._api_key else ()

    def channel_options(self) -> list[tuple[str, int]]:
        return [
            ("grpc.enable_http_proxy", int(not is_local(self.address))),
            ("grpc.max_receive_message_length", -1),
            # gRPC would otherwise wait up to two minutes to notice that a service is back.
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 500),
            ("grpc.use_local_subchannel_pool", 1),
            # A follower must notice a host that vanished. A server allows a ping in five minutes.
            ("grpc.keepalive_time_ms", 330_000),
        ]

"""Puts the service together, and takes it apart in the reverse order."""

import logging
import secrets
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from ebbtide import limits
from ebbtide.admin.erase import Eraser
from ebbtide.api.admin_service import AdminService
from ebbtide.api.connecting import naming_the_cause, run_in_background
from ebbtide.api.gate import Gate
from ebbtide.api.keyring import Keyring
from ebbtide.api.listening import host_of
from ebbtide.api.memory_service import MemoryService
from ebbtide.api.review_service import ReviewService
from ebbtide.api.upkeep_service import UpkeepService
from ebbtide.api.watch import watch_store
from ebbtide.core.context import Context
from ebbtide.errors import FailedPreconditionError
from ebbtide.home import ADDRESS_FILE, API_KEY_FILE
from ebbtide.ingest.writer import Writer
from ebbtide.settings import Settings
from ebbtide.upkeep.consulting import Consultant
from ebbtide.upkeep.loop import Loop
from ebbtide.v1 import (
    admin_pb2,
    admin_pb2_grpc,
    memory_pb2,
    memory_pb2_grpc,
    review_pb2,
    review_pb2_grpc,
    upkeep_pb2,
    upkeep_pb2_grpc,
)

GRACE_SECONDS = 5

SERVICE_NAMES = [
    service.full_name
    for contract in (
        memory_pb2,
        review_pb2,
        upkeep_pb2,
        admin_pb2,
    )
    for service in contract.DESCRIPTOR.services_by_name.values()
]


log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class Service:
    address: str
    api_key: str
    context: Context
    loop: Loop
    consultant: Consultant | None


async def assemble(
    settings: Settings,
    context: Context,
    wanted_address: str,
    credentials: grpc.ServerCredentials | None,
    resources: AsyncExitStack,
) -> Service:
    with naming_the_cause():
        api_key = _admin_key(settings)
    keyring = Keyring(context.store.database, api_key, context.clock)
    eraser = Eraser(context)
    run_in_background(eraser.keep_resuming(), resources)
    writer = Writer(context)
    resources.push_async_callback(writer.close)
    loop = Loop(
        context,
        tick=timedelta(seconds=settings.upkeep_tick_seconds),
        lease_length=timedelta(seconds=settings.upkeep_lease_seconds),
        share=settings.upkeep_share,
    )
    if settings.upkeep:
        run_in_background(loop.keep_going(), resources)
    consultant = _consultant(context, settings, resources)

    server = grpc.aio.server(
        interceptors=[Gate(keyring, settings.most_calls)],
        options=[
            ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
            # Otherwise two services can share a port, and each gets some of the calls.
            ("grpc.so_reuseport", 0),
            # By default gRPC drops a client that pings more often than every five minutes.
            ("grpc.http2.min_ping_interval_without_data_ms", 250),
            ("grpc.keepalive_permit_without_calls", 1),
            # Its own pings end the streams of a client that has vanished.
            ("grpc.keepalive_time_ms", 60_000),
            ("grpc.http2.max_pings_without_data", 0),
        ],
    )
    memory_pb2_grpc.add_MemoryServiceServicer_to_server(MemoryService(context, writer), server)
    review_pb2_grpc.add_ReviewServiceServicer_to_server(ReviewService(context), server)
    upkeep_pb2_grpc.add_UpkeepServiceServicer_to_server(UpkeepService(loop), server)
    admin_pb2_grpc.add_AdminServiceServicer_to_server(
        AdminService(context, eraser, keyring, settings.upkeep, consultant), server
    )
    health_service = await _add_health(server, context, resources)
    reflection.enable_server_reflection(
        [*SERVICE_NAMES, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )

    address = _bind(server, wanted_address, credentials)
    await server.start()
    resources.push_async_callback(server.stop, GRACE_SECONDS)
    resources.push_async_callback(health_service.enter_graceful_shutdown)
    address_file = settings.home / ADDRESS_FILE
    address_file.write_text(address)
    resources.callback(_withdraw, address_file, address)
    log.info("The service is ready.", extra={"address": address, "tls": bool(credentials)})
    return Service(
        address=address, api_key=api_key, context=context, loop=loop, consultant=consultant
    )


def _consultant(
    context: Context, settings: Settings, resources: AsyncExitStack
) -> Consultant | None:
    if not context.has_language_model:
        return None
    consultant = Consultant(context, settings)
    resources.push_async_callback(consultant.endpoint.close)
    if settings.upkeep:
        run_in_background(consultant.keep_asking(), resources)
    return consultant


async def _add_health(
    server: grpc.aio.Server, context: Context, resources: AsyncExitStack
) -> health.aio.HealthServicer:
    servicer = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(servicer, server)

    async def set_health(is_up: bool) -> None:
        statuses = health_pb2.HealthCheckResponse
        for name in (health.OVERALL_HEALTH, *SERVICE_NAMES):
            await servicer.set(name, statuses.SERVING if is_up else statuses.NOT_SERVING)

    await set_health(True)
    database = context.store.database
    run_in_background(watch_store(database, context.embedder.name, set_health), resources)
    return servicer


def _bind(server: grpc.aio.Server, wanted: str, credentials: grpc.ServerCredentials | None) -> str:
    try:
        if credentials:
            return f"{host_of(wanted)}:{server.add_secure_port(wanted, credentials)}"
        return f"{host_of(wanted)}:{server.add_insecure_port(wanted)}"
    except RuntimeError as error:
        raise FailedPreconditionError(
            f"Cannot listen on {wanted}: it was taken while the service started."
        ) from error


def _withdraw(address_file: Path, address: str) -> None:
    """A replica with the same home may have written its own address since."""
    with suppress(FileNotFoundError):
        if address_file.read_text() == address:
            address_file.unlink()


def _admin_key(settings: Settings) -> str:
    if settings.api_key and (given := settings.api_key.get_secret_value().strip()):
        return given
    path = settings.home / API_KEY_FILE
    path.touch(mode=0o600)
    if not path.read_text().strip():
        path.write_text(secrets.token_urlsafe(32))
    return path.read_text().strip()

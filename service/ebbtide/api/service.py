"""Puts the service together, and takes it apart in the reverse order."""

import secrets
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from ebbtide import limits
from ebbtide.api.gate import Gate
from ebbtide.api.listening import choose_address, host_of
from ebbtide.api.memory_service import MemoryService
from ebbtide.api.startup import open_context
from ebbtide.errors import FailedPreconditionError
from ebbtide.home import ADDRESS_FILE, API_KEY_FILE
from ebbtide.memory.context import Clock, Context
from ebbtide.memory.writer import Writer
from ebbtide.settings import Settings
from ebbtide.v1 import memory_pb2, memory_pb2_grpc
from ebbtide_graph.errors import StoreError
from ebbtide_graph.private import PrivateNeo4jError

GRACE_SECONDS = 5

SERVICE_NAMES = [
    service.full_name
    for contract in (memory_pb2,)
    for service in contract.DESCRIPTOR.services_by_name.values()
]


@dataclass(frozen=True, slots=True, kw_only=True)
class Service:
    address: str
    api_key: str
    context: Context


@asynccontextmanager
async def open_service(settings: Settings, clock: Clock) -> AsyncIterator[Service]:
    wanted_address = choose_address(settings.address)
    async with AsyncExitStack() as resources:
        try:
            settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            context = await open_context(settings, clock, resources)
        except (StoreError, PrivateNeo4jError, OSError) as error:
            raise FailedPreconditionError(str(error)) from error
        api_key = (
            settings.api_key.get_secret_value() if settings.api_key else _home_key(settings.home)
        )
        writer = Writer(context)
        resources.push_async_callback(writer.close)

        server = grpc.aio.server(
            interceptors=[Gate(api_key)],
            options=[
                ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
                # Otherwise two services can share a port, and each gets some of the calls.
                ("grpc.so_reuseport", 0),
            ],
        )
        memory_pb2_grpc.add_MemoryServiceServicer_to_server(MemoryService(context, writer), server)
        health_service = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(health_service, server)
        reflection.enable_server_reflection(
            [*SERVICE_NAMES, health.SERVICE_NAME, reflection.SERVICE_NAME], server
        )
        for name in SERVICE_NAMES:
            await health_service.set(name, health_pb2.HealthCheckResponse.SERVING)

        address = f"{host_of(wanted_address)}:{server.add_insecure_port(wanted_address)}"
        await server.start()
        resources.push_async_callback(server.stop, GRACE_SECONDS)
        address_file = settings.home / ADDRESS_FILE
        address_file.write_text(address)
        resources.callback(address_file.unlink, missing_ok=True)
        yield Service(address=address, api_key=api_key, context=context)


def _home_key(home: Path) -> str:
    path = home / API_KEY_FILE
    path.touch(mode=0o600)
    if not path.read_text().strip():
        path.write_text(secrets.token_urlsafe(32))
    return path.read_text().strip()

"""Opens the service: checks its settings, and starts Neo4j before anything else that is slow."""

import asyncio
import os
import stat
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from prometheus_client import start_http_server

from ebbtide.api.connecting import connect, naming_the_cause
from ebbtide.api.listening import choose_address, tls_credentials
from ebbtide.api.llm_settings import check_llm_settings
from ebbtide.core.context import Clock
from ebbtide.errors import FailedPreconditionError
from ebbtide.settings import Settings

if TYPE_CHECKING:
    from ebbtide.api.service import Service


@asynccontextmanager
async def open_service(settings: Settings, clock: Clock) -> AsyncIterator["Service"]:
    credentials = tls_credentials(settings)
    check_llm_settings(settings)
    address = choose_address(settings.address)
    async with AsyncExitStack() as resources:
        if settings.metrics_port:
            _serve_metrics(settings.metrics_host, settings.metrics_port, resources)
        with naming_the_cause():
            _make_private(settings.home)
            connecting = asyncio.create_task(connect(settings, resources))
            resources.callback(connecting.cancel)
            await asyncio.sleep(0)
            # These take over a second to import, which Neo4j spends on its own start.
            from ebbtide.api.service import assemble
            from ebbtide.api.startup import open_context

            context = await open_context(settings, clock, connecting, resources)
        yield await assemble(settings, context, address, credentials, resources)


def _serve_metrics(host: str, port: int, resources: AsyncExitStack) -> None:
    try:
        server, _ = start_http_server(port, addr=host.strip("[]"))
    except OSError as error:
        raise FailedPreconditionError(
            f"Cannot serve metrics on port {port} of {host}: {error.strerror}. Choose another with "
            "EBBTIDE_METRICS_PORT or EBBTIDE_METRICS_HOST."
        ) from error
    resources.callback(server.server_close)
    resources.callback(server.shutdown)


def _make_private(home: Path) -> None:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A folder that others share, such as /tmp, is not ours to close. What is put in it is private.
    if home.stat().st_uid == os.getuid() and not home.stat().st_mode & stat.S_ISVTX:
        home.chmod(0o700)

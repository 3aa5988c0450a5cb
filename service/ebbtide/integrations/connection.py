"""Reaches the service for each call of an agent, and starts the local one if none is running."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import filelock

from ebbtide import AsyncClient, EbbtideError
from ebbtide.client.target import is_local
from ebbtide.errors import UnavailableError
from ebbtide.home import ADDRESS_FILE, default_home
from ebbtide_graph.private.watchdog import WatchedProcess

# Less than a tool call may take, so that the agent hears why nothing was done.
SECONDS_TO_WAIT = 35
STARTING = "STARTING"
_LOG_LINES_QUOTED = 5


class Connection:
    """A service that it starts ends with this process. Other agents then start their own."""

    def __init__(self, namespace: str, *, may_start: bool) -> None:
        self._namespace = namespace
        self._home = default_home().resolve()
        self._log = self._home / "service.log"
        address = os.environ.get("EBBTIDE_ADDRESS")
        self.may_start = may_start and (not address or is_local(address))
        # Held by the one agent whose service it is, so that the others wait for that.
        self._ownership = filelock.FileLock(self._home / "mcp.lock")
        self._service: WatchedProcess | None = None

    @property
    def owns_service(self) -> bool:
        return self._service is not None and self._service.exit_status is None

    @asynccontextmanager
    async def warming_up(self, _server: object) -> AsyncIterator[None]:
        """Begins the start at once, without holding up the handshake."""

        async def start() -> None:
            # The first tool call meets the same trouble, and reports it.
            with suppress(EbbtideError, OSError):
                if self.may_start and not await self.is_running():
                    self._start()

        starting = asyncio.create_task(start())
        try:
            yield
        finally:
            starting.cancel()

    @asynccontextmanager
    async def client(self) -> AsyncIterator[AsyncClient]:
        await self._await_service()
        # Made for each call, since a service that starts again may take another port.
        async with AsyncClient(self._namespace) as client:
            yield client

    async def _await_service(self) -> None:
        try:
            async with asyncio.timeout(SECONDS_TO_WAIT):
                while self.may_start and not await self.is_running():
                    self._notice_exit()
                    self._start()
                    await asyncio.sleep(0.25)
        except TimeoutError:
            raise UnavailableError(
                "Ebbtide is still starting, and nothing was done. A first start downloads its "
                f"database and models: try again in a minute. Its log is {self._log}.",
                reason=STARTING,
            ) from None

    async def is_running(self) -> bool:
        is_named = os.environ.get("EBBTIDE_ADDRESS") or os.environ.get("EBBTIDE_API_KEY")
        if not (is_named or (self._home / ADDRESS_FILE).exists()):
            # Whatever holds the default port belongs to another home.
            return False
        try:
            async with AsyncClient(self._namespace) as client:
                await client.get("mem_probe")
        except UnavailableError as error:
            return error.reason != "UNREACHABLE"
        except EbbtideError:
            pass
        return True

    def _start(self) -> None:
        """Does nothing while this agent's service, or another's, is on its way."""
        if self._service:
            return
        self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(filelock.Timeout):
            self._ownership.acquire(blocking=False)
            command = [sys.executable, "-P", "-m", "ebbtide.cli", "serve"]
            self._service = WatchedProcess(command, self._service_environment(), self._log)

    def _notice_exit(self) -> None:
        service = self._service
        if not service or service.exit_status is None:
            return
        service.stop()
        self._service = None
        self._ownership.release(force=True)
        if service.exit_status != 0:
            last_lines = self._log.read_text(errors="replace").splitlines()[-_LOG_LINES_QUOTED:]
            said = "\n".join(last_lines)
            raise UnavailableError(f"Ebbtide stopped, and the next call starts it again:\n{said}")

    def _service_environment(self) -> dict[str, str]:
        environment = os.environ | {"EBBTIDE_HOME": str(self._home)}
        # A service takes its EBBTIDE_API_KEY as the admin key, which a limited one must not become.
        if environment.get("EBBTIDE_API_KEY", "").strip().startswith("ebbtide_key_"):
            del environment["EBBTIDE_API_KEY"]
        return environment

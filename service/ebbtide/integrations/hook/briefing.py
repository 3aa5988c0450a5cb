"""Gets the brief for a session that is starting, in the time that a user will wait for it."""

import asyncio
from subprocess import Popen

from ebbtide import AsyncClient, Brief
from ebbtide.errors import DeadlineExceededError, UnavailableError
from ebbtide.integrations.connection import Connection

SECONDS_TO_WAIT = 20.0


def await_brief(namespace: str, may_start: bool, worker: Popen[bytes]) -> Brief:
    """It is the worker that starts a service, since one started here would end with the hook."""

    async def fetch() -> Brief:
        connection = Connection(namespace, may_start=may_start)
        while connection.may_start:
            has_ended = worker.poll() is not None
            if await connection.is_running():
                break
            if has_ended:
                raise UnavailableError("the service did not start. `ebbtide serve` says why.")
            await asyncio.sleep(0.25)
        async with AsyncClient(namespace) as client:
            # Nobody asked for these memories, so being given is no sign that they are of use.
            return await client.brief(peek=True)

    try:
        return asyncio.run(asyncio.wait_for(fetch(), SECONDS_TO_WAIT))
    except TimeoutError:
        raise DeadlineExceededError(
            "the service is not ready yet, so this session has no brief. It will still be stored."
        ) from None

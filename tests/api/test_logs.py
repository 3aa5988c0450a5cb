"""What the service's log leaves out."""

import json
import subprocess
import sys

ABANDON_TWO_TASKS = """
import asyncio, socket
from ebbtide.logs import log_to_stderr

async def reset():
    raise ConnectionResetError

async def main():
    with socket.socket() as deaf, socket.socket() as caller:
        deaf.bind(("127.0.0.1", 0))
        caller.setblocking(False)
        refused = asyncio.get_running_loop().sock_connect(caller, deaf.getsockname())
        await asyncio.wait([asyncio.create_task(each) for each in (refused, reset())])

log_to_stderr("info")
asyncio.run(main())
"""


def test_of_abandoned_tasks_only_a_refused_connect_goes_unreported():
    log = subprocess.run(
        [sys.executable, "-c", ABANDON_TWO_TASKS], capture_output=True, check=True, timeout=60
    ).stderr
    errors = [json.loads(line)["errors"][0]["type"] for line in log.splitlines()]
    assert errors == ["ConnectionResetError"]

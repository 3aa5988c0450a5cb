"""A program that stores the backlog, and that starts the service if none is running."""

import asyncio
import json
import logging
import os
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from ebbtide import AsyncClient, EbbtideError
from ebbtide.errors import UnavailableError
from ebbtide.integrations import claude_code
from ebbtide.integrations.connection import STARTING, Connection
from ebbtide.integrations.hook.backlog import Backlog
from ebbtide.integrations.turns import as_messages

log = logging.getLogger(__name__)

# Time for upkeep to go over the new turns, and for the next session to find the service ready.
SECONDS_TO_KEEP_SERVICE = 15 * 60
# The service of a session's MCP server stops just as that session is to be stored.
PAUSES_AFTER_A_STOP = (1, 3, 10)
# A first start downloads the database and the models.
MOST_WAITS_FOR_A_START = 50


async def work(namespace: str, *, may_start: bool) -> None:
    connection, backlog = Connection(namespace, may_start=may_start), Backlog(namespace)
    pauses = iter(PAUSES_AFTER_A_STOP if connection.may_start else ())
    for _ in range(MOST_WAITS_FOR_A_START):
        try:
            async with connection.client() as client:
                await _store_backlog(client, backlog)
            break
        except UnavailableError as error:
            if (pause := 0 if error.reason == STARTING else next(pauses, None)) is None:
                log.error("The transcripts wait for the next session. %s", error)
                break
            await asyncio.sleep(pause)
    while connection.owns_service and backlog.seconds_unused < SECONDS_TO_KEEP_SERVICE:
        await asyncio.sleep(1)


async def _store_backlog(client: AsyncClient, backlog: Backlog) -> None:
    """Workers may overlap, since the service passes over the turns that it has."""
    for entry in backlog.entries():
        try:
            await _store(client, Path(os.fsdecode(entry.read_bytes())))
        except FileNotFoundError:
            # Nothing was said in that session, or another worker has stored it.
            pass
        except UnavailableError:
            raise
        except (EbbtideError, OSError) as error:
            log.error("%s waits for the next session. %s", entry, error)
            continue
        entry.unlink(missing_ok=True)


async def _store(client: AsyncClient, transcript: Path) -> None:
    for thread, messages in _threads(transcript).items():
        result = await client.remember_conversation(
            messages, thread=thread, metadata={"imported_from": "claude-code"}
        )
        for error in filter(None, (each.error for each in result.turns)):
            log.warning("A turn of %s was refused, as %s.", transcript, error.reason)


def _threads(transcript: Path) -> dict[str, list[dict[str, Any]]]:
    """As `ebbtide import` would send them, so that neither stores what the other has."""
    threads: dict[str, list[dict[str, Any]]] = defaultdict(list)
    with transcript.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            try:
                entry = json.loads(line)
                # A fork opens with copies of turns, which are stored with their own session.
                if not entry.get("forkedFrom") and (turn := claude_code.turn_in(entry, Counter())):
                    threads[str(entry["sessionId"])] += as_messages(turn)[0]
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                log.warning("Line %d of %s cannot be read.", number, transcript)
    return threads


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s")
    asyncio.run(work(sys.argv[1], may_start=sys.argv[2] == "start"))

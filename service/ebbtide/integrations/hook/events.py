"""Answers Claude Code. Whatever can take long is left to a worker that outlives the session."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from ebbtide.integrations.hook.backlog import Backlog

_SECONDS_OVERDUE = 24 * 3600


def answer(given: bytes, namespace: str, *, may_start: bool) -> dict[str, Any]:
    """The hook's output. A `systemMessage` is shown to the user, and not to the model."""
    try:
        return _answer(json.loads(given), namespace, may_start)
    except Exception as error:
        # No trouble with memory is a reason to disturb a session.
        return {"systemMessage": f"Ebbtide's hook: {error}"}


def _answer(event: dict[str, Any], namespace: str, may_start: bool) -> dict[str, Any]:
    name, backlog = event.get("hook_event_name"), Backlog(namespace)
    if name not in ("SessionStart", "PreCompact", "SessionEnd"):
        raise ValueError(f"it does not answer the event {name!r:.40}.")
    backlog.note_use()
    if name != "SessionStart":
        backlog.add(Path(event["transcript_path"]).expanduser().absolute())
        _start_worker(backlog, namespace, may_start)
        return {}

    # Imported here, as the end of a session has no time to spare.
    from ebbtide.integrations.hook.briefing import await_brief

    output: dict[str, Any] = {}
    if backlog.seconds_waited > _SECONDS_OVERDUE:
        output["systemMessage"] = f"Ebbtide has yet to store earlier sessions. See {backlog.log}."
    brief = await_brief(namespace, may_start, _start_worker(backlog, namespace, may_start))
    if brief.hits:
        output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": brief.text}
    return output


def _start_worker(backlog: Backlog, namespace: str, may_start: bool) -> subprocess.Popen[bytes]:
    """It shares no pipe with the hook, since Claude Code waits until those close."""
    module = "ebbtide.integrations.hook.worker"
    with backlog.log.open("ab") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", module, namespace, "start" if may_start else "no-start"],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )

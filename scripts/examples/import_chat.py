#!/usr/bin/env python3
"""Imports what you said in a ChatGPT export (conversations.json). Safe to run again.

Prints a JSON count of the outcomes, and exits with 1 if any message was refused.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ebbtide import Client, EbbtideError


def shown_messages(conversation: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A conversation is a tree. Branches that were edited away are left out."""
    branch = []
    node_id = conversation["current_node"]
    while node_id:
        node = conversation["mapping"][node_id]
        branch.append(node["message"])
        node_id = node["parent"]
    return filter(None, reversed(branch))


def notes_of(conversation: dict[str, Any], roles: set[str]) -> Iterator[dict[str, Any]]:
    for message in shown_messages(conversation):
        role = message["author"]["role"]
        parts = message["content"].get("parts") or []
        text = "\n".join(part for part in parts if isinstance(part, str)).strip()
        if text and role in roles:
            seconds = message["create_time"] or conversation["create_time"]
            yield {
                "text": text,
                "source": role,
                "thread": conversation["id"],
                "observed_at": datetime.fromtimestamp(seconds, UTC),
                # An assistant's guess must never retire something that you said.
                "judge": role == "user",
                "request_id": f"chat:{conversation['id']}:{message['id']}",
            }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("-n", "--namespace", default="default")
    parser.add_argument("--replies", action="store_true", help="import the assistant's side too")
    options = parser.parse_args()

    roles = {"user", "assistant"} if options.replies else {"user"}
    try:
        conversations = json.loads(options.file.read_bytes())
        notes = [note for each in conversations for note in notes_of(each, roles)]
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read {options.file} as a ChatGPT export: {error!r}")
    notes.sort(key=lambda note: note["observed_at"])

    outcomes: Counter[str] = Counter()
    with Client(options.namespace) as memory:
        for note, result in zip(notes, memory.remember_each(notes), strict=True):
            if result.error is None:
                outcomes["skipped" if result.replayed else result.outcome] += 1
            else:
                outcomes["refused"] += 1
                print(f"{note['request_id']!r}: {result.error}", file=sys.stderr)
    print(json.dumps(outcomes))
    return 1 if outcomes["refused"] else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except EbbtideError as error:
        sys.exit(str(error))

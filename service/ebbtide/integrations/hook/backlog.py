"""The transcripts that wait to be stored. It holds their paths, and none of their words."""

import hashlib
import os
import time
from pathlib import Path

from ebbtide.home import default_home


class Backlog:
    def __init__(self, namespace: str) -> None:
        self._home = default_home().resolve()
        self.log = self._home / "hook.log"
        # A session that names another service or namespace must not send these there.
        destination = repr((os.environ.get("EBBTIDE_ADDRESS", ""), namespace)).encode()
        self._folder = self._home / "hook" / hashlib.sha256(destination).hexdigest()[:16]

    def note_use(self) -> None:
        self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(parents=True, exist_ok=True)
        self.log.touch(mode=0o600)

    @property
    def seconds_unused(self) -> float:
        return time.time() - self.log.stat().st_mtime

    def add(self, transcript: Path) -> None:
        """Always as a new entry, since the transcript may have grown while it was being stored."""
        draft = self._folder / f"{time.time_ns()}-{os.getpid()}"
        draft.write_bytes(os.fsencode(transcript))
        draft.rename(draft.with_suffix(".waiting"))

    def entries(self) -> list[Path]:
        """Oldest first. Each holds a transcript's path, and is deleted once that is stored."""
        return sorted(self._folder.glob("*.waiting"))

    @property
    def seconds_waited(self) -> float:
        added = [int(each.name.partition("-")[0]) / 1e9 for each in self.entries()]
        return time.time() - added[0] if added else 0.0

"""Ends a child process when its owner dies, even by SIGKILL.

Run as a program, this reads the child's id from a pipe that only the owner holds. The system closes
that pipe when the owner dies. Unlike Linux's parent-death signal this works on every platform, and
is not set off when the thread that started the child ends.
"""

import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

_SECONDS_TO_STOP = 30


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _has_ended(process: psutil.Process) -> bool:
    # A JVM shows as a zombie while its other threads are still exiting, with its files locked.
    try:
        return not is_alive(process) and (not process.is_running() or process.num_threads() <= 1)
    except psutil.NoSuchProcess:
        return True


def end_process(process: psutil.Process) -> None:
    """Ask a process to stop, kill it if it will not, and wait until it has ended."""
    for send_signal in (process.terminate, process.kill):
        with suppress(psutil.NoSuchProcess):
            send_signal()
        deadline = time.monotonic() + _SECONDS_TO_STOP
        while time.monotonic() < deadline:
            if _has_ended(process):
                return
            time.sleep(0.02)


class WatchedProcess:
    """A child that cannot outlive this process, and that a terminal's Ctrl-C does not reach."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str], log: Path) -> None:
        with log.open("wb") as output:
            self._watchdog = subprocess.Popen(
                [sys.executable, "-P", __file__],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                bufsize=0,
                start_new_session=True,
            )
            try:
                self._child = subprocess.Popen(
                    command,
                    env=environment,
                    cwd=log.parent,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
            except BaseException:
                self._watchdog.communicate()
                raise
        self.pid = self._child.pid
        assert self._watchdog.stdin is not None
        self._watchdog.stdin.write(b"%d\n" % self.pid)

    @property
    def exit_status(self) -> int | None:
        return self._child.poll()

    def stop(self) -> None:
        self._child.terminate()
        try:
            self._child.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()
        self._watchdog.communicate()


def _watch() -> None:
    if pid := sys.stdin.readline():
        with suppress(psutil.NoSuchProcess):
            child = psutil.Process(int(pid))  # Taken now, so that a reused id is never signalled.
            sys.stdin.read()
            end_process(child)


if __name__ == "__main__":
    _watch()

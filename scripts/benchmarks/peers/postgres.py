"""A throwaway Postgres on loopback, for the peers that keep their memories in one."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def postgres(programs: Path, folder: Path) -> Iterator[str]:
    """Gives its URL."""
    # Postgres refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None

    def run(program: str, *arguments: str) -> None:
        command = [str(programs / program), "-D", str(folder), *arguments]
        subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    if not folder.exists():
        folder.mkdir()
        if user:
            shutil.chown(folder, user)
        run("initdb", "--username=peer", "--auth=trust", "--encoding=UTF8")
    port = free_port()
    options = f"-h 127.0.0.1 -p {port} -k '' -c shared_buffers=512MB"
    run("pg_ctl", "start", "--wait", "--timeout=600", "--log=log", f"--options={options}")
    try:
        yield f"postgresql://peer@127.0.0.1:{port}/postgres"
    finally:
        run("pg_ctl", "stop", "--wait", "--timeout=600")

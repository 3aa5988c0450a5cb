"""Replicas of the service, as real processes on one Neo4j."""

import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

from ebbtide_graph.private import Endpoint


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def environment(home: Path, endpoint: Endpoint | None, **settings: object) -> dict[str, str]:
    """Nothing of the caller's own Ebbtide or Neo4j is passed on, but for its downloads."""
    shared = ("EBBTIDE_CACHE", "EBBTIDE_MAVEN_MIRROR")
    values = {
        name: value
        for name, value in os.environ.items()
        if name in shared or not name.startswith(("EBBTIDE_", "NEO4J_"))
    }
    if endpoint:
        values |= {"NEO4J_URI": endpoint.uri, "NEO4J_PASSWORD": endpoint.password}
    settings = {"home": home, **settings}
    return values | {f"EBBTIDE_{name.upper()}": str(value) for name, value in settings.items()}


class Replica:
    """`ebbtide serve`, always at the same address. With no endpoint it runs its own Neo4j."""

    api_key = "only-for-this-run"

    def __init__(self, home: Path, endpoint: Endpoint | None, **settings: object) -> None:
        self.address = f"127.0.0.1:{free_port()}"
        self.home = home
        self.log = home.with_suffix(".log")
        self.is_up = threading.Event()
        self.environment = environment(
            home, endpoint, **{"address": self.address, "api_key": self.api_key, **settings}
        )
        self.process: subprocess.Popen[str] | None = None

    def start(self) -> bool:
        """Waits until it is ready. False if it exits instead."""
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "ebbtide.cli", "serve"],
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        assert self.process.stdout is not None
        with self.process.stdout as output:
            is_ready = "is ready" in output.readline()
        if is_ready:
            self.is_up.set()
        else:
            self.process.wait()
        return is_ready

    def kill(self) -> None:
        self.is_up.clear()
        if self.process:
            self.process.kill()
            self.process.wait()

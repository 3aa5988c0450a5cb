"""The private Neo4j's folder in an Ebbtide home: its settings, password and last launch."""

import hashlib
import json
import os
import secrets
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from typing import NamedTuple

import psutil

from ebbtide_graph.browser import style_command
from ebbtide_graph.private.errors import PrivateNeo4jError
from ebbtide_graph.private.ports import LOOPBACK, Ports

USERNAME = "neo4j"

_HASH_ROUNDS = 1024
_LOG_LINES_QUOTED = 15


@dataclass(frozen=True)
class Endpoint:
    uri: str
    username: str
    password: str = field(repr=False)
    http_url: str


class Launch(NamedTuple):
    ports: Ports
    pid: int
    ready: bool


class Neo4jHome:
    def __init__(self, ebbtide_home: Path) -> None:
        self.path = ebbtide_home.resolve() / "neo4j"
        self.lock_file = self.path / "owner.lock"
        self.conf = self.path / "conf"
        self.logs = self.path / "logs"
        self.console_log = self.logs / "console.log"
        self.scratch = self.path / "tmp"
        self.password_file = self.path / "password"
        self.jvm_argument = f"--home-dir={self.path}"
        self._launch_file = self.path / "launch.json"

    def create(self) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.mkdir(mode=0o700, exist_ok=True)
        self.path.chmod(0o700)

    def prepare(self, ports: Ports) -> None:
        """Write all that Neo4j reads as it starts."""
        shutil.rmtree(self.scratch, ignore_errors=True)  # A killed JVM leaves its files behind.
        for folder in (self.conf, self.logs, self.scratch):
            folder.mkdir(exist_ok=True)
        template = Template(Path(__file__).with_name("neo4j.conf").read_text())
        settings = template.substitute(ports._asdict(), style_command=style_command())
        _write_durably(self.conf / "neo4j.conf", settings)
        self._seed_password()

    def _seed_password(self) -> None:
        data = self.path / "data"
        if not self.password_file.exists():
            if (data / "databases" / "system").exists():
                raise PrivateNeo4jError(
                    f"{self.password_file} is missing. Put it back, or delete "
                    f"{data / 'databases' / 'system'} and {data / 'transactions' / 'system'} "
                    "to get a new password. Those two hold no memories."
                )
            _write_durably(self.password_file, secrets.token_hex(24))
        # This is the file that `neo4j-admin dbms set-initial-password` writes, without the cost of
        # a second JVM. Every start ends with a login, which would show a change in its format.
        salt = secrets.token_bytes(32)
        digest = salt + self._password().encode()
        for _ in range(_HASH_ROUNDS):
            digest = hashlib.sha256(digest).digest()
        (data / "dbms").mkdir(parents=True, exist_ok=True)
        _write_durably(
            data / "dbms" / "auth.ini",
            f"{USERNAME}:SHA-256,{digest.hex()},{salt.hex()},{_HASH_ROUNDS}:\n",
        )

    def _password(self) -> str:
        return self.password_file.read_text().strip()

    def endpoint(self, ports: Ports) -> Endpoint:
        return Endpoint(
            uri=f"bolt://{LOOPBACK}:{ports.bolt}",
            username=USERNAME,
            password=self._password(),
            http_url=f"http://{LOOPBACK}:{ports.http}",
        )

    def record(self, launch: Launch) -> None:
        _write_durably(self._launch_file, json.dumps(launch._asdict()))

    def last_launch(self) -> Launch | None:
        try:
            saved = json.loads(self._launch_file.read_text())
            return Launch(Ports(*saved["ports"]), saved["pid"], saved["ready"])
        except (FileNotFoundError, ValueError):
            return None

    def jvm_of(self, launch: Launch) -> psutil.Process | None:
        """The launch's JVM if it still runs, and never another process that was given its id."""
        try:
            process = psutil.Process(launch.pid)
            return process if self.jvm_argument in process.cmdline() else None
        except psutil.Error:
            return None

    def quote_log(self) -> str:
        lines = self.console_log.read_text(errors="replace").splitlines()
        without_stack_frames = [line for line in lines if line.strip() and line[0] != "\t"]
        quoted = "".join(f"\n  {line}" for line in without_stack_frames[-_LOG_LINES_QUOTED:])
        return f"The end of {self.console_log}:{quoted}"


def read_endpoint(home: Path) -> Endpoint | None:
    """Where the private Neo4j of an Ebbtide home is serving, or None if it is not."""
    neo4j_home = Neo4jHome(home)
    launch = neo4j_home.last_launch()
    if launch and launch.ready and neo4j_home.jvm_of(launch):
        return neo4j_home.endpoint(launch.ports)
    return None


def _write_durably(path: Path, text: str) -> None:
    draft = path.with_suffix(".draft")
    draft.touch(mode=0o600)
    with draft.open("w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)

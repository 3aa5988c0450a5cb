"""Starting and stopping the private Neo4j."""

import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

import filelock
import neo4j
import psutil
from neo4j.exceptions import AuthError, DriverError, TransientError

from ebbtide_graph.private.class_archive import ClassArchive
from ebbtide_graph.private.errors import PrivateNeo4jError
from ebbtide_graph.private.home import Endpoint, Launch, Neo4jHome
from ebbtide_graph.private.jars import NEO4J_VERSION, fetch_jars, pinned_jars
from ebbtide_graph.private.jvm import OUT_OF_MEMORY_STATUS, neo4j_arguments, run_java
from ebbtide_graph.private.ports import Ports, choose_ports, is_listening
from ebbtide_graph.private.watchdog import WatchedProcess, end_process

# Generous, since recovery of a large store on a busy machine is slow and must not be cut short.
_SECONDS_TO_START = 600


class PrivateNeo4j:
    """A Neo4j server in a child process, with its data in `home` and its jars in `cache`.

    Any thread may call any method. As a context manager it is started on entry and stopped on exit.
    """

    def __init__(
        self,
        home: Path,
        cache: Path,
        *,
        mirror: str | None = None,
        bolt_port: int | None = None,
        http_port: int | None = None,
        heap: str = "1g",
    ) -> None:
        self._home = Neo4jHome(home)
        self._jar_folder = cache.resolve() / f"neo4j-{NEO4J_VERSION}"
        self._mirror = mirror
        self._bolt_port = bolt_port
        self._http_port = http_port
        self._heap = heap
        self._ownership: filelock.BaseFileLock | None = None
        self._jvm: WatchedProcess | None = None
        self._archive: ClassArchive | None = None
        self._endpoint: Endpoint | None = None
        self._changing = threading.Lock()
        self._stopping = threading.Event()

    @property
    def running(self) -> bool:
        return self.pid is not None

    @property
    def pid(self) -> int | None:
        """The JVM's process id, while it runs."""
        jvm = self._jvm
        return jvm.pid if jvm and jvm.exit_status is None else None

    @property
    def ran_out_of_memory(self) -> bool:
        """Whether that is why the JVM has ended."""
        jvm = self._jvm
        return jvm is not None and jvm.exit_status == OUT_OF_MEMORY_STATUS

    @property
    def free_bytes(self) -> int:
        """On the disk that holds its data."""
        return shutil.disk_usage(self._home.path).free

    def kill(self) -> None:
        """For a server whose database has failed, since that waits long to shut down cleanly."""
        if pid := self.pid:
            with suppress(psutil.NoSuchProcess):
                psutil.Process(pid).kill()

    def start(self) -> Endpoint:
        """Start the server unless it runs, and wait until it accepts a login.

        After the JVM has died, this starts another on the same ports, so that drivers reconnect.
        """
        with self._changing:
            if self._endpoint and self.running:
                return self._endpoint
            try:
                self._endpoint = self._launch()
            except BaseException as error:
                self._end_jvm()
                # A failed restart keeps the home, which the caller still serves from.
                if not self._endpoint:
                    self._release_home()
                if isinstance(error, OSError):
                    raise PrivateNeo4jError(f"Neo4j cannot start: {error}") from error
                raise
            return self._endpoint

    def stop(self) -> None:
        """Shut the server down, or call off a start in progress, and free the home."""
        self._stopping.set()
        with self._changing:
            self._stopping.clear()
            self._end_jvm()
            self._release_home()
            self._endpoint = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _launch(self) -> Endpoint:
        self._claim_home()
        self._end_jvm()
        last = self._home.last_launch()
        if last and (abandoned := self._home.jvm_of(last)):
            end_process(abandoned)
        jars = fetch_jars(pinned_jars(), self._jar_folder, self._mirror, self._check_not_stopping)
        try:
            return self._run(jars, self._choose_ports(last))
        except PrivateNeo4jError as error:
            if "Address already in use" not in str(error):
                raise
        # A port can be taken in the seconds between choosing it and Neo4j's binding it.
        self._end_jvm()
        return self._run(jars, self._choose_ports(last))

    def _run(self, jars: list[Path], ports: Ports) -> Endpoint:
        self._home.prepare(ports)
        archive = ClassArchive(jars, self._jar_folder / "classes", self._home.scratch)
        arguments = [*archive.java_options(), *neo4j_arguments(self._home, self._heap)]
        self._jvm = jvm = run_java(arguments, jars, self._home.console_log)
        self._home.record(Launch(ports, jvm.pid, ready=False))
        endpoint = self._await_login(jvm, ports)
        self._home.record(Launch(ports, jvm.pid, ready=True))
        self._archive = archive
        archive.build_in_background()
        return endpoint

    def _claim_home(self) -> None:
        if self._ownership:
            return
        self._home.create()
        lock = filelock.FileLock(self._home.lock_file, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise PrivateNeo4jError(
                f"The home {self._home.path.parent} is already in use by another Ebbtide. "
                "Stop that one, or set EBBTIDE_HOME to another folder."
            ) from None
        self._ownership = lock

    def _release_home(self) -> None:
        if self._ownership:
            self._ownership.release()
            self._ownership = None

    def _choose_ports(self, last: Launch | None) -> Ports:
        remembered = last.ports if last else None
        if self._endpoint and remembered:  # A restart: drivers hold the Bolt address.
            return choose_ports(remembered.bolt, self._http_port, remembered)
        return choose_ports(self._bolt_port, self._http_port, remembered)

    def _await_login(self, jvm: WatchedProcess, ports: Ports) -> Endpoint:
        endpoint = self._home.endpoint(ports)
        deadline = time.monotonic() + _SECONDS_TO_START
        # HTTP opens last, so by then nothing is left that could fail the start.
        while not (is_listening(ports.http) and self._accepts_login(endpoint)):
            self._check_not_stopping()
            if (status := jvm.exit_status) is not None:
                raise PrivateNeo4jError(
                    f"Neo4j exited with status {status} as it started. {self._home.quote_log()}"
                )
            if time.monotonic() > deadline:
                raise PrivateNeo4jError(
                    f"Neo4j was not ready after {_SECONDS_TO_START} s. {self._home.quote_log()}"
                )
            time.sleep(0.05)
        return endpoint

    def _accepts_login(self, endpoint: Endpoint) -> bool:
        auth = (endpoint.username, endpoint.password)
        with (
            neo4j.GraphDatabase.driver(endpoint.uri, auth=auth, telemetry_disabled=True) as driver,
            suppress(DriverError, TransientError),
        ):
            try:
                driver.verify_connectivity()
            except AuthError:
                raise PrivateNeo4jError(
                    f"Neo4j refused the password in {self._home.password_file}. "
                    "If it was changed in Neo4j, write the new one to that file."
                ) from None
            return True
        return False

    def _check_not_stopping(self) -> None:
        if self._stopping.is_set():
            raise PrivateNeo4jError("Neo4j was stopped before it had started.")

    def _end_jvm(self) -> None:
        if self._jvm:
            self._jvm.stop()
            self._jvm = None
        if self._archive:
            self._archive.close()
            self._archive = None

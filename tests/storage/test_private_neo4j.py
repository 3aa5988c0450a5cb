"""The private Neo4j, with real processes and a Maven mirror on loopback."""

import hashlib
import ipaddress
import os
import signal
import socket
import stat
import subprocess
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import ProxyHandler, build_opener

import neo4j
import platformdirs
import psutil
import pytest

from ebbtide_graph.private import PrivateNeo4j, PrivateNeo4jError, jars, read_endpoint
from ebbtide_graph.private.class_archive import ClassArchive
from ebbtide_graph.private.home import Launch, Neo4jHome
from ebbtide_graph.private.jvm import run_java
from ebbtide_graph.private.ports import Ports, choose_ports
from ebbtide_graph.private.watchdog import is_alive

CACHE = platformdirs.user_cache_path("ebbtide")

OWNER = """
import pathlib, signal, sys, threading
from ebbtide_graph.private import PrivateNeo4j

signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
server = PrivateNeo4j(*map(pathlib.Path, sys.argv[1:]))
starter = threading.Thread(target=server.start)
starter.start()
starter.join()
print(server.pid, flush=True)
sys.stdin.read()
"""

SLEEPER = [sys.executable, "-c", "import time; time.sleep(120)"]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def connect(endpoint):
    auth = (endpoint.username, endpoint.password)
    return neo4j.GraphDatabase.driver(endpoint.uri, auth=auth, telemetry_disabled=True)


def notes(driver):
    found = driver.execute_query("MATCH (n:Note) RETURN n.text ORDER BY n.text", database_="neo4j")
    return [record[0] for record in found.records]


def add_note(driver, text):
    driver.execute_query("CREATE (:Note {text: $text})", text=text, database_="neo4j")


@pytest.fixture
def busy_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


class Mirror:
    def __init__(self, root):
        self.root = root
        self.requests = requests = []

        class Handler(SimpleHTTPRequestHandler):
            def log_request(self, *_):
                requests.append(self.path)

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root))
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.jars = [self.publish(f"org/example/part-{n}.jar", b"%d" % n * 999) for n in range(12)]

    def publish(self, path, content):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(content)
        return jars.Jar(hashlib.sha256(content).hexdigest(), len(content), path)

    def fetch(self, folder):
        return jars.fetch_jars(self.jars, folder, self.url, lambda: None)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setattr(jars, "_DOWNLOAD_RETRIES", 0)
    mirror = Mirror(tmp_path / "mirror")
    threading.Thread(target=mirror.server.serve_forever, args=(0.01,), daemon=True).start()
    yield mirror
    mirror.server.shutdown()
    mirror.server.server_close()


def test_simultaneous_first_starts_download_each_jar_once(mirror, tmp_path, capsys):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(mirror.fetch, [tmp_path / "cache"] * 2)
    assert first == second
    assert [path.read_bytes() for path in first] == [b"%d" % n * 999 for n in range(12)]
    assert len(mirror.requests) == 12
    printed = capsys.readouterr()
    assert "Downloading Neo4j" in printed.err
    assert not printed.out


def test_only_a_damaged_jar_is_fetched_again(mirror, tmp_path):
    damaged = mirror.fetch(tmp_path / "cache")[3]
    mirror.requests.clear()
    mirror.fetch(tmp_path / "cache")
    assert mirror.requests == []
    damaged.write_bytes(b"4" * 999)
    mirror.fetch(tmp_path / "cache")
    assert mirror.requests == ["/org/example/part-3.jar"]
    assert damaged.read_bytes() == b"3" * 999


def test_a_jar_with_the_wrong_checksum_is_refused(mirror, tmp_path):
    mirror.publish(mirror.jars[5].path, b"something else")
    with pytest.raises(PrivateNeo4jError, match=r"part-5\.jar .* SHA-256"):
        mirror.fetch(tmp_path / "cache")
    assert not (tmp_path / "cache" / "part-5.jar").exists()


def test_a_failed_download_names_the_mirror_but_not_its_password(mirror, tmp_path):
    address = mirror.url.replace("//", "//user:secret@")
    with pytest.raises(
        PrivateNeo4jError, match=f"Could not download .* {mirror.url}: 404"
    ) as error:
        PrivateNeo4j(tmp_path / "home", tmp_path / "cache", mirror=address).start()
    assert "secret" not in str(error.value)


def test_a_mirror_that_is_no_address_is_named(tmp_path):
    with pytest.raises(PrivateNeo4jError, match=r"mirror .*'maven'"):
        PrivateNeo4j(tmp_path / "home", tmp_path / "cache", mirror="maven").start()


def test_a_warm_start_imports_no_downloader(mirror, tmp_path):
    mirror.fetch(tmp_path / "cache")
    program = f"""
import pathlib, sys
from ebbtide_graph.private.jars import Jar, fetch_jars
fetch_jars({mirror.jars}, pathlib.Path(sys.argv[1]), {mirror.url!r}, lambda: None)
print(sorted({{"jgo", "pooch", "requests"}} & set(sys.modules)))
"""
    output = subprocess.check_output([sys.executable, "-c", program, tmp_path / "cache"], text=True)
    assert output == "[]\n"


def test_pinned_jars_can_share_one_folder(tmp_path):
    pinned = jars.pinned_jars()
    files = {jar.within(tmp_path).name for jar in pinned}
    assert len(files) == len(pinned)
    assert {f"neo4j-{jars.NEO4J_VERSION}.jar", f"neo4j-browser-{jars.BROWSER_VERSION}.jar"} <= files


def test_remembered_ports_are_reused_while_free(busy_port):
    free = choose_ports(None, None, None)
    assert choose_ports(None, None, free) == free
    moved = choose_ports(None, None, Ports(busy_port, free.http))
    assert moved.bolt != busy_port
    assert moved.http == free.http


@pytest.mark.parametrize("option", ["bolt_port", "http_port"])
def test_a_busy_port_is_named(tmp_path, busy_port, option):
    with pytest.raises(PrivateNeo4jError, match=f"port {busy_port} .* in use"):
        PrivateNeo4j(tmp_path, CACHE, **{option: busy_port}).start()


def test_a_jvm_that_exits_is_quoted_and_frees_the_home(tmp_path):
    servers = [PrivateNeo4j(tmp_path, CACHE, heap="plenty") for _ in range(2)]
    for server in servers:
        with pytest.raises(PrivateNeo4jError, match=r"(?s)status 1 .*Invalid maximum heap size"):
            server.start()
        assert not server.running
    assert read_endpoint(tmp_path) is None


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_start_ends_an_abandoned_jvm_but_no_stranger_with_its_id(tmp_path, is_ours):
    home = Neo4jHome(tmp_path)
    home.create()
    with subprocess.Popen([*SLEEPER, home.jvm_argument if is_ours else "other"]) as process:
        try:
            home.record(Launch(choose_ports(None, None, None), process.pid, ready=True))
            with pytest.raises(PrivateNeo4jError, match="heap"):
                PrivateNeo4j(tmp_path, CACHE, heap="plenty").start()
            assert process.poll() == (-signal.SIGTERM if is_ours else None)
        finally:
            process.kill()


def test_stop_calls_off_a_start(tmp_path):
    server = PrivateNeo4j(tmp_path, CACHE)
    with ThreadPoolExecutor() as pool:
        starting = pool.submit(server.start)
        wait_until(lambda: server.running or starting.done(), seconds=240)
        jvm = psutil.Process(server.pid)
        server.stop()
        with pytest.raises(PrivateNeo4jError, match="stopped before"):
            starting.result()
    assert not is_alive(jvm)


def test_the_class_archive_is_recorded_built_used_and_outdated(tmp_path):
    jar, log = tmp_path / "only.jar", tmp_path / "java.log"
    with zipfile.ZipFile(jar, "w") as content:
        content.writestr("note.txt", "")

    def archive():
        return ClassArchive([jar], tmp_path / "classes", tmp_path)

    def java_shares_classes():
        current = archive()
        java = run_java([*current.java_options(), "-version"], [jar], log)
        wait_until(lambda: java.exit_status is not None)
        assert java.exit_status == 0
        java.stop()
        current.close()
        return "sharing" in log.read_text()

    assert not java_shares_classes()
    building = archive()
    building.build_in_background()
    wait_until(lambda: any((tmp_path / "classes").glob("*.jsa")), seconds=240)
    building.close()
    assert java_shares_classes()

    (built,) = (tmp_path / "classes").glob("*.jsa")
    built.chmod(0o600)
    os.truncate(built, built.stat().st_size // 2)
    assert not java_shares_classes()

    os.utime(jar, (0, 0))
    assert "DumpLoadedClassList" in archive().java_options()[0]


def check_is_private(home, jvm, endpoint):
    sockets = jvm.net_connections("inet")
    assert {f"{each.laddr.port}" for each in sockets} == {
        address.rpartition(":")[2] for address in (endpoint.uri, endpoint.http_url)
    }
    for each in sockets:
        assert each.type == socket.SOCK_STREAM
        assert ipaddress.ip_address(each.laddr.ip.removeprefix("::ffff:")).is_loopback
    assert stat.S_IMODE(home.stat().st_mode) == 0o700
    assert stat.S_IMODE((home / "neo4j").stat().st_mode) == 0o700
    assert endpoint.password not in f"{jvm.cmdline()} {jvm.environ()} {endpoint}"
    with (
        neo4j.GraphDatabase.driver(endpoint.uri, auth=("neo4j", "neo4j")) as driver,
        pytest.raises(neo4j.exceptions.AuthError),
    ):
        driver.verify_connectivity()
    with build_opener(ProxyHandler({})).open(f"{endpoint.http_url}/browser/") as page:
        assert b"Neo4j Browser" in page.read()
        assert page.headers["Content-Security-Policy"].startswith("default-src 'self'")


@pytest.mark.timeout(600)
def test_life_of_a_home(tmp_path):
    """One story rather than many tests, since each JVM start takes seconds."""
    home = tmp_path / "a home, déjà vu"
    with subprocess.Popen(
        [sys.executable, "-c", OWNER, home, CACHE],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as owner:
        jvm = psutil.Process(int(owner.stdout.readline()))
        endpoint = read_endpoint(home)
        check_is_private(home, jvm, endpoint)
        with pytest.raises(PrivateNeo4jError, match="already in use"):
            PrivateNeo4j(home, CACHE).start()

        os.killpg(owner.pid, signal.SIGINT)  # As a terminal does on Ctrl-C.
        assert owner.stdout.readline() == "interrupted\n"
        with connect(endpoint) as driver:
            add_note(driver, "after Ctrl-C")

        children = psutil.Process(owner.pid).children(recursive=True)
        assert jvm in children
        owner.kill()
    wait_until(lambda: not any(map(is_alive, children)))
    assert read_endpoint(home) is None

    before = set(psutil.Process().children())
    with PrivateNeo4j(home, CACHE) as server, connect(endpoint) as driver:
        assert server.start() == endpoint
        add_note(driver, "before the crash")
        os.kill(server.pid, signal.SIGKILL)
        wait_until(lambda: not server.running)

        assert server.start() == endpoint
        assert notes(driver) == ["after Ctrl-C", "before the crash"]
    assert set(psutil.Process().children()) <= before
    assert "Stopped." in Neo4jHome(home).console_log.read_text()
    assert read_endpoint(home) is None

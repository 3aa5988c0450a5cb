"""One real Neo4j and one real service for the whole run. Each test gets a namespace of its own."""

import json
import os
import socket
import time
import uuid
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import neo4j
import pytest

from ebbtide import Client
from ebbtide.api.embedded import running_service
from ebbtide.cli.main import main
from ebbtide.models.judge.verdicts import Look, Relation, Verdict
from ebbtide.reading.claims import Claim, ClaimKind, Reading
from ebbtide.reading.wording import sentence_ends
from ebbtide.settings import Neo4jSettings, Settings
from ebbtide_graph import private
from ebbtide_graph.private import PrivateNeo4j

# A developer's own settings must never point a test at their data.
for variable in [name for name in os.environ if name.startswith(("EBBTIDE_", "NEO4J_"))]:
    if variable not in ("EBBTIDE_CACHE", "EBBTIDE_MAVEN_MIRROR"):
        del os.environ[variable]

# These servers are short-lived, and the JVM's optimising compiler would take 40% of their time.
os.environ["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m"


class Clock:
    """Runs with the wall clock, from wherever it was last put."""

    def __init__(self):
        self.offset = timedelta(0)

    def __call__(self):
        return datetime.now(UTC) + self.offset

    @property
    def now(self):
        return self()

    def advance(self, **amount):
        self.offset += timedelta(**amount)

    def set(self, moment):
        self.offset = moment - datetime.now(UTC)


@pytest.fixture(scope="session")
def shared_clock():
    return Clock()


@pytest.fixture
def clock(shared_clock):
    yield shared_clock
    shared_clock.offset = timedelta(0)


@pytest.fixture(scope="session")
def endpoint(tmp_path_factory):
    defaults = Settings()
    server = PrivateNeo4j(
        tmp_path_factory.mktemp("graph"), defaults.cache, mirror=defaults.maven_mirror
    )
    try:
        yield server.start()
    finally:
        server.stop()


@pytest.fixture(scope="session")
def make_settings(endpoint, tmp_path_factory):
    """Settings for a service on the shared Neo4j, with the loop off unless asked for."""

    def make(**overrides):
        shared = Neo4jSettings(
            uri=endpoint.uri, username=endpoint.username, password=endpoint.password
        )
        defaults = {"address": "127.0.0.1:0", "upkeep": False, "neo4j": shared}
        return Settings(**{"home": tmp_path_factory.mktemp("home"), **defaults, **overrides})

    return make


@pytest.fixture(scope="session")
def service(make_settings, shared_clock):
    with running_service(make_settings(), shared_clock) as running:
        yield running


@pytest.fixture
def own_service(make_settings, clock):
    """Starts a further service. It is a replica of the shared one unless `neo4j` is given."""
    with ExitStack() as stack:
        yield lambda **overrides: stack.enter_context(
            running_service(make_settings(**overrides), clock)
        )


@pytest.fixture
def connect(service):
    with ExitStack() as stack:

        def open_client(namespace=None, *, to=service, **options):
            options = {"address": to.address, "api_key": to.api_key, "timeout": 120, **options}
            namespace = namespace or f"test-{uuid.uuid4().hex[:12]}"
            return stack.enter_context(Client(namespace=namespace, **options))

        yield open_client


@pytest.fixture
def memory(connect):
    return connect()


class LiteralJudge:
    """Each sentence is a state, which ends when a later one has the same words but the last."""

    def __init__(self, judge):
        self.judge = judge
        # Otherwise it sees nothing until the second look.
        self.is_quick = True

    async def read(self, texts):
        spans = (pairwise([0, *sentence_ends(each)]) for each in texts)
        claims = (tuple(Claim(*span, ClaimKind.STATE) for span in each) for each in spans)
        return [*map(Reading, texts, claims)]

    async def compare(self, pairs, look):
        return [self._verdict(*each, self.is_quick or look is Look.SECOND) for each in pairs]

    def _verdict(self, earlier, later, is_sure):
        values = dict(later.words_of(each).rpartition(" ")[::2] for each in later.facts)
        claims = {each: earlier.words_of(each).rpartition(" ") for each in earlier.facts}
        ended = tuple(x for x, (frame, _, was) in claims.items() if values.get(frame, was) != was)
        if not (ended and is_sure):
            return Verdict(Relation.COMPATIBLE, 0.99)
        return Verdict(Relation.SUPERSEDES, 0.99, len(ended) < len(claims), ended)


@pytest.fixture
def literal_judge(service, monkeypatch):
    """For tests of what follows from a verdict, which must not hang on a network's odds."""
    literal = LiteralJudge(service.context.judge)
    monkeypatch.setattr(literal.judge, "compare", literal.compare)
    monkeypatch.setattr(service.context.reader, "read", literal.read)
    return literal


@pytest.fixture(scope="session")
def cypher(endpoint, service):
    auth = endpoint.username, endpoint.password
    with neo4j.GraphDatabase.driver(
        endpoint.uri, auth=auth, telemetry_disabled=True, notifications_min_severity="OFF"
    ) as driver:

        def run(query, /, **parameters):
            with driver.session(database="neo4j") as session:
                return session.run(query, parameters).data()

        yield run


@pytest.fixture
def unused_address():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"127.0.0.1:{free.getsockname()[1]}"


@pytest.fixture
def service_env(service, tmp_path):
    return os.environ | {
        "EBBTIDE_ADDRESS": service.address,
        "EBBTIDE_API_KEY": service.api_key,
        "EBBTIDE_HOME": str(tmp_path / "home"),
    }


@dataclass(frozen=True)
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def ebbtide(service_env, memory, monkeypatch, capsys):
    """Runs a command in this process, in the namespace of `memory`."""
    for name, value in (service_env | {"EBBTIDE_NAMESPACE": memory.namespace}).items():
        monkeypatch.setenv(name, value)

    def run(*arguments):
        capsys.readouterr()
        return Ran(main([str(each) for each in arguments]), *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def loop_neo4j(tmp_path_factory):
    """A Neo4j apart, since a loop tends every namespace in its store."""
    defaults = Settings()
    home = tmp_path_factory.mktemp("loop-graph")
    with private.PrivateNeo4j(home, defaults.cache, mirror=defaults.maven_mirror) as server:
        found = server.start()
        yield Neo4jSettings(uri=found.uri, username=found.username, password=found.password)


@pytest.fixture(scope="session")
def loop_service(loop_neo4j, shared_clock, tmp_path_factory):
    """A service whose loop runs by itself. `catch_up()` waits until it has nothing left to do."""
    settings = Settings(
        home=tmp_path_factory.mktemp("home"),
        address="127.0.0.1:0",
        upkeep_tick_seconds=0.2,
        upkeep_share=0.5,
        neo4j=loop_neo4j,
    )
    with running_service(settings, shared_clock) as running:
        yield running


@pytest.fixture
def tended(loop_service):
    """A client on a fresh namespace of `loop_service`, paused afterwards to spare later tests."""
    address, api_key = loop_service.address, loop_service.api_key
    with Client(f"test-{uuid.uuid4().hex[:12]}", address=address, api_key=api_key) as client:
        yield client
        client.update_policy(paused=True)


@pytest.fixture(scope="session")
def eventually():
    """Waits until a function gives something true, and gives that."""

    def wait(condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "It did not happen in time."
            time.sleep(0.2)
        return result

    return wait

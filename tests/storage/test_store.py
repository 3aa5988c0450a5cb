"""What concerns a whole store, on a Neo4j that NEO4J_URI names: formats, embedders and replicas."""

import asyncio
from contextlib import ExitStack

import neo4j
import pytest

from ebbtide import Client, State, errors
from ebbtide.api.embedded import running_service
from ebbtide.cli.main import main
from ebbtide.settings import Neo4jSettings, Settings
from ebbtide_graph import database as connection
from ebbtide_graph.admin import reembedding
from ebbtide_graph.database import Database
from ebbtide_graph.errors import IncompatibleStoreError
from ebbtide_graph.migrations import FORMAT_VERSION, MIGRATIONS, adopt_embedder, migrate
from ebbtide_graph.private import PrivateNeo4j
from ebbtide_graph.statements import statement
from faults.processes import Replica, environment


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    defaults = Settings()
    home = tmp_path_factory.mktemp("store")
    with PrivateNeo4j(home, defaults.cache, mirror=defaults.maven_mirror) as started:
        yield started.start()


@pytest.fixture
def query(server):
    """Each test begins with an empty store, in the Neo4j that this module started."""
    auth = server.username, server.password
    with neo4j.GraphDatabase.driver(
        server.uri, auth=auth, telemetry_disabled=True, notifications_min_severity="OFF"
    ) as driver:

        def run(statement, **parameters):
            return [each.data() for each in driver.execute_query(statement, parameters).records]

        run("MATCH (n) DETACH DELETE n")
        run("DROP INDEX passage_meaning IF EXISTS")
        yield run


@pytest.fixture
def serve(server, query, tmp_path):
    def start(**overrides):
        given = Neo4jSettings(uri=server.uri, password=server.password)
        fixed = {"home": tmp_path, "address": "127.0.0.1:0", "upkeep": False, "neo4j": given}
        return running_service(Settings(**fixed, **overrides))

    return start


def client_of(service, namespace="default"):
    return Client(namespace, address=service.address, api_key=service.api_key)


async def prepare(server, migrations=MIGRATIONS):
    database = Database(server.uri, server.username, server.password, "neo4j")
    try:
        await migrate(database, migrations)
        return await adopt_embedder(database, "any", 8)
    finally:
        await database.close()


def test_replicas_may_start_together_on_a_new_store(server, query):
    async def start_three():
        return await asyncio.gather(*(prepare(server) for _ in range(3)))

    assert len({each.secret for each in asyncio.run(start_three())}) == 1


def test_a_newer_format_is_refused_untouched(server, query, tmp_path):
    def everything():
        return query("MATCH (n) RETURN n"), query("SHOW INDEXES YIELD name RETURN name")

    query("CREATE (:Store {id: 'ebbtide', format_version: $newer})", newer=FORMAT_VERSION + 1)
    before, replica = everything(), Replica(tmp_path / "home", server)

    assert not replica.start()

    assert "Upgrade Ebbtide" in replica.log.read_text()
    assert everything() == before


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"password": "not-it"}, "NEO4J_PASSWORD"),
        ({"database": "missing"}, "missing"),
        ({"uri": "ftp://127.0.0.1"}, "scheme"),
    ],
)
def test_wrong_neo4j_settings_are_named(server, tmp_path, wrong, named):
    given = Neo4jSettings(**{"uri": server.uri, "password": server.password, **wrong})
    settings = Settings(home=tmp_path, address="127.0.0.1:0", neo4j=given)

    with pytest.raises(errors.FailedPreconditionError, match=named), running_service(settings):
        pass


def test_a_server_with_the_features_is_used_whatever_version_it_reports(server, query, monkeypatch):
    async def as_aura(_):
        return "Neo4j/5.27-aura"

    monkeypatch.setattr(Database, "server_agent", as_aura)

    for _ in ("a new store", "one with its indexes"):
        assert asyncio.run(prepare(server)).format_version == FORMAT_VERSION


@pytest.mark.parametrize("unknown", [("CYPHER 25", "CYPHER 99"), (" AND ", " OR ")])
def test_a_server_that_lacks_a_feature_is_refused_untouched(server, query, monkeypatch, unknown):
    """This server refuses a later language or filter as an older one refuses ours."""
    monkeypatch.setattr(connection, "statement", lambda name: statement(name).replace(*unknown))

    with pytest.raises(IncompatibleStoreError, match=r"needs Neo4j 2026\.06"):
        asyncio.run(prepare(server))

    assert not query("MATCH (n) RETURN n")


def test_a_migration_runs_once_and_again_if_it_was_cut_short(server, query):
    attempts = []

    async def to_the_next_format(_):
        attempts.append(
            query("MATCH (s:Store) RETURN [s.upgrading_from, s.format_version] AS at")[0]["at"]
        )
        if len(attempts) == 1:
            raise ConnectionError

    def start():
        return prepare(server, [*MIGRATIONS, to_the_next_format])

    with pytest.raises(ConnectionError):
        asyncio.run(start())
    asyncio.run(start())
    asyncio.run(start())

    assert attempts == [[FORMAT_VERSION, FORMAT_VERSION + 1]] * 2
    assert query("MATCH (s:Store) RETURN s.format_version AS at") == [{"at": FORMAT_VERSION + 1}]


def small_embedder(folder, service, dimensions):
    """A real sentence-transformers model, with random vectors for its words."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(service.context.embedder._tokenizer.to_str())
    model = SentenceTransformer(modules=[StaticEmbedding(tokenizer, embedding_dim=dimensions)])
    model.save(str(folder), create_model_card=False)
    return str(folder)


def test_another_embedder_is_refused_until_one_command_has_moved_every_state(
    serve, server, query, tmp_path, monkeypatch, eventually
):
    passages = (
        "MATCH (p:Passage) RETURN p.memory_id, p.position, p.text ORDER BY p.memory_id, p.position"
    )
    for name, value in environment(tmp_path, server).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(reembedding, "MEMORIES_PER_PAGE", 4)
    replace, pages = reembedding.replace_passages, []

    async def fail_on_the_second_page(database, ids, rows):
        pages.append(ids)
        if len(pages) == 2:
            raise ConnectionError
        await replace(database, ids, rows)

    monkeypatch.setattr(reembedding, "replace_passages", fail_on_the_second_page)
    with serve() as old, client_of(old) as memory:
        retired = memory.remember("The host is alder.", key="host").memory
        memory.remember("The host is birch.", key="host")
        memory.remember_many([{"text": f"Scrub took {n} ms.", "judge": False} for n in range(9)])
        memory.dream()
        before, indexed = list(memory.export())[1:], query(passages)
        smaller, same_size = (small_embedder(tmp_path / str(n), old, n) for n in (32, 384))
        for other in (smaller, same_size):
            with pytest.raises(errors.FailedPreconditionError, match="ebbtide reembed"):
                serve(embedder=other).__enter__()

        assert main(["reembed", "--embedder", smaller]) == 1

        eventually(lambda: "embedder" in memory.status().outage)
        with pytest.raises(errors.UnavailableError):
            memory.remember("A vector of the old model must not get in.")
    with pytest.raises(errors.FailedPreconditionError, match="part way"):
        serve().__enter__()

    assert main(["reembed", "--embedder", smaller]) == 0

    assert pages[2] == pages[1] and query(passages) == indexed
    with serve(embedder=smaller) as new, client_of(new) as memory:
        assert list(memory.export())[1:] == before
        assert not memory.check().violations
        [hit] = memory.recall("The host is alder.", limit=1, states=list(State))
        assert hit.memory.id == retired.id and hit.why.parts["meaning"] > 0


def test_a_replica_takes_over_from_one_killed_in_the_middle_of_a_job(
    server, query, tmp_path, eventually
):
    def runs():
        return query("MATCH (run:Run) RETURN run.status AS status")

    short = {"upkeep_lease_seconds": 4, "upkeep_tick_seconds": 0.2}
    # The first has no loop and works only when asked, so it is known which one holds the lease.
    worker = Replica(tmp_path / "worker", server, upkeep=False, **short)
    heir = Replica(tmp_path / "heir", server, **short)
    with ExitStack() as stack:
        for replica in (worker, heir):
            stack.callback(replica.kill)
            assert replica.start(), replica.log.read_text()
        first, second = (stack.enter_context(client_of(each)) for each in (worker, heir))
        second.update_policy(paused=True)
        notes = [{"text": f"Scrub took {n} ms.", "judge": False} for n in range(300)]
        second.remember_many(notes)

        # The first page to be folded also ends the run, so a later kill could come too late.
        def kill_after_its_first_page(_):
            if worker.is_up.is_set():
                worker.kill()

        with pytest.raises(errors.UnavailableError):
            first.dream(on_progress=kill_after_its_first_page)
        assert [each["status"] for each in runs()] == ["running"]
        second.update_policy(paused=False)

        eventually(lambda: not second.assess().plan and "running" not in str(runs()), seconds=240)
        assert [each["status"] for each in runs()].count("interrupted") == 1
        [abstraction] = second.list()
        assert abstraction.observation_count == len(notes)
        assert not second.check().violations

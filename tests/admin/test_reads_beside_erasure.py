"""No read fails because it met a node that an erasure was deleting."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from neo4j.exceptions import Neo4jError

from ebbtide_graph.database import Database
from ebbtide_graph.errors import StoreUnavailableError


def without_properties(value):
    """A node's map, as a read can see it in the moment that it is deleted."""
    if isinstance(value, list):
        return [without_properties(each) for each in value]
    if not isinstance(value, dict):
        return value
    if "namespace" in value and "id" in value:
        return {}
    return {name: without_properties(each) for name, each in value.items()}


def not_found(_):
    class EntityNotFound(Neo4jError):
        code = "Neo.ClientError.Statement.EntityNotFound"

    raise StoreUnavailableError("Neo4j could not finish the call.") from EntityNotFound()


def reads_of(memory):
    return [
        lambda: [hit.memory.text for hit in memory.recall("host", peek=True)],
        lambda: [each.text for each in memory.list(where={"team": "ops"})],
        lambda: memory.get(key="host").text,
        lambda: len(memory.history(memory.get(key="host").id)),
        lambda: list(memory.export())[1:],
        lambda: memory.erase(where={"team": "ops"}, validate_only=True),
        lambda: memory.remember("The host is cedar.", key="host", validate_only=True).outcome,
    ]


@pytest.fixture
def hosts(memory):
    for name in ("alder", "birch"):
        memory.remember(f"The host is {name}.", key="host", metadata={"team": "ops"})
    return memory


@pytest.mark.parametrize("tear", [without_properties, not_found])
def test_a_read_that_met_a_deletion_is_made_again(hosts, monkeypatch, tear):
    expected = [read() for read in reads_of(hosts)]
    run, torn = Database._run_alone, set()

    async def tear_each_statement_once(self, access, name, parameters):
        rows = await run(self, access, name, parameters)
        if not name.startswith(("store/", "beliefs/chain")) or name in torn:
            return rows
        torn.add(name)
        return tear(rows)

    monkeypatch.setattr(Database, "_run_alone", tear_each_statement_once)
    for read, answer in zip(reads_of(hosts), expected, strict=True):
        torn.clear()
        assert read() == answer
        assert torn


def test_reads_go_on_while_another_replica_erases(hosts, connect, own_service):
    other = connect(hosts.namespace, to=own_service())

    def write_and_erase():
        for _ in range(6):
            note = {"subject": "guest", "metadata": {"team": "ops"}, "judge": False}
            other.remember_many([{"text": f"Guest host {n} left.", **note} for n in range(25)])
            assert other.erase(subject="guest").observations == 25

    with ThreadPoolExecutor(1) as pool:
        erasing = pool.submit(write_and_erase)
        while not erasing.done():
            for read in reads_of(hosts):
                assert read()
        erasing.result()

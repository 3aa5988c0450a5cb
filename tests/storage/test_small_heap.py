"""A private Neo4j whose heap is too small for what it is asked."""

from contextlib import suppress

import pytest
from pydantic import ValidationError

from ebbtide import errors
from ebbtide.settings import Neo4jSettings, Settings
from ebbtide_graph import database

# Neo4j counts the first against its limit for transactions. It does not see the second coming.
COUNTED = "UNWIND range(1, 1000000000) AS n RETURN size(collect([n, n])) AS n"
UNCOUNTED = "RETURN size(reduce(text = $namespace, n IN range(1, 24) | text + text)) AS n"


def test_running_out_of_heap_is_named_and_the_service_recovers(
    own_service, connect, eventually, monkeypatch, caplog
):
    memory = connect(to=own_service(neo4j=Neo4jSettings(), neo4j_heap="256m"), timeout=20)
    statement = database.statement

    def ask(greedy):
        with monkeypatch.context() as patched:
            patched.setattr(
                database, "statement", lambda x: greedy if x == "admin/sizes/set" else statement(x)
            )
            patched.setattr("ebbtide.client.patience.RETRY_PAUSES", ())
            memory.set_size_limit(0)

    with pytest.raises(errors.UnavailableError, match="EBBTIDE_NEO4J_HEAP") as failure:
        ask(COUNTED)
    assert failure.value.reason == "STORE_OUT_OF_MEMORY"
    with pytest.raises(errors.UnavailableError):
        ask(UNCOUNTED)

    def outage():
        with suppress(errors.UnavailableError):
            return memory.status().outage
        return "unknown"

    eventually(lambda: "EBBTIDE_NEO4J_HEAP" in outage(), seconds=20)
    assert "EBBTIDE_NEO4J_HEAP" in caplog.text
    eventually(lambda: not outage())


@pytest.mark.parametrize("heap", ["plenty", "2", "0g", "1g -Dother"])
def test_a_heap_must_be_a_size(heap):
    with pytest.raises(ValidationError, match="neo4j_heap"):
        Settings(neo4j_heap=heap)

"""Every statement must compile, and none that a request runs may read a whole label or index."""

import re

import neo4j
import pytest

from ebbtide_graph.statements import STATEMENTS, statement

NAMES = sorted(
    path.relative_to(STATEMENTS).with_suffix("").as_posix() for path in STATEMENTS.rglob("*.cypher")
)
MAY_SCAN = (
    # An operator's work on the whole store.
    "schema/",
    "check/",
    "reembed/",
    # Their labels stay small however much is remembered.
    "erase/pending",
    "keys/page",
    "loop/due_namespaces",
)
FULL_SCAN = re.compile(r"Scan$")


@pytest.fixture(scope="module")
def operators(endpoint, service):
    auth = endpoint.username, endpoint.password
    with neo4j.GraphDatabase.driver(
        endpoint.uri, auth=auth, telemetry_disabled=True, notifications_min_severity="OFF"
    ) as driver:

        def explain(text):
            with driver.session(database="neo4j") as session:
                plan = session.run(f"EXPLAIN {text}", dimensions=384).consume().plan
            return set(_walk(plan))

        yield explain


def _walk(plan):
    yield plan["operatorType"].partition("@")[0]
    for child in plan.get("children", ()):
        yield from _walk(child)


@pytest.mark.parametrize("name", NAMES)
def test_a_statement_compiles_and_scans_nothing_whole(name, operators):
    scans = set(filter(FULL_SCAN.search, operators(statement(name))))
    assert name.startswith(MAY_SCAN) or not scans


@pytest.mark.parametrize(
    "text",
    [
        "MATCH (n {id: $id}) RETURN n",
        "MATCH (m:Memory) WHERE m.text = $text RETURN m",
        "MATCH (m:Memory) WHERE m.id ENDS WITH $id RETURN m.id",
        "MATCH ()-[edge:ASSOCIATED {namespace: $namespace, kind: $kind}]->() RETURN edge",
    ],
)
def test_a_full_scan_is_noticed(text, operators):
    assert any(map(FULL_SCAN.search, operators(text)))

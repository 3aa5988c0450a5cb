"""Every statement must compile, and none that a request runs may read a whole label or index."""

import re

import neo4j
import pytest

from ebbtide.api.embedded import running_service
from ebbtide.settings import Neo4jSettings
from ebbtide_graph.private import read_endpoint
from ebbtide_graph.statements import STATEMENTS, statement

NAMES = sorted(
    path.relative_to(STATEMENTS).with_suffix("").as_posix()
    for path in STATEMENTS.rglob("*.cypher")
    if path.parent.name != "browser"
)
# These are about the whole store, and no tenant's request runs them.
MAY_SCAN = (
    "migrations/",
    "ingest/adopt_judge",
    "admin/checks/",
    "admin/reembedding/",
    "upkeep/due_namespaces",
)
# These labels stay small however much is remembered.
SMALL_LABEL = re.compile(r":(Erasure|ApiKey)\b")


@pytest.fixture(scope="module")
def empty_store(make_settings):
    """A scan looks cheapest when there is nothing to scan, and a plan made then is kept."""
    settings = make_settings(neo4j=Neo4jSettings())
    with running_service(settings):
        yield read_endpoint(settings.home)


@pytest.fixture(scope="module")
def full_scans(empty_store):
    auth = empty_store.username, empty_store.password
    with neo4j.GraphDatabase.driver(
        empty_store.uri, auth=auth, telemetry_disabled=True, notifications_min_severity="OFF"
    ) as driver:

        def explain(text):
            with driver.session(database="neo4j") as session:
                plan = session.run(f"EXPLAIN {text}", dimensions=384).consume().plan
            return list(_scans(plan))

        yield explain


def _scans(plan):
    operator, details = plan["operatorType"].partition("@")[0], plan["args"].get("Details", "")
    if operator.endswith(("Scan", "Lookup")) and not SMALL_LABEL.search(details):
        yield f"{operator} {details}"
    for child in plan.get("children", ()):
        yield from _scans(child)


@pytest.mark.parametrize("name", NAMES)
def test_a_statement_compiles_and_scans_nothing_whole(name, full_scans):
    scans = full_scans(statement(name))
    assert name.startswith(MAY_SCAN) or not scans


@pytest.mark.parametrize(
    "text",
    [
        "MATCH (n {id: $id}) RETURN n",
        "MATCH (m:Memory) WHERE m.text = $text RETURN m",
        "MATCH (m:Memory) WHERE m.id ENDS WITH $id RETURN m.id",
        "MATCH ()-[edge:ASSOCIATED {namespace: $namespace, kind: $kind}]->() RETURN edge",
        "MATCH (a:Memory {id: $a}), (b:Memory {id: $b}) MERGE (a)-[:$($type) {kind: $kind}]->(b)",
    ],
)
def test_a_full_scan_is_noticed(text, full_scans):
    assert full_scans(text)

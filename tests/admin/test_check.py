"""Each invariant is broken once, to see that the check notices; and status, and the log."""

import json
import logging

import pytest

from ebbtide.logs import JsonFormatter
from ebbtide_graph.admin.checks import INVARIANTS

# `old` was retired by `new`.
DAMAGE = {
    "abstractions_keep_to_their_subject": (
        "SET new:Abstraction, old.subject = 'x' CREATE (new)-[:ABSTRACTS]->(old)"
    ),
    "chains_end": "CREATE (new)-[:RETIRED_BY]->(old)",
    "compressed_memories_are_stood_for": "SET new.state = 'compressed'",
    "disputes_are_between_beliefs": "CREATE (old)-[:CONTRADICTS]->(new)",
    "edges_stay_in_their_namespace": "SET old.namespace = old.namespace + '-other'",
    "entities_are_named": "CREATE (:Entity {namespace: new.namespace, key: 'x', name: 'X'})",
    "events_have_a_reason": "MATCH (old)<-[:CHANGED]-(event) SET event.reason = ''",
    "keys_have_one_value": "SET old.state = 'active'",
    "labels_show_state": "SET new:Retired",
    "names_mirror_their_memory": (
        "CREATE (new)-[:NAMES {name: 'X'}]->(:Entity {namespace: new.namespace, key: 'x'})"
    ),
    "observations_are_counted": "SET new.observation_count = 2",
    "observations_support_one_memory": "MATCH (new)<-[support:SUPPORTS]-() DELETE support",
    "only_retired_beliefs_point": "CREATE (old)-[:RETIRED_BY]->(new)",
    "passages_are_observed": "MATCH (new)<-[:OF]-(p) SET p.fingerprint = 'x'",
    "passages_mirror_their_memory": "MATCH (old)<-[:OF]-(p) SET p.state = 'active'",
    "pieces_follow_their_document": "SET new.document = 'stray.md'",
    "pins_are_not_hidden": "SET new.pinned = true, new.state = 'suppressed'",
    "retired_beliefs_end": "REMOVE old.valid_to",
    "sequences_were_given_out": "SET new.sequence = 99",
    "sizes_are_counted": (
        "MATCH (n:Namespace {name: new.namespace}) SET n.max_size = 1000, n.size = 1"
    ),
    "text_is_observed": "SET new.text = 'Rewritten.'",
    "wordings_are_indexed": "MATCH (new)<-[:OF]-(p) DETACH DELETE p",
}


@pytest.fixture
def damage(memory, cypher):
    old, new = (memory.remember(each, key="k", judge=False).memory.id for each in ("One.", "Two."))
    pair = "MATCH (old:Memory {id: $old}), (new:Memory {id: $new}) "
    yield lambda statement: cypher(pair + statement, old=old, new=new)
    cypher(pair + "SET old.namespace = new.namespace", old=old, new=new)
    memory.erase_namespace()
    cypher("MATCH (o:Observation {namespace: $name}) DETACH DELETE o", name=memory.namespace)


@pytest.mark.parametrize("invariant", INVARIANTS)
def test_a_broken_invariant_is_found(memory, damage, invariant):
    damage(DAMAGE[invariant])

    assert invariant in [each.invariant for each in memory.check().violations]


def test_the_command_fails_only_on_a_damaged_graph(ebbtide, damage):
    assert (ebbtide("check").code, ebbtide("check", "--json").json["violations"]) == (0, [])

    damage(DAMAGE["text_is_observed"])

    ran = ebbtide("check")
    assert ran.code == 1 and INVARIANTS["text_is_observed"] in ran.out


def test_status_counts_by_state_and_pages_through_namespaces(ebbtide, memory, connect, monkeypatch):
    other = connect()
    other.remember("Elsewhere.", judge=False)
    for text in ("One.", "Two.", "Two."):
        memory.remember(text, key="k", judge=False)

    assert "1 active, 1 retired, 3 observations" in ebbtide("status").out
    whole = [each.name for each in memory.status(all_namespaces=True).namespaces]
    monkeypatch.setattr("ebbtide.api.admin_service.NAMESPACES_PER_PAGE", len(whole) // 2)
    paged = [each.name for each in memory.status(all_namespaces=True).namespaces]
    assert {memory.namespace, other.namespace} <= set(paged)
    assert paged == sorted(set(paged))


@pytest.mark.parametrize("logger", ["ebbtide.api", "neo4j.io"])
def test_the_log_holds_no_message_of_an_exception(logger, caplog):
    private = "zanzi" + "bar"
    try:
        raise ValueError(private) from KeyError(private)
    except ValueError as error:
        logging.getLogger(logger).error("It failed: %s", error, exc_info=error)

    line = JsonFormatter().format(caplog.records[0])

    assert private not in line
    assert [each["type"] for each in json.loads(line)["errors"]] == ["ValueError", "KeyError"]

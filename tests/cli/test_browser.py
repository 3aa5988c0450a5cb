"""Each saved query, as `ebbtide browse` fills it in. scripts/check_browser.py draws them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from neo4j import GraphDatabase
from neo4j.graph import Node, Path

from ebbtide import State
from ebbtide.cli.browse import SavedQuery
from ebbtide_graph import browser


@dataclass
class Shown:
    heading: str
    rows: list[dict]
    # The captions of the nodes that the Graph view draws, by label.
    drawn: dict[str, set[str]]

    @property
    def texts(self):
        return [row["text"] for row in self.rows]


def nodes_in(value):
    if isinstance(value, Path):
        yield from value.nodes
    elif isinstance(value, Node):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from nodes_in(each)


@pytest.fixture
def browse(ebbtide, endpoint, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", endpoint.uri)

    def shown(*arguments):
        link = ebbtide("browse", "--json", "--http-url", endpoint.http_url, *arguments).json["url"]
        assert link.startswith(f"{endpoint.http_url}/browser/?")
        assert endpoint.password not in link
        [query] = parse_qs(urlsplit(link).query)["arg"]
        assert not set("&#;") & set(query)
        *rows, last = map(dict, driver.execute_query(query).records)
        for value in (value for row in rows for value in row.values()):
            assert value is None or value.count("\n") <= 1
        drawn = defaultdict(set)
        for node in nodes_in(last["picture"]):
            for label in node.labels:
                drawn[label].add(node["reason"] or node["name"])
        return Shown(rows[0]["text"], rows[1:], drawn)

    auth = endpoint.username, endpoint.password
    with GraphDatabase.driver(
        endpoint.uri, auth=auth, telemetry_disabled=True, notifications_min_severity="OFF"
    ) as driver:
        yield shown


@pytest.fixture
def hosts(memory):
    return [
        memory.remember(f"The build host is {host}.", key="host", observed_at=day).memory
        for host, day in (("alder", "2025-01-10"), ("birch", "2025-03-10"), ("cedar", "2025-05-10"))
    ]


def test_every_saved_query_can_be_opened_and_every_state_has_a_colour():
    assert {path.stem for path in browser.FOLDER.glob("*.cypher")} == set(SavedQuery)
    assert all(f'"node.{state.title()}"' in browser.style_command() for state in State)


def test_chain_says_why_each_belief_ended(browse, memory, hosts):
    memory.remember("The printer is on the second floor.")
    memory.retract(hosts[2].id, reason="We no longer build.")
    reasons = [each.reason for each in memory.history(hosts[0].id)]
    for about in (hosts[1].id, "Which host builds?"):
        shown = browse(about)
        assert shown.texts == [each.text for each in hosts]
        assert [row["why"] for row in shown.rows] == reasons
        assert (shown.drawn["Retired"], shown.drawn["Event"]) == (set(shown.texts), set(reasons))


def test_a_date_picks_the_version_that_held_then(browse, hosts):
    for about in (hosts[0].id, hosts[2].id, "Which host builds?"):
        shown = browse(about, "--as-of", "2025-04-01")
        assert shown.heading.startswith("Held on 2025-04-01")
        assert shown.texts == [*shown.drawn["Memory"]] == [hosts[1].text]
    assert browse(hosts[2].id, "--as-of", "2024-04-01").heading.endswith("0 of 0.")


def test_changes_are_all_the_ways_that_a_belief_ends(browse, memory, hosts):
    memory.remember("The lift is closed.", observed_at="2025-01-01", expires_at="2025-02-01")
    memory.remember("The hall is open.", expires_at="2999-01-01")
    memory.retract(hosts[2].id, reason="We no longer\nbuild.")
    rekeyed = memory.history(hosts[0].id)[0].reason
    assert [(row["text"], row["why"]) for row in browse().rows] == [
        (hosts[2].text, "We no longer build."),
        (f"{hosts[1].text}\n→ {hosts[2].text}", rekeyed),
        (f"{hosts[0].text}\n→ {hosts[1].text}", rekeyed),
        ("The lift is closed.", "It expired."),
    ]


def test_believed_holds_only_what_held_then(browse, memory, hosts):
    memory.remember("The lift is closed.", observed_at="2025-01-01", expires_at="2025-02-01")
    assert browse("--as-of", "2025-01-05").texts == ["The lift is closed."]
    assert browse("--as-of", "2025-03-10").texts == [hosts[1].text]
    assert browse("--query", "believed").texts == [hosts[2].text]


def test_disputes_give_their_reason_and_go_once_settled(browse, memory, literal_judge):
    older = memory.remember("The build host is alder.", pinned=True).memory
    newer = memory.remember("The build host is birch.").memory
    [row] = browse("--query", "disputes").rows
    [dispute] = memory.disputes()
    assert row["text"] == f"{older.text}\nor: {newer.text}"
    assert row["why"] == f"{dispute.reason}\nThe judge gave that a confidence of 0.99."
    memory.resolve(newer.id, older.id)
    assert browse("--query", "disputes").rows == []


def test_a_long_log_crowds_out_no_fact_and_each_cut_is_stated(browse, memory, clock, cypher):
    old = clock.now - timedelta(days=90)
    fact = memory.remember("Invoices go to Hanna.", observed_at=old, importance=0.1).memory
    lines = memory.remember_many(
        {"text": f"Scrub freed {200 + night} MB on db-2.", "observed_at": old, "judge": False}
        for night in range(103)
    )
    assert browse("--query", "believed").texts[0] == fact.text
    assert browse(fact.id, "--query", "abstraction").heading.startswith("No abstraction")
    assert browse("--query", "last-run").heading.startswith("No run")

    run = [each for each in memory.dream().runs if each.actions][-1]
    [abstraction] = [each for each in memory.list() if each.is_abstraction]
    believed = browse("--query", "believed")
    assert believed.heading.endswith("showing 100 of 105, and drawing 2.")
    assert believed.drawn["Memory"] == set(believed.texts[:2]) > {fact.text}
    assert browse(abstraction.id).heading.endswith("showing 100 of 103, and drawing 20.")
    assert browse(lines[50].memory.id, "--query", "abstraction").texts[0] == lines[50].memory.text
    [node] = cypher("MATCH (m:Memory {id: $id}) RETURN m", id=abstraction.id)
    assert min(node["m"].items())[1] == abstraction.text
    last = browse("--query", "last-run")
    assert f"finished.\nChanges: showing 100 of {sum(run.actions.values())}," in last.heading
    assert {row["action"] for row in last.rows} == set(run.actions)

    memory.undo(run.id)
    last = browse("--query", "last-run")
    assert last.heading.startswith(f"Run {run.id}: undone.")
    assert {row["action"] for row in last.rows} == {f"undone: {each}" for each in run.actions}
    assert set(last.drawn) == {"Run"}


def test_a_turn_is_drawn_beside_its_belief_and_never_as_one(browse, memory, literal_judge):
    said = memory.remember_conversation([{"role": "user", "content": "My bike is red. I row."}])
    [turn] = said.turns
    bike, rowing = (each.memory.text for each in turn.claims)
    assert sorted(browse("--query", "believed").texts) == sorted([bike, rowing])
    assert sorted(browse(turn.memory_id).texts) == sorted([bike, rowing])
    shown = browse("My bike is red.")
    assert shown.texts == [bike]
    assert len(shown.drawn["Transcript"]) == 1


def test_an_entity_is_drawn_with_its_beliefs_over_time(browse, ebbtide, memory, hosts, monkeypatch):
    told = ["The rack of web01 is red.", "The rack of web01 is blue.", "We mirror web01 to web02."]
    for month, (text, key) in enumerate(zip(told, ("rack", "rack", "mirror"), strict=True), 1):
        memory.remember(text, key=key, observed_at=f"2025-0{month}-10")
    shown = browse("WEB01")
    assert shown.texts == told
    assert [bool(row["until"] and row["why"]) for row in shown.rows] == [True, False, False]
    assert (shown.drawn["Entity"], shown.drawn["Retired"]) == ({"web01", "web02"}, {told[0]})
    assert browse("web01", "--as-of", "2025-01-20").texts == told[:1]
    assert browse(told[1]).texts == told[:2]
    assert ebbtide("browse", "web09", "--query", "entity").code == 3
    monkeypatch.setattr("ebbtide.cli.browse.ENTITY_BELIEFS_DRAWN", 2)
    assert browse("web01").heading == "web01:\nshowing 2 of 3."


@pytest.mark.parametrize("query", SavedQuery)
def test_each_query_runs_on_a_neo4j_that_defaults_to_cypher_5(query, cypher):
    values = {"namespace": "none", "id": "none", "as_of": "2025-01-01"}
    values |= {"name": "none", "ids": [], "total": "0"}
    assert cypher(f"CYPHER 5 EXPLAIN {browser.saved_query(query, **values)}") == []


@pytest.mark.parametrize("name", ["R&D #1; 'ü' 🌊", '"}) //', "\\u0022 $id \\"])
def test_a_namespace_stays_text(browse, connect, memory, hosts, name):
    other = connect(memory.namespace + name)
    other.remember("Only here.")
    assert browse("--query", "believed", "-n", other.namespace).texts == ["Only here."]


def test_browse_says_what_is_wrong(ebbtide, hosts):
    assert ebbtide("browse", "mem_0123").code == 3
    assert ebbtide("browse", "--query", "chain").code == 2
    no_neo4j = ebbtide("browse", hosts[0].id)
    assert (no_neo4j.code, "NEO4J_URI" in no_neo4j.err) == (4, True)

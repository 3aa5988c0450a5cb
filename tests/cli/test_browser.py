"""Each saved query, as `ebbtide browse` fills it in. scripts/check_browser.py draws them."""

from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest

from ebbtide import State
from ebbtide.cli.browse import SavedQuery
from ebbtide_graph import browser


@pytest.fixture
def browse(ebbtide, cypher, endpoint, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", endpoint.uri)

    def rows(*arguments):
        link = ebbtide("browse", "--json", "--http-url", endpoint.http_url, *arguments).json["url"]
        assert link.startswith(f"{endpoint.http_url}/browser/?")
        assert endpoint.password not in link
        [query] = parse_qs(urlsplit(link).query)["arg"]
        assert not set("&#;") & set(query)
        return cypher(query)

    return rows


def texts(rows):
    return [row["text"] for row in rows]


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
    for about in (hosts[1].id, "Which host builds?"):
        rows = browse(about)
        assert texts(rows) == [each.text for each in hosts]
        assert [row["why"] for row in rows] == [each.reason for each in memory.history(hosts[0].id)]


def test_changes_are_newest_first(browse, hosts):
    assert [(row["text"], row["replaced_by"]) for row in browse()] == [
        (hosts[1].text, hosts[2].text),
        (hosts[0].text, hosts[1].text),
    ]


def test_believed_holds_only_what_held_then(browse, memory, hosts):
    memory.remember("The lift is closed.", observed_at="2025-01-01", expires_at="2025-02-01")
    assert texts(browse("--as-of", "2025-01-05")) == ["The lift is closed."]
    assert texts(browse("--as-of", "2025-03-10")) == [hosts[1].text]
    assert texts(browse("--query", "believed")) == [hosts[2].text]


def test_disputes_go_once_settled(browse, memory):
    older = memory.remember("The build host is alder.", pinned=True).memory
    newer = memory.remember("The build host is birch.").memory
    [row] = browse("--query", "disputes")
    assert (row["text"], row["disputed_by"]) == (older.text, newer.text)
    memory.resolve(newer.id, older.id)
    assert browse("--query", "disputes") == []


def test_abstraction_and_last_run_show_a_dream(browse, memory, clock):
    lines = [f"Log rotation freed {200 + 17 * night} MB on db-2." for night in range(8)]
    old = clock.now - timedelta(days=90)
    stored = memory.remember_many(
        {"text": each, "observed_at": old, "judge": False} for each in lines
    )
    report = memory.dream()
    [abstraction] = [each for each in memory.list() if each.is_abstraction]
    assert sorted(texts(browse(abstraction.id))) == lines
    assert sorted(texts(browse(stored[0].memory.id, "--query", "abstraction"))) == lines
    last = [run for run in report.runs if run.actions][-1]
    assert len(browse("--query", "last-run")) == sum(last.actions.values())


@pytest.mark.parametrize("name", ["R&D #1; 'ü' 🌊", '"}) //', "\\u0022 $id \\"])
def test_a_namespace_stays_text(browse, connect, memory, hosts, name):
    other = connect(memory.namespace + name)
    other.remember("Only here.")
    assert texts(browse("--query", "believed", "-n", other.namespace)) == ["Only here."]


def test_browse_says_what_is_wrong(ebbtide, hosts):
    assert ebbtide("browse", "mem_0123").code == 3
    assert ebbtide("browse", "--query", "chain").code == 2
    no_neo4j = ebbtide("browse", hosts[0].id)
    assert (no_neo4j.code, "NEO4J_URI" in no_neo4j.err) == (4, True)

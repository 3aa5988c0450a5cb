"""The store that the first release left reaches this format, wherever its upgrade is cut short."""

import asyncio
import json
import re
import tarfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import neo4j
import pytest

from ebbtide.settings import Neo4jSettings, Settings
from ebbtide_graph.database import Database
from ebbtide_graph.migrations import FORMAT_VERSION, migrate, steps
from ebbtide_graph.private import PrivateNeo4j

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
# As format 1 stored an erasure that had been promised when the service stopped.
PENDING = {
    "subject": None,
    "conditions": [{"properties": ["meta_guest"], "operator": "in", "value": [True]}],
    "up_to": 1000,
}


class CutShortError(Exception):
    pass


class Failing(Database):
    """Dies after every write that no earlier start made, so each is cut off from its sequel."""

    def __init__(self, server, made):
        super().__init__(server.uri, server.username, server.password, "neo4j")
        self.made = made

    async def write(self, name, /, **parameters):
        rows = await super().write(name, **parameters)
        write = name, repr({**parameters, "secret": None})
        self.made[write] += 1
        if self.made[write] == 1:
            raise CutShortError
        return rows


@pytest.fixture
def server(tmp_path):
    with tarfile.open(FORMAT_1 / "store.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    defaults = Settings()
    with PrivateNeo4j(tmp_path, defaults.cache, mirror=defaults.maven_mirror) as started:
        yield started.start()


@pytest.fixture
def query(server):
    auth = server.username, server.password
    with neo4j.GraphDatabase.driver(
        server.uri, auth=auth, telemetry_disabled=True, notifications_min_severity="OFF"
    ) as driver:
        yield lambda text, **given: driver.execute_query(text, given).records


def test_an_upgrade_resumes_after_each_of_its_writes(
    server, query, own_service, connect, eventually, monkeypatch
):
    monkeypatch.setattr(steps, "PAGE_SIZE", 5)
    query(
        "MATCH (o:Observation) WHERE o.text CONTAINS 'mug' "
        """SET o.metadata_json = '{"guest":true}', o.meta_guest = true """
        "CREATE (:Erasure {id: 'era_1', namespace: 'fixture', selector_json: $selector})",
        selector=json.dumps(PENDING),
    )
    made = Counter()

    async def start():
        database = Failing(server, made)
        try:
            with suppress(CutShortError):
                await migrate(database)
                return True
        finally:
            await database.close()

    for _ in range(200):
        is_done = asyncio.run(start())
        # From its first write on, the release before refuses the store.
        assert query("MATCH (s:Store) RETURN s.format_version")[0][0] == FORMAT_VERSION
        if is_done:
            break

    assert is_done
    pages = [count for (name, _), count in made.items() if name == "migrations/save_step_progress"]
    assert len(pages) > 3 and set(pages) == {1}
    assert not query("MATCH (n) WHERE any(k IN keys(n) WHERE k STARTS WITH 'meta_') RETURN n")
    assert not query("MATCH (n:MigrationStep) RETURN n")
    assert not query("MATCH (m:Memory) WHERE coalesce(m.about <> m.text, true) RETURN m")
    given = Neo4jSettings(uri=server.uri, password=server.password)
    memory = connect("fixture", to=own_service(neo4j=given))
    eventually(lambda: not query("MATCH (n:Erasure) RETURN n"))
    [hit] = memory.recall("Which host builds?", where={"team": "ops"})
    assert hit.memory.text == "The build host is birch."
    assert not memory.check().violations
    with (FORMAT_1 / "export.jsonl").open(encoding="utf-8") as exported:
        assert texts(memory.export()) == [each for each in texts(exported) if "mug" not in each]

    notes = "MATCH (m:Memory) WHERE m.kind <> 'abstraction' RETURN m.id, m.reading ORDER BY m.id"
    before = dict(query(notes))
    assert before and not any(before.values())
    assert before.keys() <= set(
        re.findall(r"mem_\w+", (FORMAT_1 / "export.jsonl").read_text("utf-8"))
    )
    memory.maintain()
    after = dict(query(notes))
    assert after.keys() == before.keys() and all(after.values())
    assert not memory.check().violations


def texts(lines):
    return [each["text"] for each in map(json.loads, lines) if each.get("record") == "observation"]

"""Makes the small store and export that later releases must open, for this release's format.

Run it once for each new format. Those of a released format must never be made again.
"""

import tarfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from ebbtide import Client
from ebbtide.api.embedded import running_service
from ebbtide.settings import Neo4jSettings, Settings
from ebbtide_graph.migrations import FORMAT_VERSION

FOLDER = Path(__file__).parents[1] / "tests" / "fixtures" / f"format-{FORMAT_VERSION}"
NOW = datetime(2026, 6, 1, tzinfo=UTC)
# Neo4j's system database is left out: it holds the password, and is made again at a start.
STORE_FOLDERS = ("neo4j/data/databases/neo4j", "neo4j/data/transactions/neo4j")


def live_in(memory: Client) -> None:
    """Leaves records of every type, and memories in several states."""
    long_ago = NOW - timedelta(days=300)
    memory.remember("The build host is alder.", key="host", observed_at=long_ago)
    host = memory.remember("The build host is birch.", key="host", metadata={"team": "ops"}).memory
    memory.remember("The build host is birch.", source="ci", thread="deploys", request_id="one")
    stock = memory.remember("仓库周三盘点库存", subject="depot", pinned=True).memory
    memory.remember("Someone left a mug in the kitchen.", importance=0.05, observed_at=long_ago)
    memory.remember_many([{"text": f"Scrub took {n} ms.", "judge": False} for n in range(10, 18)])
    memory.link(host.id, stock.id)
    memory.feedback(memory.recall("Which host builds?", limit=1).recall_id, helpful=True)
    memory.update_policy(suppress_threshold=0.3)
    memory.maintain()
    memory.create_key("fixture", "read", namespaces=memory.namespace)


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    member.mtime = int(NOW.timestamp())
    return member


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as home:
        settings = Settings(
            home=Path(home), address="127.0.0.1:0", upkeep=False, neo4j=Neo4jSettings(uri=None)
        )
        with (
            running_service(settings, lambda: NOW) as service,
            Client("fixture", address=service.address, api_key=service.api_key) as memory,
        ):
            live_in(memory)
            (FOLDER / "export.jsonl").write_text("".join(memory.export()), encoding="utf-8")
        with tarfile.open(FOLDER / "store.tar.xz", "w:xz") as archive:
            for folder in STORE_FOLDERS:
                archive.add(Path(home) / folder, folder, filter=_anonymous)


if __name__ == "__main__":
    main()

"""Write the list of jars that the private Neo4j runs on, each with its SHA-256.

Run `python scripts/pin_jars.py` after changing NEO4J_VERSION or BROWSER_VERSION.
"""

import hashlib
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import urlopen

from jgo.constants import MAVEN_CENTRAL_URL
from jgo.maven import Artifact, MavenContext

from ebbtide_graph.private.jars import BROWSER_VERSION, NEO4J_VERSION, PINS_FILE


def pin(artifact: Artifact) -> str:
    content = artifact.resolve().read_bytes()
    path = (artifact.component.path_prefix / artifact.filename).as_posix()
    # jgo only warns of a damaged download, and a wrong pin would stop every first start.
    with urlopen(f"{MAVEN_CENTRAL_URL}/{path}.sha1", timeout=60) as published:
        if hashlib.sha1(content).hexdigest() != published.read().decode().split()[0]:
            raise SystemExit(f"{path} does not match its published checksum")
    return f"{hashlib.sha256(content).hexdigest()} {len(content)} {path}\n"


def main() -> None:
    with tempfile.TemporaryDirectory() as repository:
        maven = MavenContext(repo_cache=Path(repository), timeout=60)
        # "!" resolves as Maven does for a plain dependency, without importing Neo4j's own BOM.
        server = maven.create_dependency(f"org.neo4j:neo4j:{NEO4J_VERSION}!")
        browser = maven.create_dependency(f"org.neo4j.client:neo4j-browser:{BROWSER_VERSION}")
        direct, transitive = maven.resolver.resolve([server])
        artifacts = [each.artifact for each in [*direct, *transitive, browser]]
        with ThreadPoolExecutor(8) as pool:
            lines = list(pool.map(pin, [each for each in artifacts if each.packaging == "jar"]))
    PINS_FILE.write_text("".join(sorted(lines, key=lambda line: line.split()[-1])))
    print(f"Pinned {len(lines)} jars in {PINS_FILE}")


if __name__ == "__main__":
    main()

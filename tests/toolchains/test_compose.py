"""All of docker-compose.yml that can be tried without a container engine."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ebbtide import Client
from ebbtide_graph.private.jars import NEO4J_VERSION

ROOT = Path(__file__).parents[2]
API_KEY = "a-key-for-this-test"


def compose(**secrets):
    command = ["docker-compose", "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(
        command, cwd=ROOT, env=os.environ | secrets, capture_output=True, text=True, check=False
    )


@pytest.fixture(scope="module")
def services(endpoint):
    rendered = compose(NEO4J_PASSWORD=endpoint.password, EBBTIDE_API_KEY=API_KEY)
    assert (rendered.returncode, rendered.stderr) == (0, "")
    return json.loads(rendered.stdout)["services"]


def test_there_is_no_default_secret():
    assert "NEO4J_PASSWORD is missing" in compose(EBBTIDE_API_KEY="given").stderr
    assert "EBBTIDE_API_KEY is missing" in compose(NEO4J_PASSWORD="given").stderr


def test_ports_are_published_on_loopback_only(services):
    assert {port["host_ip"] for each in services.values() for port in each["ports"]} == {
        "127.0.0.1"
    }


def test_neo4j_is_the_version_and_has_the_settings_that_the_private_one_has(services, cypher):
    private = {row["name"]: row["value"] for row in cypher("SHOW SETTINGS YIELD name, value")}
    assert services["neo4j"]["image"] == f"neo4j:{NEO4J_VERSION}"
    for variable, value in services["neo4j"]["environment"].items():
        if variable != "NEO4J_AUTH":
            # How the image turns a variable into a setting. An unknown one stops Neo4j.
            name = variable.removeprefix("NEO4J_").replace("_", ".").replace("..", "_")
            assert name in private
            assert value != "false" or private[name] == "false"


def test_the_service_runs_in_its_environment(services, endpoint, unused_address, tmp_path):
    """The hosts and the home are all that differ from a container's."""
    container = services["ebbtide"]
    environment = (
        os.environ
        | container["environment"]
        | {
            "PATH": str(Path(sys.executable).parent),
            "EBBTIDE_ADDRESS": unused_address,
            "EBBTIDE_HOME": str(tmp_path),
            "NEO4J_URI": endpoint.uri,
        }
    )

    def is_healthy():
        return subprocess.call(container["healthcheck"]["test"][1:], env=environment) == 0

    assert not is_healthy()
    with subprocess.Popen(["ebbtide", "serve"], env=environment, stdout=subprocess.PIPE) as service:
        try:
            assert b"ready" in service.stdout.readline()
            assert is_healthy()
            with Client("compose", address=unused_address, api_key=API_KEY) as memory:
                stored = memory.remember("The build host is alder.").memory
                assert memory.recall("Which host builds?")[0].memory.id == stored.id
        finally:
            service.terminate()
    assert service.returncode == 0
    assert not (tmp_path / "neo4j").exists()

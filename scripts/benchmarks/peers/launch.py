"""Starts a peer's database, and then its measurements in its own environment."""

import json
import os
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

from ebbtide.settings import Settings
from ebbtide_graph.private import PrivateNeo4j

from .measure import Plan
from .postgres import postgres

ROOT = Path(__file__).parents[3]
OFFLINE = {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "MEM0_TELEMETRY": "False",
    "GRAPHITI_TELEMETRY_ENABLED": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "EMBEDDING_DIM": "384",
}


@dataclass(frozen=True)
class Peer:
    title: str
    environment: str
    setting: str
    database: str | None
    tasks: tuple[str, ...]


TIMINGS = ("load", "speed", "writes")
SCORES = ("quality", "rerank", "answers")
PEERS = {
    "mem0-hybrid": Peer("mem0, hybrid", "mem0", "hybrid", None, SCORES),
    "mem0": Peer("mem0, vectors only", "mem0", "lean", "postgres", ("quality", *TIMINGS)),
    "hindsight": Peer("Hindsight", "hindsight", "", "postgres", SCORES + TIMINGS),
    "graphiti": Peer("Graphiti, search only", "graphiti", "", "neo4j", SCORES + TIMINGS),
}


def measure_peer(peer: Peer, environments: Path, plan: Plan, tasks: Sequence[str]) -> None:
    """Leaves each task's figures in the plan's folder."""
    variables = os.environ | OFFLINE
    with ExitStack() as servers:
        if peer.database == "postgres":
            programs = environments / "postgres" / "bin"
            url = servers.enter_context(postgres(programs, plan.work / "postgres"))
            variables["POSTGRES_URL"] = url
        elif peer.database == "neo4j":
            endpoint = servers.enter_context(PrivateNeo4j(plan.work, Settings().cache)).start()
            variables["NEO4J_URI"] = endpoint.uri
            variables["NEO4J_USERNAME"] = endpoint.username
            variables["NEO4J_PASSWORD"] = endpoint.password
        python = str(environments / peer.environment / "bin" / "python")
        arguments = [f"{peer.environment}_peer", json.dumps(asdict(plan), default=str)]
        command = [python, "-m", f"{__package__}.run", *arguments, peer.setting, *tasks]
        subprocess.run(command, env=variables, cwd=ROOT, check=True)

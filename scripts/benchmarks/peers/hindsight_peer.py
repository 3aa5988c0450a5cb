"""Hindsight's server with no LLM, and with graph retrieval off, which scores better there."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from hindsight_client import Hindsight

from ..recall_data import TOP, Turn
from .measure import EMBEDDER, RERANKER
from .postgres import free_port

BATCH = 100


class HindsightBanks:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._reranking: dict[str, bool] = {}

    def add(self, store: str, turns: Sequence[Turn]) -> None:
        self._client.create_bank(store, enable_graph_retrieval=False)
        items = [{"content": turn.text, "timestamp": turn.at} for turn in turns]
        for start in range(0, len(items), BATCH):
            self._client.retain_batch(store, items[start : start + BATCH])

    load = add

    def search(self, store: str, question: str, rerank: bool, most: int = TOP) -> list[str]:
        if self._reranking.get(store) != rerank:
            self._client.update_bank_config(store, enable_reranking=rerank)
            self._reranking[store] = rerank
        hits = self._client.recall(store, question, max_tokens=1500).results
        return [hit.text for hit in hits[:most]]


@contextmanager
def opened(work: Path, setting: str) -> Iterator[HindsightBanks]:
    port = free_port()
    settings = {
        "HOST": "127.0.0.1",
        "PORT": str(port),
        "DATABASE_URL": os.environ["POSTGRES_URL"],
        "LLM_PROVIDER": "none",
        "EMBEDDINGS_PROVIDER": "local",
        "EMBEDDINGS_LOCAL_MODEL": EMBEDDER,
        "RERANKER_PROVIDER": "local",
        "RERANKER_LOCAL_MODEL": RERANKER,
        # Its default of 300 takes several seconds a question.
        "RERANKER_MAX_CANDIDATES": "60",
        "MODEL_INIT_TIMEOUT": "3600",
        "MCP_ENABLED": "false",
        "LOG_LEVEL": "warning",
    }
    environment = os.environ | {f"HINDSIGHT_API_{name}": each for name, each in settings.items()}
    program = Path(sys.executable).with_name("hindsight-api")
    with subprocess.Popen([program], env=environment, cwd=work) as server:
        try:
            _wait_for(server, port)
            with closing(Hindsight(f"http://127.0.0.1:{port}", timeout=3600)) as client:
                yield HindsightBanks(client)
        finally:
            server.terminate()


def _wait_for(server: subprocess.Popen[bytes], port: int) -> None:
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.5)
    raise RuntimeError("Hindsight's server stopped before it listened.")

"""Graphiti's search alone. Its writes need an LLM, so each turn is saved directly as a fact."""

import asyncio
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from graphiti_core import Graphiti
from graphiti_core.cross_encoder.client import CrossEncoderClient
from graphiti_core.edges import EntityEdge
from graphiti_core.embedder.client import EmbedderClient
from graphiti_core.llm_client.client import LLMClient
from graphiti_core.nodes import EntityNode
from graphiti_core.search import search_config_recipes as recipes
from graphiti_core.utils.bulk_utils import add_nodes_and_edges_bulk
from sentence_transformers import CrossEncoder, SentenceTransformer

from ..recall_data import TOP, Turn
from .measure import EMBEDDER, RERANKER

BATCH = 250
RERANKED = 30


class LocalEmbedder(EmbedderClient):  # type: ignore[misc]
    def __init__(self) -> None:
        self.model = SentenceTransformer(EMBEDDER)

    async def create(self, input_data: str | list[str]) -> Any:
        text = input_data if isinstance(input_data, str) else input_data[0]
        return self.model.encode(text).tolist()


class LocalReranker(CrossEncoderClient):  # type: ignore[misc]
    def __init__(self) -> None:
        self._model = CrossEncoder(RERANKER)

    async def rank(self, query: str, passages: list[str]) -> list[tuple[str, float]]:
        scores = self._model.predict([(query, each) for each in passages], batch_size=8)
        return sorted(zip(passages, map(float, scores), strict=True), key=lambda each: -each[1])


class NoLlm(LLMClient):  # type: ignore[misc]
    async def _generate_response(self, *arguments: Any, **options: Any) -> Any:
        raise RuntimeError("The benchmark runs without an LLM.")


class GraphitiSearch:
    def __init__(self, runner: asyncio.Runner, graphiti: Any) -> None:
        self._run = runner.run
        self._graphiti = graphiti

    def add(self, store: str, turns: Sequence[Turn]) -> None:
        for start in range(0, len(turns), BATCH):
            self._save(store, turns[start : start + BATCH])

    load = add

    def search(self, store: str, question: str, rerank: bool, most: int = TOP) -> list[str]:
        config = recipes.EDGE_HYBRID_SEARCH_RRF.model_copy(update={"limit": most})
        if rerank:
            changes = {"limit": RERANKED, "reranker_min_score": -100}
            config = recipes.EDGE_HYBRID_SEARCH_CROSS_ENCODER.model_copy(update=changes, deep=True)
            # Its walk from the first hits only adds unranked turns ahead of the reranker's cut.
            config.edge_config.search_methods = config.edge_config.search_methods[:2]
        found = self._run(self._graphiti.search_(question, config, group_ids=[store]))
        return [edge.fact for edge in found.edges]

    def _save(self, store: str, turns: Sequence[Turn]) -> None:
        embedder = self._graphiti.embedder
        vectors = embedder.model.encode([turn.text for turn in turns]).tolist()
        nodes = {
            name: EntityNode(uuid=f"{store}-{name}", name=name, group_id=store)
            for name in {"speaker", *(turn.thread for turn in turns)}
        }
        edges = [
            EntityEdge(
                source_node_uuid=nodes["speaker"].uuid,
                target_node_uuid=nodes[turn.thread].uuid,
                name="SAID_IN",
                fact=turn.text,
                fact_embedding=vector,
                group_id=store,
                created_at=turn.at,
                valid_at=turn.at,
            )
            for turn, vector in zip(turns, vectors, strict=True)
        ]
        driver = self._graphiti.driver
        self._run(add_nodes_and_edges_bulk(driver, [], [], list(nodes.values()), edges, embedder))


@contextmanager
def opened(work: Path, setting: str) -> Iterator[GraphitiSearch]:
    with asyncio.Runner() as runner:
        graphiti = Graphiti(
            *(os.environ[f"NEO4J_{name}"] for name in ("URI", "USERNAME", "PASSWORD")),
            llm_client=NoLlm(None),
            embedder=LocalEmbedder(),
            cross_encoder=LocalReranker(),
        )
        runner.run(graphiti.build_indices_and_constraints())
        try:
            yield GraphitiSearch(runner, graphiti)
        finally:
            runner.run(graphiti.close())

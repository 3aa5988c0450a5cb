"""Moves a store to another embedder. Ids and all else stay; only passages are made again."""

from collections.abc import AsyncIterator, Sequence

from ebbtide.core.notes import embed_wordings, led_by
from ebbtide.models.embedder import Embedder
from ebbtide_graph.admin import reembedding
from ebbtide_graph.admin.reembedding import Indexed, Start
from ebbtide_graph.migrations import adopt_embedder
from ebbtide_graph.records import Memory
from ebbtide_graph.store import Store


async def reembed(store: Store, embedder: Embedder, start: Start) -> AsyncIterator[int]:
    """Gives the number of memories that are done, after each page."""
    database = store.database
    await reembedding.drop_vector_index(database)
    after, done = start.reembedded_to, start.done
    while page := await reembedding.page_of_indexed(database, after):
        memories = await _memories(store, page)
        texts = [text for each in page for _, text in each.wordings]
        texts += [each.summary.gist for each in memories.values() if each.summary.gist]
        wordings = await embed_wordings(embedder, texts)
        passages = [
            (passage, memories[each.id])
            for each in page
            for fingerprint, text in each.wordings
            for passage in led_by(memories[each.id].summary.gist, text, wordings).passages(
                each.id, fingerprint
            )
        ]
        await reembedding.replace_passages(database, [each.id for each in page], passages)
        after, done = page[-1].id, done + len(page)
        yield done
    await reembedding.end_reembedding(database, embedder.dimensions)
    await adopt_embedder(database, embedder.name, embedder.dimensions)


async def _memories(store: Store, page: Sequence[Indexed]) -> dict[str, Memory]:
    memories: dict[str, Memory] = {}
    for namespace in {each.namespace for each in page}:
        ids = [each.id for each in page if each.namespace == namespace]
        memories |= {
            each: view.memory for each, view in (await store.views(namespace, ids)).items()
        }
    return memories

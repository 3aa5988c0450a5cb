"""What the sweep asks of the store."""

from collections.abc import Sequence

from ebbtide_graph.store import Store


async def unswept_ids(store: Store, namespace: str, after: int, limit: int) -> list[str]:
    return await store.database.read_ids(
        "beliefs/unswept", namespace=namespace, after=after, limit=limit
    )


async def broken_links(store: Store, namespace: str, ids: Sequence[str]) -> dict[str, str]:
    """The successor of each belief that one of these should have retired."""
    rows = await store.database.read("beliefs/broken_links", namespace=namespace, ids=ids)
    return {row["old_id"]: row["successor_id"] for row in rows}

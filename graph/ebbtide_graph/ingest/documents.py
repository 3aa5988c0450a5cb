"""What storing a version of a document asks of the store."""

from collections.abc import Sequence
from datetime import datetime

from ebbtide_graph.draft import Draft
from ebbtide_graph.records import Vector
from ebbtide_graph.rows import packed

NOTES_NEAR_A_PIECE = 3


async def standing(draft: Draft, subject: str, name: str) -> tuple[list[str], datetime | None]:
    """The pieces that are in the current version or still believed, and its time."""
    [row] = await draft.store.database.read(
        "ingest/document_pieces", namespace=draft.namespace, subject=subject, document=name
    )
    return row["ids"], datetime.fromisoformat(row["changed_at"]) if row["changed_at"] else None


async def notes_near(
    draft: Draft, subject: str, vectors: Sequence[Vector], least_cosine: float
) -> list[list[str]]:
    """For each vector, the nearest notes that are believed and open to the judge."""
    rows = await draft.store.database.read(
        "ingest/notes_near",
        namespace=draft.namespace,
        subject=subject,
        vectors=[*map(packed, vectors)],
        least_cosine=least_cosine,
        limit=NOTES_NEAR_A_PIECE,
    )
    return [row["ids"] for row in rows]

"""Format 1 named an observation's properties `meta_KEY`, after the caller's metadata keys."""

import json

from ebbtide_graph.database import Database
from ebbtide_graph.migrations import steps
from ebbtide_graph.rows import metadata_properties


async def number_metadata(database: Database, after: str) -> str | None:
    page = await database.read(
        "migrations/format_2/metadata_page", after=after, limit=steps.PAGE_SIZE
    )
    rows = [
        {"id": each["id"], "properties": properties}
        for each in page
        if (properties := metadata_properties(each["metadata_json"]))
    ]
    await database.write("migrations/format_2/number_metadata", rows=rows)
    return page[-1]["id"] if page else None


async def restate_pending_erasures(database: Database, _: str) -> None:
    """An erasure that was promised and not finished selects by those names."""
    rows = []
    for row in await database.read("admin/erasing/pending"):
        if stored := row["erasure"].get("selector_json"):
            selector = json.loads(stored)
            for condition in selector["conditions"]:
                if properties := condition.pop("properties", None):
                    condition["field"] = properties[0].removeprefix("meta_")
            rows.append({"id": row["erasure"]["id"], "selector_json": json.dumps(selector)})
    await database.write("migrations/format_2/set_selectors", rows=rows)

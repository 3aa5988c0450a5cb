"""The graph's invariants. Each is a statement in this folder, described by its first line."""

from collections import defaultdict
from dataclasses import dataclass

from ebbtide_graph.admin.holding import holding
from ebbtide_graph.database import Database
from ebbtide_graph.statements import STATEMENTS

INVARIANTS = {
    path.stem: path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("// ")
    for path in sorted((STATEMENTS / "admin/checks").glob("*.cypher"))
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Violation:
    invariant: str
    namespace: str
    ids: list[str]


async def find_violations(database: Database, namespace: str | None) -> list[Violation]:
    """None means the whole store. Writers wait only where something looks wrong."""
    suspected: defaultdict[str, list[str]] = defaultdict(list)
    for invariant in INVARIANTS:
        for row in await database.read(f"admin/checks/{invariant}", namespace=namespace):
            suspected[row["namespace"] or ""].append(invariant)

    violations = []
    for name, invariants in suspected.items():
        for invariant in invariants:
            # A read that overlaps a commit can see half of it.
            async with holding(database, name) as held:
                if not held.properties.get("closed"):
                    rows = await held.transaction.run(
                        f"admin/checks/{invariant}", namespace=name or None
                    )
                    violations += [
                        Violation(invariant=invariant, namespace=name, ids=row["ids"])
                        for row in rows
                        if (row["namespace"] or "") == name
                    ]
    return violations

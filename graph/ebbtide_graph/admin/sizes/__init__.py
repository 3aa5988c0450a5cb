"""A namespace's size limit. Its size is kept up to date only while it has one."""

from collections.abc import Collection
from dataclasses import dataclass

from ebbtide_graph.database import Database, Transaction
from ebbtide_graph.errors import NamespaceFullError

# So that very short notes count too. size_of.part must agree.
SIZE_OF_A_RECORD = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class SizeLimit:
    size: int
    # 0 means no limit.
    max_size: int

    def check(self, namespace: str, added: int) -> None:
        if self.max_size and added > 0 and self.size + added > self.max_size:
            raise NamespaceFullError(
                f"The namespace {namespace!r} holds {self.size:,} characters of its size limit of "
                f"{self.max_size:,}, and this needs {added:,} more. Try again once notes have "
                "been erased or the limit raised."
            )


def size_of(text: str, metadata_json: str) -> int:
    return SIZE_OF_A_RECORD + len(text) + len(metadata_json)


async def read_limit(database: Database, namespace: str) -> SizeLimit:
    rows = await database.read("admin/sizes/read", namespace=namespace)
    return SizeLimit(**rows[0]) if rows else SizeLimit(size=0, max_size=0)


async def set_limit(database: Database, namespace: str, max_size: int) -> SizeLimit:
    [row] = await database.write("admin/sizes/set", namespace=namespace, max_size=max_size)
    return SizeLimit(size=row["size"], max_size=max_size)


async def measure(transaction: Transaction, memory_ids: Collection[str]) -> int:
    [row] = await transaction.run("admin/sizes/measure", ids=list(memory_ids))
    return int(row["size"])

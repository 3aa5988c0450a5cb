"""What the admin calls return. The contract in proto/ebbtide/v1 describes each field."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class Access(StrEnum):
    READ = "read"
    WRITE = "write"
    ADMIN = "admin"


@dataclass(frozen=True)
class Erased:
    memories: int
    observations: int


@dataclass(frozen=True)
class Imported:
    memories: int
    stored: int
    skipped: int
    new_ids: bool


@dataclass(frozen=True)
class Violation:
    invariant: str
    description: str
    namespace: str
    count: int
    ids: list[str]


@dataclass(frozen=True)
class CheckReport:
    invariants: list[str]
    violations: list[Violation]


@dataclass(frozen=True)
class NamespaceStatus:
    name: str
    memories: dict[str, int]
    observations: int
    unfinished: str
    size: int
    max_size: int


@dataclass(frozen=True)
class SizeLimit:
    size: int
    max_size: int


@dataclass(frozen=True)
class LanguageModelStatus:
    model: str
    summary: str
    resting_until: datetime | None
    requests_today: int
    daily_requests: int
    waiting: int


@dataclass(frozen=True)
class Status:
    version: str
    started_at: datetime
    store_format: int
    embedder: str
    upkeep: bool
    outage: str
    namespaces: list[NamespaceStatus]
    language_model: LanguageModelStatus | None


@dataclass(frozen=True)
class Key:
    id: str
    name: str
    access: Access
    namespaces: list[str]
    all_namespaces: bool
    created_at: datetime
    revoked_at: datetime | None
    rate: float


@dataclass(frozen=True)
class NewKey:
    key: Key
    secret: str

    def __repr__(self) -> str:
        return f"NewKey(key={self.key!r}, secret=...)"

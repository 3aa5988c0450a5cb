"""Finds entities and the beliefs that name them, at a cost that does not grow with their number."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ebbtide_graph.database import Database
from ebbtide_graph.recall.keywords import lucene_query
from ebbtide_graph.recall.search import Scope
from ebbtide_graph.records import Condition, Vector
from ebbtide_graph.rows import packed, strings, to_row
from ebbtide_graph.words import stem, words

# With this many longer forms a name is ambiguous, whatever they are.
MOST_FORMS = 8
# Those of all subjects that are read to find one subject's.
FORMS_READ = 200
MOST_TWINS = 50


class Named(NamedTuple):
    key: str
    name: str
    leads: bool


class Twin(NamedTuple):
    """What one note shows of another key: that it is the same thing, or is not."""

    key: str
    is_same: bool
    holds: bool


@dataclass(slots=True)
class Known:
    """What a namespace, or one subject in it, knows of some keys."""

    # How each entity that exists is written.
    names: dict[str, str] = field(default_factory=dict)
    # The keys that go on from each that was asked about.
    longer: dict[str, list[str]] = field(default_factory=dict)
    twins: dict[str, list[Twin]] = field(default_factory=dict)
    # By the id of a memory.
    named_in: dict[str, list[Named]] = field(default_factory=dict)


class Belief(NamedTuple):
    id: str
    # Of its passages that hold the name, the nearest in meaning.
    text: str
    cosine: float
    names: list[Named]
    subject: str
    source: str
    # When it was last observed, and then its order of arrival.
    recency: list[int]
    forgotten: bool
    newer_rivals: list[str]


async def look_up(
    database: Database,
    scope: Scope,
    *,
    keys: Iterable[str] = (),
    phrases: Iterable[str] = (),
    memory_ids: Sequence[str] = (),
) -> Known:
    """Gives the other forms of `keys`, of those `phrases` that are keys, and of what is named."""
    [row] = await database.read(
        "entities/look_up",
        **scope.parameters(),
        keys=strings(keys),
        phrases=strings(phrases),
        ids=strings(memory_ids),
        most_forms=MOST_FORMS,
        forms_read=FORMS_READ,
        most_twins=MOST_TWINS,
    )
    known = Known(named_in={x: [Named(*each) for each in names] for x, names in row["named"]})
    for key, forms, twins in row["families"]:
        known.names.update(forms)
        known.longer[key] = [each for each, _ in forms if each != key]
        known.twins[key] = [Twin(*each) for each in twins]
    return known


async def beliefs_naming(
    database: Database,
    scope: Scope,
    keys: Collection[str],
    *,
    reach: int,
    limit: int,
    conditions: Sequence[Condition] = (),
    vector: Vector | None = None,
    weights: Mapping[str, float] | None = None,
) -> dict[str, list[Belief]]:
    """Up to `limit` each of the beliefs that lead with a name, that name it later, and that only
    have its words. They are the nearest to `vector` among the `reach` latest or best worded.
    """
    preferred = lucene_query(weights or {}, scope.namespace) or ""

    def query(key: str) -> str:
        stems = map(stem, words(key.partition("\t")[0]))
        required = (lucene_query({each: 1}, scope.namespace, scope.subject) for each in stems)
        return " ".join([*(f"+({each})" for each in required), preferred])

    rows = await database.read(
        "entities/beliefs",
        **scope.parameters(),
        names=[{"key": each, "query": query(each)} for each in keys],
        reach=reach,
        limit=limit,
        conditions=[*map(to_row, conditions)],
        vector=None if vector is None else packed(vector),
    )
    return {row["key"]: [*{x[0]: _belief(*x) for x in row["beliefs"]}.values()] for row in rows}


def _belief(*values: object) -> Belief:
    belief = Belief._make(values)
    return belief._replace(names=[Named(*each) for each in belief.names])

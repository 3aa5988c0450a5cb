"""Keyword search in which a namespace's scores depend on its own notes alone.

All namespaces share one index, and Lucene's BM25 counts over all of it. So a term is stored as a
hash that includes the namespace, and a query brings its own weights in place of Lucene's.
"""

import hashlib
import math
from collections.abc import Iterable, Mapping

from ebbtide_graph.database import Database, Row
from ebbtide_graph.words import terms, words

# Lucene refuses a query of too many clauses.
MOST_TERMS = 64
# A handful of notes cannot show that a word is common, so a namespace counts as at least this big.
LEAST_SIZE = 100


def indexed_properties(text: str, namespace: str, subject: str) -> Row:
    """What a passage stores so that it can be found by its words."""
    tokens = [_token(namespace, each) for each in (_subject_term(subject), *terms(text))]
    return {"terms": " ".join(tokens), "word_count": len(words(text))}


def longest(found: Iterable[str], most: int = MOST_TERMS) -> tuple[str, ...]:
    return tuple(sorted(dict.fromkeys(found), key=len, reverse=True)[:most])


async def rarities(
    database: Database, namespace: str, wanted: Iterable[str], most_counted: int
) -> dict[str, float]:
    """BM25's inverse document frequency, for those of the terms that the namespace holds."""
    queries = [[each, lucene_query({each: 1}, namespace)] for each in dict.fromkeys(wanted)]
    rows = await database.read(
        "recall/term_counts", namespace=namespace, queries=queries, most_counted=most_counted
    )
    return {
        row["term"]: math.log(
            (max(LEAST_SIZE, row["size"], row["holders"]) + 1) / (row["holders"] + 0.5)
        )
        for row in rows
        if row["holders"]
    }


def lucene_query(
    weights: Mapping[str, float], namespace: str, subject: str | None = None
) -> str | None:
    """A passage scores the sum of the weights of the terms that it holds."""
    if not weights:
        return None
    # Lucene gives a prefix a constant score. Tokens have one length, so each matches only itself.
    any_term = " ".join(f"{_token(namespace, each)}*^{weights[each]:.6f}" for each in weights)
    if subject is None:
        return any_term
    return f"+{_token(namespace, _subject_term(subject))}^0 +({any_term})"


def _subject_term(subject: str) -> str:
    return f"\0{subject}"


def _token(namespace: str, term: str) -> str:
    return hashlib.blake2b(f"{namespace}\0{term}".encode(), digest_size=8).hexdigest()

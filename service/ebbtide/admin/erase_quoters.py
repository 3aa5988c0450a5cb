"""Finds the abstractions and stored questions that may quote a note, without reading all again.

An erasure of many pages keeps one of these. Each page reads only what has come since the last.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial

from ebbtide.core.context import Context
from ebbtide.core.long_work import work_through
from ebbtide.reading.wording import telling_words
from ebbtide_graph.admin.erasing import quoters
from ebbtide_graph.admin.erasing.quoters import AskedQuestion

# A question is stored a moment after it was asked, perhaps by a replica with another clock.
LATE_BY = timedelta(minutes=1)


class Quoters:
    """It may still name what an earlier page has deleted or reworded, which does no harm."""

    def __init__(self, context: Context, namespace: str) -> None:
        self._context = context
        self._namespace = namespace
        self._revision = -1
        self._asked_since = datetime(1, 1, 1, tzinfo=UTC)
        self._abstractions_by_word: defaultdict[str, set[str]] = defaultdict(set)
        self._questions_by_word: defaultdict[str, set[str]] = defaultdict(set)
        self._questions_by_hit: defaultdict[str, set[str]] = defaultdict(set)

    async def catch_up(self) -> None:
        store, now = self._context.store, self._context.clock()
        revision = (await store.namespace(self._namespace)).revision
        versions = await quoters.versions(store.database, self._namespace, self._revision)
        asked = await quoters.questions(store.database, self._namespace, self._asked_since)
        await work_through(len(versions) + len(asked), partial(self._add, versions, asked))
        # The latest commit may have been only partly visible.
        self._revision, self._asked_since = revision - 1, now - LATE_BY

    def quoted(self, words: Iterable[str]) -> set[str]:
        return {x for x in words if x in self._abstractions_by_word or x in self._questions_by_word}

    def abstractions_with(self, words: Iterable[str]) -> set[str]:
        return _found(self._abstractions_by_word, words)

    def questions_with(self, words: Iterable[str], hit_ids: Iterable[str]) -> set[str]:
        return _found(self._questions_by_word, words) | _found(self._questions_by_hit, hit_ids)

    def _add(self, versions: Sequence[tuple[str, str]], asked: Sequence[AskedQuestion]) -> None:
        for abstraction_id, text in versions:
            for word in telling_words(text):
                self._abstractions_by_word[word].add(abstraction_id)
        for question in asked:
            for word in telling_words(question.query):
                self._questions_by_word[word].add(question.id)
            for memory_id in question.memory_ids:
                self._questions_by_hit[memory_id].add(question.id)


def _found(index: dict[str, set[str]], keys: Iterable[str]) -> set[str]:
    return {each for key in keys for each in index.get(key, ())}

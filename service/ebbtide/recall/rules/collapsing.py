"""Lets an abstraction answer for its compressed sources, unless a question singles one out."""

from collections import Counter, defaultdict
from statistics import median

from ebbtide.recall.rules.query import Query
from ebbtide.recall.rules.relevance import Answer, nearness_in_time
from ebbtide_graph.words import terms

# How far a source must lead its siblings and its abstraction to answer for itself.
CLEAR_LEAD = 0.25
# A question that favours more sources than this is about all of them.
MOST_SINGLED_OUT = 3


def collapse(query: Query, answers: dict[str, Answer]) -> dict[str, Answer]:
    """A source whose abstraction is not among the answers, being stale or hidden, stays."""
    families: defaultdict[str, list[Answer]] = defaultdict(list)
    for answer in answers.values():
        parent = next((each for each in answer.candidate.facts.parents if each in answers), None)
        if parent:
            families[parent].append(answer)
    kept = dict(answers)

    def collapse_into(parent: Answer) -> None:
        sources = families.pop(parent.id, [])
        for source in sources:
            collapse_into(source)
        if not sources:
            return
        details = _singled_out(query, parent, sources)
        collapsed = [source for source in sources if source not in details]
        for source in collapsed:
            del kept[source.id]
            parent.stands_for += max(1, source.stands_for)
            parent.weak &= source.weak
        best = max((source.total for source in collapsed), default=0.0)
        parent.add("sources", max(0.0, best - parent.total))
        for detail in details:
            # An abstraction may quote the detail, and is still the worse answer.
            detail.add("detail", max(0.0, parent.total - detail.total) + CLEAR_LEAD)
            detail.weak &= "date" not in detail.parts

    while families:
        collapse_into(answers[next(iter(families))])
    return kept


def _singled_out(query: Query, parent: Answer, sources: list[Answer]) -> list[Answer]:
    """Siblings that the search did not return matched worse than any that it did."""
    size = max(parent.candidate.facts.source_count, len(sources))
    return (
        _holding_identifier(query, parent, sources, size)
        or _on_the_day(query, sources, size)
        or _leading(query, parent, sources, size)
    )


def _holding_identifier(
    query: Query, parent: Answer, sources: list[Answer], size: int
) -> list[Answer]:
    held = {each: query.identifiers_in(each.candidate.matched_text) for each in sources}
    quoted = query.identifiers_in(parent.candidate.matched_text)
    groups = []
    for identifier in query.identifiers:
        holders = [each for each in sources if identifier in held[each]]
        shared = len(holders) > max(MOST_SINGLED_OUT, len(sources) / 2) or len(holders) == size
        if holders and not (shared and identifier in quoted):
            groups.append(holders)
    return min(groups, key=len, default=[])


def _on_the_day(query: Query, sources: list[Answer], size: int) -> list[Answer]:
    dated = [each for each in sources if nearness_in_time(query, each.candidate.facts) == 1]
    return dated if len(dated) <= min(MOST_SINGLED_OUT, size / 2) else []


def _leading(query: Query, parent: Answer, sources: list[Answer], size: int) -> list[Answer]:
    """Those well ahead of their siblings that tell the asker more than the abstraction does."""
    said = {each: query.topics_in(each.candidate.matched_text) for each in sources}
    holders = Counter(topic for topics in said.values() for topic in topics)
    most = min(MOST_SINGLED_OUT, max(1, size // 4))
    rare = {topic for topic, count in holders.items() if count <= most}
    quoted = query.topics_in(parent.candidate.matched_text)
    leading = []
    for source in sources:
        news = said[source] - quoted
        has_rare_word = rare & (news | (said[source] & _names(source)))
        if has_rare_word or (news and source.total - parent.total >= CLEAR_LEAD):
            others = [each.total for each in sources if each is not source]
            if not others or source.total - median(others) >= CLEAR_LEAD:
                leading.append(source)
    return leading if len(leading) <= MOST_SINGLED_OUT else []


def _names(source: Answer) -> set[str]:
    """An abstraction may list a name as an example, and the name still means that one source."""
    words = source.candidate.matched_text.split()[1:]
    return set(terms(" ".join(word for word in words if word.istitle())))

"""Lets an abstraction answer for its compressed sources, unless a question singles one out."""

from collections import defaultdict
from statistics import median

from ebbtide.policy.query import Query, stems
from ebbtide.policy.relevance import Answer

# How far a source must lead its siblings and its abstraction to answer for itself.
CLEAR_LEAD = 0.25
# A question that favours more sources than this is about all of them.
MOST_SINGLED_OUT = 3


def fold(query: Query, answers: dict[str, Answer]) -> dict[str, Answer]:
    """A source whose abstraction is not among the answers, being stale or hidden, stays."""
    families: defaultdict[str, list[Answer]] = defaultdict(list)
    for answer in answers.values():
        parent = next((each for each in answer.candidate.facts.parents if each in answers), None)
        if parent:
            families[parent].append(answer)
    kept = dict(answers)

    def fold_into(parent: Answer) -> None:
        sources = families.pop(parent.id, [])
        for source in sources:
            fold_into(source)
        if not sources:
            return
        details = _singled_out(query, parent, sources)
        folded = [source for source in sources if source not in details]
        for source in folded:
            del kept[source.id]
            parent.stands_for += max(1, source.stands_for)
            parent.weak &= source.weak
        best = max((source.total for source in folded), default=0.0)
        parent.add("sources", max(0.0, best - parent.total))
        for detail in details:
            # An abstraction may quote the detail, and is still the worse answer.
            detail.add("detail", max(0.0, parent.total - detail.total) + CLEAR_LEAD)
            detail.weak &= "date" not in detail.parts

    while families:
        fold_into(answers[next(iter(families))])
    return kept


def _singled_out(query: Query, parent: Answer, sources: list[Answer]) -> list[Answer]:
    """Siblings that the search did not return matched worse than any that it did."""
    size = max(parent.candidate.facts.source_count, len(sources))
    if details := _holding_identifier(query, parent, sources, size):
        return details
    dated = [each for each in sources if each.parts.get("date", 0) > 0]
    if dated and query.spans:
        best = max(each.parts["date"] for each in dated)
        on_the_day = [each for each in dated if each.parts["date"] == best]
        if len(on_the_day) <= min(MOST_SINGLED_OUT, size / 2) and _within_spans(query, on_the_day):
            return on_the_day
    if details := _holding_rare_word(query, parent, sources, size):
        return details
    leading = [each for each in sources if _leads(each, parent, sources)]
    return leading if len(leading) <= MOST_SINGLED_OUT else []


def _holding_identifier(
    query: Query, parent: Answer, sources: list[Answer], size: int
) -> list[Answer]:
    if not query.identifiers:
        return []
    held = {each: query.identifiers_in(_text(each)) for each in sources}
    quoted = query.identifiers_in(_text(parent))
    groups = []
    for identifier in query.identifiers:
        holders = [each for each in sources if identifier in held[each]]
        shared = len(holders) > max(MOST_SINGLED_OUT, len(sources) / 2) or len(holders) == size
        if holders and not (shared and identifier in quoted):
            groups.append(holders)
    return min(groups, key=len, default=[])


def _holding_rare_word(
    query: Query, parent: Answer, sources: list[Answer], size: int
) -> list[Answer]:
    """Such as a name that one source has. A synonym for what they all say is no detail."""
    worded = {each: stems(_text(each)) for each in sources if each.candidate.keywords}
    most = min(MOST_SINGLED_OUT, max(1, size // 4))
    details: list[Answer] = []
    for topic in sorted(query.topics):
        holders = [each for each, words in worded.items() if topic in words]
        if len(holders) <= most:
            details += [each for each in holders if _leads_siblings(each, sources)]
    quoted = stems(_text(parent))
    details = list(dict.fromkeys(details))
    return [
        each
        for each in details
        if _is_a_name(query, each) or not _says_as_much(query, worded[each], quoted)
    ]


def _says_as_much(query: Query, source: set[str], abstraction: set[str]) -> bool:
    return query.topics & source <= abstraction


def _is_a_name(query: Query, source: Answer) -> bool:
    """The question has a word that the source capitalises in mid-sentence."""
    names = " ".join(word for word in _text(source).split()[1:] if word.istitle())
    return bool(stems(names) & query.topics)


def _leads(source: Answer, parent: Answer, sources: list[Answer]) -> bool:
    return source.total - parent.total >= CLEAR_LEAD and _leads_siblings(source, sources)


def _leads_siblings(source: Answer, sources: list[Answer]) -> bool:
    others = [each.total for each in sources if each is not source]
    return not others or source.total - median(others) >= CLEAR_LEAD


def _within_spans(query: Query, sources: list[Answer]) -> bool:
    facts = sources[0].candidate.facts
    return any(
        span.start.timestamp() <= seconds < span.end.timestamp()
        for span in query.spans
        for seconds in (facts.first_observed, facts.last_observed)
    )


def _text(answer: Answer) -> str:
    return answer.candidate.worded_text or answer.candidate.text

"""What the tools say: plain lines, and only what an agent can act on, since it pays for each."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from ebbtide import (
    Assessment,
    BeliefChange,
    ConversationResult,
    Dispute,
    Entity,
    Hits,
    Memory,
    Outcome,
    Period,
    RememberResult,
    State,
)
from ebbtide.integrations.mcp.short_ids import ShortIds
from ebbtide.recall.rules.brief_text import inert

# In characters.
LONGEST_REPLY = 24_000
LONGEST_HIT = 16_000
LONGEST_QUOTE = 400
LONGEST_LABEL = 60
_ROOM_FOR_ADVICE = 400

EVIDENCE_SHOWN = 5
RIVALS_SHOWN = 3

_OUTCOMES = {
    Outcome.MERGED: "Merged into",
    Outcome.BACKFILLED: "Stored as history, since a later note replaces it:",
}
_LINKS = {"retire": "replaced by", "dispute": "disputed by", "merge": "took in"}


def quoted(text: str, longest: int = LONGEST_QUOTE) -> str:
    """On one line, so that stored text cannot pass for another memory or for our own words."""
    line = " ↵ ".join(filter(None, map(inert, text[: 2 * longest].splitlines())))
    return f"{line[:longest]}…" if len(line) > longest or len(text) > 2 * longest else line


def capped(entries: Iterable[str], advice: str, *, total: int = 0, skipped: int = 0) -> str:
    """Whole entries, while they fit. `advice` says how to see the rest, which begin at {skip}."""
    given, room, shown = list(entries), LONGEST_REPLY - _ROOM_FOR_ADVICE, []
    for entry in given:
        if (room := room - len(entry) - 1) < 0:
            break
        shown.append(entry)
    reached = skipped + len(shown)
    if (more := max(total, skipped + len(given)) - reached) > 0:
        shown.append(f"{more} more not shown. {advice.format(skip=reached)}")
    return "\n".join(shown)


def _day(moment: datetime) -> str:
    return moment.date().isoformat()


def _labels(**values: object) -> str:
    said = [
        name.replace("_", " ") + ("" if value is True else f" {quoted(str(value), LONGEST_LABEL)}")
        for name, value in values.items()
        if value
    ]
    return f" ({', '.join(said)})" if said else ""


def _sureness(confidence: float | None) -> str:
    return "" if confidence is None else f" {confidence:.0%} sure"


class Replies:
    def __init__(self, ids: ShortIds) -> None:
        self._id = ids.short

    def memory(
        self, memory: Memory, longest: int = LONGEST_QUOTE, dated: bool = True, /, **remarks: object
    ) -> str:
        ends = memory.valid_to or memory.expires_at
        labels = {
            "about": memory.subject,
            "key": memory.key,
            "by": memory.source != "user" and memory.source,
            "in": memory.document,
            "for": memory.occurs_at and _day(memory.occurs_at),
            "said": memory.observation_count > 1 and f"{memory.observation_count} times",
            memory.state.value: memory.state is not State.ACTIVE,
            "until": ends and _day(ends),
            "pinned": memory.pinned,
            "summary": memory.is_abstraction,
            "replaced_by": memory.retired_by and self._id(memory.retired_by),
            "disputed_by": " ".join(map(self._id, memory.disputed_by[:RIVALS_SHOWN])),
        }
        since = f" {_day(memory.valid_from)}" if dated else ""
        opening = f"{self._id(memory.id)}{since}{_labels(**labels | remarks)}"
        return f"{opening}: {quoted(memory.text, longest)}"

    def observed(self, result: RememberResult, nearby: Sequence[Memory]) -> str:
        lines = [*self._claim(result), *(f"  near {self.memory(each)}" for each in nearby)]
        if lines[1:]:
            lines.append("If this leaves a belief wrongly kept or lost, call settle.")
        return capped(lines, "Call review for them.")

    def _claim(self, result: RememberResult) -> Iterator[str]:
        memory, note = result.memory, result.observation
        yield f"{_OUTCOMES.get(result.outcome, 'Stored')} {self.memory(memory)}"
        if result.outcome is Outcome.MERGED and note.text != memory.text:
            yield f"  took in {self._id(note.id)}: {quoted(note.text)}"
        yield from (f"  retired {self.memory(each, replaced_by=None)}" for each in result.retired)
        yield from (f"  disputes {self.memory(x, disputed_by=None)}" for x in result.disputed)

    def conversation(self, result: ConversationResult) -> str:
        statuses = Counter(each.status for each in result.turns)
        counts = ", ".join(f"{count} {status}" for status, count in statuses.items())
        lines = [f"Turns: {counts}. Facts: {len(result.claims)}. Secrets masked: {result.masked}."]
        for number, turn in enumerate(result.turns, start=1):
            if turn.error:
                lines.append(f"Turn {number} was refused: {quoted(str(turn.error))}")
        # Those that touched another belief come first, since they may need settling.
        for claim in sorted(result.claims, key=lambda each: each.outcome is Outcome.CREATED):
            lines += self._claim(claim)
        return capped(lines, "Call review for what they changed.")

    def hits(self, hits: Hits, subject: str | None) -> str:
        if not hits:
            return "Nothing stored matches."
        lines = [f"recall_id {self._id(hits.recall_id)}"] if hits.recall_id else []
        shared = {"about": None} if subject else {}
        heading = "Weak:\n"
        for hit in sorted(hits, key=lambda each: each.weak):
            line = self.memory(hit.memory, LONGEST_HIT, not hit.weak, part=hit.cut, **shared)
            if hit.weak:
                line, heading = heading + line, ""
            lines.append(line)
        return capped(lines, "Ask more narrowly.")

    def change(self, change: BeliefChange) -> str:
        what = f"{_day(change.at)} {change.action} by {change.made_by}"
        lines = [
            f"{what}{_sureness(change.confidence)}{_labels(about=change.subject)}: "
            + quoted(change.reason),
            f"  {self._id(change.memory_id)}: {quoted(change.text)}",
        ]
        if change.other_id:
            link = _LINKS.get(change.action, "with")
            lines.append(f"  {link} {self._id(change.other_id)}: {quoted(change.other_text)}")
        return "\n".join(lines)

    def dispute(self, dispute: Dispute) -> str:
        older, newer = dispute.older, dispute.newer
        return (
            f"{_day(dispute.opened_at)} dispute{_sureness(dispute.confidence)}"
            f"{_labels(about=older.subject)}: {quoted(dispute.reason)}\n"
            f"  {self._id(older.id)}: {quoted(older.text)}\n"
            f"  disputed by {self._id(newer.id)}: {quoted(newer.text)}"
        )

    def history(self, periods: Sequence[Period], asked_id: str) -> str:
        entries = [self._period(each, each.memory.id == asked_id) for each in reversed(periods)]
        return capped(entries, "The user can run `ebbtide history` for the earlier ones.")

    def _period(self, period: Period, is_asked_for: bool) -> str:
        memory = period.memory
        longest = LONGEST_HIT if is_asked_for else LONGEST_QUOTE
        lines = [self.memory(memory, longest, whole_id=memory.id, sources=len(period.source_ids))]
        if period.reason:
            lines.append(f"  ended: {quoted(period.reason)}")
        for each in period.observations[-EVIDENCE_SHOWN:]:
            words = "" if each.text == memory.text else f": {quoted(each.text)}"
            when = f"{_day(each.observed_at)}{_labels(by=each.source)}"
            lines.append(f"  said {self._id(each.id)} {when}{words}")
        return "\n".join(lines)

    def entity(self, entity: Entity) -> str:
        names = {
            "Also called": entity.other_names,
            "Named with": [each.name for each in entity.neighbours],
            "Not to be taken for": entity.namesakes,
        }
        lines = [quoted(entity.name)]
        lines += [f"{what}: {quoted(', '.join(some))}" for what, some in names.items() if some]
        lines += map(self.memory, [*entity.current, *entity.former])
        advice = "Ask recall a question about it."
        return capped([*lines, f"There is more. {advice}"] if entity.cut else lines, advice)


def assessment(health: Assessment) -> str:
    sizes = ", ".join(f"{count} {name}" for name, count in health.sizes.items())
    lines = [f"Memories: {sizes}", *(f"{each.name}: {each.summary}" for each in health.signals)]
    lines += [f"Planned: {each.reason}" for each in health.plan]
    return capped(map(quoted, lines), "The user can run `ebbtide assess`.")

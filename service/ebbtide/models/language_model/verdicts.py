"""Which pairs a language model is asked about, and what its answer may count for."""

from ebbtide.models.judge.verdicts import NOT_JUDGED, Look, Relation, Verdict, can_conflict
from ebbtide.models.language_model.question import Answer, Choice
from ebbtide.reading.claims import Claim, ClaimKind, Reading, Span
from ebbtide.reading.details import details_agree
from ebbtide.reading.scope import Statement, are_one_occasion, may_overrule, share_a_scope

LONGEST_NOTE_SENT = 2000
# The judge is unsure that two notes are compatible until it has these odds.
SURELY_COMPATIBLE = 0.7
# It gives no odds, so it counts as barely sure enough: any higher bar holds it back.
CONFIDENCE = Look.SECOND.value.retire
# The share of a claim that a span must cover to end it, and may cover to leave it standing.
COVERED, GRAZED = 0.7, 0.2


def is_unread(reading: Reading) -> bool:
    return not reading.facts and reading.kind is ClaimKind.FOREIGN


def is_open_question(earlier: Statement, later: Statement, local: Verdict) -> bool:
    """Whether the local judge leaves it open, and no rule of scope decides it."""
    one, other = earlier.reading, later.reading
    if is_unread(one) or is_unread(other):
        is_open = can_be_rivals_unread(earlier, later)
    else:
        is_doubted = local.relation is Relation.COMPATIBLE and local.confidence < SURELY_COMPATIBLE
        is_open = local != NOT_JUDGED and (is_doubted or local.relation is Relation.DISPUTES)
    return (
        is_open
        and max(len(one.text), len(other.text)) <= LONGEST_NOTE_SENT
        and share_a_scope(earlier, later)
        and may_overrule(earlier, later)
        and can_conflict(one, other)
    )


def can_be_rivals_unread(one: Statement, other: Statement) -> bool:
    """Nothing here can tell whether a note in another language says "I", so sources must match."""
    both = one.reading, other.reading
    return (
        any(map(is_unread, both))
        and all(each.facts or is_unread(each) for each in both)
        and one.source == other.source
    )


def verdict_of(answer: Answer, model: str, earlier: Statement, later: Statement) -> Verdict | None:
    """None if the answer settles nothing."""
    one, other = earlier.reading, later.reading
    if answer.choice is Choice.COMPATIBLE:
        return Verdict(Relation.COMPATIBLE, CONFIDENCE, model=model)
    if answer.choice is Choice.SAME:
        may_merge = one.is_a_guess == other.is_a_guess and are_one_occasion(earlier, later)
        if may_merge and details_agree(one.text, other.text):
            return Verdict(Relation.SAME, CONFIDENCE, model=model)
    if answer.choice not in (Choice.REPLACES, Choice.PARTLY):
        return None
    is_partial = answer.choice is Choice.PARTLY
    ended = _claims_in(one, answer.span) if is_partial else one.facts or one.claims
    # What happened is retired only at higher odds than it is given.
    is_sure = ended and one.kind is not ClaimKind.EVENT
    relation = Relation.SUPERSEDES if is_sure else Relation.DISPUTES
    return Verdict(relation, CONFIDENCE, is_partial, ended, model)


def _claims_in(reading: Reading, span: Span | None) -> tuple[Claim, ...]:
    """Empty unless the span parts the note cleanly, since a note comes apart only into claims."""
    start, end = span or (0, 0)
    shares = {
        each: (min(end, each.end) - max(start, each.start)) / (len(reading.words_of(each)) or 1)
        for each in reading.facts or reading.claims
    }
    ended = tuple(each for each, share in shares.items() if share >= COVERED)
    is_clean = not any(GRAZED < share < COVERED for share in shares.values())
    return ended if is_clean and len(ended) < len(shares) else ()

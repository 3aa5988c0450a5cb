"""Works out which stored piece each piece of a document's new version continues."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from ebbtide.reading.documents import Piece
from ebbtide.reading.repeats import normalised
from ebbtide_graph.words import words

# The share of their words that two versions of a piece have in common.
ALIKE = 0.5
ALIKE_IN_ONE_SECTION = 0.3
# A new piece is held against this many unmatched ones on each side of its place.
REACH = 50


@dataclass(frozen=True, slots=True)
class Matching:
    """Each maps a position among the new pieces to one among the old."""

    unchanged: dict[int, int]
    changed: dict[int, int]


def match(old: Sequence[Piece], new: Sequence[Piece]) -> Matching:
    matcher = _Matcher(old, new)
    matcher.pair_equals(lambda piece: (piece.section, piece.body))
    # Wrapping a paragraph anew changes nothing.
    matcher.pair_equals(lambda piece: (piece.section, normalised(piece.body)), only_prose=True)
    unchanged = dict(matcher.pairs)
    matcher.pair_equals(lambda piece: normalised(piece.body) or piece.section)
    matcher.pair_the_alike()
    matcher.pair_by_place()
    return Matching(
        unchanged, {at: was for at, was in matcher.pairs.items() if at not in unchanged}
    )


class _Matcher:
    def __init__(self, old: Sequence[Piece], new: Sequence[Piece]) -> None:
        self._old, self._new = old, new
        self._free_old = dict(enumerate(old))
        self._free_new = dict(enumerate(new))
        self.pairs: dict[int, int] = {}

    def pair_equals(self, key: Callable[[Piece], Hashable], *, only_prose: bool = False) -> None:
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for was, piece in self._free_old.items():
            waiting[key(piece)].append(was)
        for at, piece in [*self._free_new.items()]:
            if not (only_prose and piece.has_code) and (equals := waiting[key(piece)]):
                self._pair(at, equals.popleft())

    def pair_the_alike(self) -> None:
        olds = [(was, each, set(words(each.body))) for was, each in self._free_old.items()]
        scored = []
        for rank, (at, piece) in enumerate(self._free_new.items()):
            own, middle = set(words(piece.body)), rank * len(olds) // len(self._free_new)
            for was, other, theirs in olds[max(0, middle - REACH) : middle + REACH]:
                share = len(own & theirs) / max(1, len(own | theirs))
                is_beside = piece.section == other.section
                if share >= (ALIKE_IN_ONE_SECTION if is_beside else ALIKE):
                    scored.append((not is_beside, -share, at, was))
        for *_, at, was in sorted(scored):
            if at in self._free_new and was in self._free_old:
                self._pair(at, was)

    def pair_by_place(self) -> None:
        """One piece that stands where just one other stood is a rewrite of it."""
        taken = set(self.pairs.values())
        before = _gaps(self._old, (x if x in taken else None for x in range(len(self._old))))
        after = _gaps(self._new, map(self.pairs.get, range(len(self._new))))
        for gap, positions in after.items():
            if len(positions) == len(before[gap]) == 1:
                self._pair(positions[0], before[gap][0])

    def _pair(self, at: int, was: int) -> None:
        self.pairs[at] = was
        del self._free_new[at], self._free_old[was]


def _gaps(
    pieces: Sequence[Piece], anchors: Iterable[int | None]
) -> defaultdict[tuple[int, str], list[int]]:
    """The unmatched pieces, by the matched one that they follow and by their section."""
    gaps: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
    last = -1
    for at, anchor in enumerate(anchors):
        if anchor is None:
            gaps[last, pieces[at].section].append(at)
        else:
            last = anchor
    return gaps

"""Ids as an agent sees them. A whole one costs about as many tokens as the fact that it names."""

from ebbtide.errors import NotFoundError

_DIGITS = 7


class ShortIds:
    """Each is cut from the whole id, so one from an earlier process never names another memory."""

    def __init__(self) -> None:
        self._whole: dict[str, str] = {}

    def short(self, whole: str) -> str:
        kind, _, digits = whole.partition("_")
        short = kind[:1] + digits[:_DIGITS]
        return short if self._whole.setdefault(short, whole) == whole else whole

    def whole(self, given: str) -> str:
        if "_" in given:
            return given
        if given not in self._whole:
            raise NotFoundError(
                f"No reply since this server started has had the id {given!r:.40}. "
                "Find the memory again with recall or review."
            )
        return self._whole[given]

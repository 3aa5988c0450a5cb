"""The words by which a text could be recognised in another."""

import re

from ebbtide.reading.wording import FUNCTION_WORDS, words

# Scripts that are written without spaces.
_UNSPACED = re.compile(r"([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+)")


def telling_words(text: str) -> set[str]:
    found = set()
    for word in words(text):
        for position, run in enumerate(_UNSPACED.split(word)):
            if position % 2:
                found |= {run[at : at + 2] for at in range(max(1, len(run) - 1))}
            elif run:
                found.add(run)
    return found - FUNCTION_WORDS

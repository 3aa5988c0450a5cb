"""Full-text queries. The index has no filter, so each passage carries tokens for its scope."""

import hashlib
import re

# Lucene refuses more than 1,024 clauses, and one quoted word can become several.
MOST_WORDS = 64
LONGEST_WORD = 80

_WORD = re.compile(r"\w+(?:[.'\u2019]\w+)*")


def scope_token(namespace: str, subject: str | None = None) -> str:
    """Ends in a digit, so that stemming leaves it alone."""
    scope = namespace if subject is None else f"{namespace}\0{subject}"
    return f"s{hashlib.sha256(scope.encode()).hexdigest()[:20]}0"


def words(text: str) -> list[str]:
    """The distinct words of a text, in order. None holds a character of Lucene's syntax."""
    return list(dict.fromkeys(word[:LONGEST_WORD] for word in _WORD.findall(text.lower())))


def keyword_query(text: str, namespace: str, subject: str | None = None) -> str | None:
    """None if the text has no words. Stop words alone match the whole scope with a score of 0."""
    longest = sorted(words(text), key=len, reverse=True)[:MOST_WORDS]
    if not longest:
        return None
    quoted = " ".join(f'"{word}"' for word in longest)
    return f"+scope:{scope_token(namespace, subject)}^0 +text:({quoted})"

"""When two notes are the same words, and when the same words mean different people."""

import hashlib
import re
import unicodedata

_FIRST_PERSON = re.compile(r"\b(?:(?i:i|me|my|mine|myself|we|our|ours|ourselves)|us)\b(?!/)")
# Normalising sorts each run of combining marks in quadratic time. No script has runs this long.
_MANY_MARKS = re.compile(r"([^\w\s]{32})")


def normalised(text: str) -> str:
    """Letter case stays: it can be all that tells two names or paths apart."""
    pieces = [text] if text.isascii() else _MANY_MARKS.split(text)
    return " ".join("".join(unicodedata.normalize("NFC", each) for each in pieces).split())


def speaker(text: str, source: str) -> str | None:
    """Who "I" is in a note, or None if it is not in the first person."""
    return source if _FIRST_PERSON.search(text) else None


def fingerprint(namespace: str, subject: str, text: str, source: str) -> str:
    parts = namespace, subject, speaker(text, source) or "", normalised(text)
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

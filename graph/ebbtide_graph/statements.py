"""The Cypher statements, one named file each under cypher/."""

from functools import cache
from pathlib import Path

STATEMENTS = Path(__file__).parent / "cypher"


@cache
def statement(name: str) -> str:
    # A user's own server may default to Cypher 5.
    return "CYPHER 25\n" + (STATEMENTS / f"{name}.cypher").read_text(encoding="utf-8")

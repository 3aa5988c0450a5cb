"""The Cypher statements, one file each beside the code that runs it, named by its path."""

from functools import cache
from pathlib import Path

STATEMENTS = Path(__file__).parent
_MEETS_CONDITIONS = "/* o meets $conditions */"


@cache
def statement(name: str) -> str:
    # Recall, listing and erasure must agree on what a condition selects.
    text = _read(f"{name}.cypher").replace(_MEETS_CONDITIONS, _read("store/meets_conditions.part"))
    # A user's own server may default to Cypher 5.
    return f"CYPHER 25\n{text}"


def _read(file: str) -> str:
    return (STATEMENTS / file).read_text(encoding="utf-8")
